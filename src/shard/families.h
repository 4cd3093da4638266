// What particular ops add to the general way of dividing, by file. There are three hooks:
//
//   amend     corrects the index space
//   arrange   corrects the windows that the op needs, or the shards that it makes
//   emit      builds the part of one device
//
// The overloads that take any operation are the general way.
#pragma once

#include "ir/device_ops.h"
#include "ir/external_call_op.h"
#include "shard/rule.h"

namespace meshwright::shard {

struct LocalOp {
  TensorBuilder& build;
  const Rule& rule;
  const Division& division;
  Values operands;

  const Window& windowOf(unsigned operand, int64_t dimension) const {
    return division.operands[operand].windows[dimension];
  }
  RankedTensorType resultType(unsigned result = 0) const {
    return rule.types[operands.size() + result].clone(division.results[result].shard);
  }
  /// The op itself on `operands`, with results of `element` if that is given.
  Operation* rebuild(Type element = {}) const;
  /// Replaces an operand's padding along the reduced factors with a scalar.
  void maskReducedPadding(unsigned operand, Value scalar);
};

inline void amend(Operation*, Rule&) {}
inline void arrange(Operation*, const Rule&, Division&) {}
inline Values emit(Operation*, LocalOp& local) { return local.rebuild()->getResults(); }

// sources.cpp
void amend(ConstantOp op, Rule& rule);
Values emit(ConstantOp op, LocalOp& local);
Values emit(IotaOp op, LocalOp& local);

// reductions.cpp
void amend(ReduceOp op, Rule& rule);
Values emit(ReduceOp op, LocalOp& local);
Values emit(DotOp op, LocalOp& local);
/// Readies the two operands of a sum of products, and returns the element type to sum in.
Type prepareProducts(LocalOp& local);
void amend(ScanOp op, Rule& rule);
void arrange(ScanOp op, const Rule& rule, Division& division);
Values emit(ScanOp op, LocalOp& local);
void amend(TopKOp op, Rule& rule);
Values emit(TopKOp op, LocalOp& local);

// windows.cpp
void arrange(SliceOp op, const Rule& rule, Division& division);
Values emit(SliceOp op, LocalOp& local);
void arrange(PadOp op, const Rule& rule, Division& division);
Values emit(PadOp op, LocalOp& local);
void amend(ReduceWindowOp op, Rule& rule);
void arrange(ReduceWindowOp op, const Rule& rule, Division& division);
Values emit(ReduceWindowOp op, LocalOp& local);
void amend(SelectAndScatterOp op, Rule& rule);
void amend(ConvolutionOp op, Rule& rule);
void arrange(ConvolutionOp op, const Rule& rule, Division& division);
Values emit(ConvolutionOp op, LocalOp& local);

// shifts.cpp
void arrange(ReverseOp op, const Rule& rule, Division& division);
void amend(ConcatenateOp op, Rule& rule);
void arrange(ConcatenateOp op, const Rule& rule, Division& division);
Values emit(ConcatenateOp op, LocalOp& local);
void amend(DynamicUpdateSliceOp op, Rule& rule);
void arrange(DynamicUpdateSliceOp op, const Rule& rule, Division& division);
Values emit(DynamicUpdateSliceOp op, LocalOp& local);

// transforms.cpp
void amend(FftOp op, Rule& rule);
void arrange(FftOp op, const Rule& rule, Division& division);
Values emit(FftOp op, LocalOp& local);

// external_calls.cpp
void amend(ExternalCallOp op, Rule& rule);
/// For a call that names a device. The others get its results from that.
Values buildCallOnOneDevice(ExternalCallOp op, LocalOp& local, int64_t devices);
/// Whether `op` is a callback that asks for the layout of its input, in place of its elements.
bool inspectsLayout(Operation* op);
/// Passes it a row for each device, with the number of its shard along each dimension.
void buildInspection(TensorBuilder& build, ExternalCallOp op, const Layout& layout,
                     int64_t devices);

// lookups.cpp
void amend(DynamicSliceOp op, Rule& rule);
Values emit(DynamicSliceOp op, LocalOp& local);
void amend(GatherOp op, Rule& rule);
Values emit(GatherOp op, LocalOp& local);
void amend(ScatterOp op, Rule& rule);
Values emit(ScatterOp op, LocalOp& local);

}  // namespace meshwright::shard
