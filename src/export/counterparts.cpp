#include "export/counterparts.h"

#include <llvm/ADT/TypeSwitch.h>

#include "simplify/matching.h"

namespace meshwright {
namespace {

using Attributes = Counterpart::Attributes;

/// Where StableHLO's name is not ours.
StringRef functionName(PointwiseKind kind) {
  using enum PointwiseKind;
  // clang-format off
  switch (kind) {
    case Neg: return "negate";
    case RoundEven: return "round_nearest_even";
    case RoundAway: return "round_nearest_afz";
    case Exp: return "exponential";
    case Expm1: return "exponential_minus_one";
    case Log1p: return "log_plus_one";
    case Sin: return "sine";
    case Cos: return "cosine";
    case Popcount: return "popcnt";
    case Clz: return "count_leading_zeros";
    case Bitcast: return "bitcast_convert";
    case Sub: return "subtract";
    case Mul: return "multiply";
    case Div: return "divide";
    case Rem: return "remainder";
    case Pow: return "power";
    case Max: return "maximum";
    case Min: return "minimum";
    case Shl: return "shift_left";
    case ShrArithmetic: return "shift_right_arithmetic";
    case ShrLogical: return "shift_right_logical";
    default: return stringifyPointwiseKind(kind);
  }
  // clang-format on
}

int64_t dilatedSize(int64_t size, int64_t dilation) { return (size - 1) * dilation + 1; }

/// The sizes along the dimensions that a window slides over.
struct Sliding {
  ArrayRef<int64_t> input, window, result, strides, low;
  /// Empty if all are 1.
  ArrayRef<int64_t> inputDilations, windowDilations;
};

class Describer : mlir::Builder {
 public:
  using Builder::Builder;

  Counterpart describe(Operation* op) {
    return llvm::TypeSwitch<Operation*, Counterpart>(op)
        .Case<PointwiseOp, SliceOp, PadOp, GatherOp, ScatterOp, ReduceWindowOp, SelectAndScatterOp,
              DotOp, ConvolutionOp, FftOp, TriangularSolveOp, TopKOp>(
            [&](auto each) { return describe(each); })
        .Case([&](ConstantOp each) { return with("constant", "value", each.getValue()); })
        .Case([&](IotaOp each) { return with("iota", "iota_dimension", each.getDimensionAttr()); })
        .Case([&](BroadcastOp each) {
          return with("broadcast_in_dim", "broadcast_dimensions", each.getDimensionsAttr());
        })
        .Case([&](DynamicSliceOp each) {
          return with("dynamic_slice", "slice_sizes", list(shapeOf(each)));
        })
        .Case([&](CholeskyOp each) {
          return with("cholesky", "lower", getBoolAttr(each.getLower()));
        })
        .Case([&](SortOp each) {
          return Counterpart{
              "sort", {{"dimension", each.getDimensionAttr()}, {"is_stable", getBoolAttr(true)}}};
        })
        .Case([&](TransposeOp each) {
          return with("transpose", "permutation", each.getPermutationAttr());
        })
        .Case([&](ConcatenateOp each) {
          return with("concatenate", "dimension", each.getDimensionAttr());
        })
        .Case<ReverseOp, ReduceOp>([&](auto each) {
          return with(op->getName().stripDialect(), "dimensions", each.getDimensionsAttr());
        })
        .Case<YieldOp, mlir::func::ReturnOp>([](auto) { return Counterpart{"return"}; })
        .Case([](BarrierOp) { return Counterpart{"optimization_barrier"}; })
        .Case<ReshapeOp, DynamicUpdateSliceOp, WhileOp, CaseOp>(
            [&](auto) { return Counterpart{op->getName().stripDialect()}; })
        .DefaultUnreachable("the op is made by a pass that comes after export");
  }

 private:
  static Counterpart with(StringRef name, StringRef attribute, mlir::Attribute value) {
    return {name, {{attribute, value}}};
  }
  mlir::Attribute list(ArrayRef<int64_t> numbers) { return getDenseI64ArrayAttr(numbers); }
  mlir::Attribute number(int64_t value) { return getI64IntegerAttr(value); }

  /// How XLA's own dialect exports the ops that StableHLO lacks.
  Counterpart xlaOp(StringRef target, ArrayRef<mlir::NamedAttribute> attributes) {
    return {"custom_call",
            {{"call_target_name", getStringAttr(target)},
             {"mhlo.attributes", getDictionaryAttr(attributes)},
             {"mhlo.version", number(1)}}};
  }

  Counterpart describe(PointwiseOp op) {
    if (op.getKind() == PointwiseKind::Erf) return xlaOp("mhlo.erf", {});
    if (!isComparison(op.getKind())) return {functionName(op.getKind())};
    return with("compare", "comparison_direction",
                getStringAttr(stringifyPointwiseKind(op.getKind()).upper()));
  }

  Counterpart describe(TopKOp op) {
    return xlaOp("mhlo.topk", {getNamedAttr("k", number(shapeOf(op.getValues()).back())),
                               getNamedAttr("largest", getBoolAttr(true))});
  }

  Counterpart describe(SliceOp op) {
    Dimensions limits;
    for (auto [start, size, stride] : llvm::zip(op.getStarts(), shapeOf(op), op.getStrides()))
      limits.push_back(start + dilatedSize(size, stride));
    return {"slice",
            {{"start_indices", op.getStartsAttr()},
             {"limit_indices", list(limits)},
             {"strides", op.getStridesAttr()}}};
  }

  Counterpart describe(PadOp op) {
    Dimensions high;
    for (auto [input, result, low, interior] :
         llvm::zip(shapeOf(op.getInput()), shapeOf(op), op.getLow(), op.getInterior())) {
      high.push_back(result - low - dilatedSize(input, interior + 1));
    }
    return {"pad",
            {{"edge_padding_low", op.getLowAttr()},
             {"edge_padding_high", list(high)},
             {"interior_padding", op.getInteriorAttr()}}};
  }

  /// `names` are those of the window, collapsed, table batch, index batch and start dimensions.
  template <typename Op>
  Attributes indexing(Op op, ArrayRef<StringRef> names) {
    Dimensions offsets, collapsed, tableBatch, indexBatch;
    for (auto [d, along] : llvm::enumerate(op.getWindowDimensions())) {
      const Dimensions batch = positionsIn(op.getIndexDimensions(), along);
      indexBatch.append(batch);
      if (along >= 0 && batch.empty()) {
        offsets.push_back(along);
      } else {
        (along < 0 ? collapsed : tableBatch).push_back(d);
      }
    }
    return {{names[0], list(offsets)},
            {names[1], list(collapsed)},
            {names[2], list(tableBatch)},
            {names[3], list(indexBatch)},
            {names[4], op.getStartDimensionsAttr()},
            {"index_vector_dim", number(rankOf(op.getIndices()) - 1)}};
  }

  Counterpart describe(GatherOp op) {
    const auto sizes = llvm::map_to_vector(op.getWindowDimensions(), [&](int64_t d) -> int64_t {
      return d < 0 || llvm::is_contained(op.getIndexDimensions(), d) ? 1 : shapeOf(op)[d];
    });
    return {"gather",
            {{"slice_sizes", list(sizes)}},
            indexing(op, {"offset_dims", "collapsed_slice_dims", "operand_batching_dims",
                          "start_indices_batching_dims", "start_index_map"}),
            "dimension_numbers",
            "gather",
            2};
  }

  Counterpart describe(ScatterOp op) {
    return {"scatter",
            {},
            indexing(op, {"update_window_dims", "inserted_window_dims", "input_batching_dims",
                          "scatter_indices_batching_dims", "scatter_dims_to_operand_dims"}),
            "scatter_dimension_numbers",
            "scatter",
            2};
  }

  /// With a stride, several high paddings give the result's size. The low one, or else that nearest
  /// to zero, is what was written for no padding, for `SAME`, and for equal padding at both ends.
  mlir::Attribute padding(const Sliding& sliding) {
    Dimensions pairs;
    for (auto [i, low, stride] : llvm::enumerate(sliding.low, sliding.strides)) {
      const bool dilated = !sliding.inputDilations.empty();
      const int64_t input = dilatedSize(sliding.input[i], dilated ? sliding.inputDilations[i] : 1);
      const int64_t window =
          dilatedSize(sliding.window[i], dilated ? sliding.windowDilations[i] : 1);
      const int64_t least = (sliding.result[i] - 1) * stride + window - input - low;
      const int64_t most = least + stride - 1;
      pairs.append({low, least <= low && low <= most ? low : std::clamp<int64_t>(0, least, most)});
    }
    return mlir::DenseIntElementsAttr::get(
        RankedTensorType::get({std::ssize(sliding.low), 2}, getI64Type()), pairs);
  }

  Counterpart describe(ReduceWindowOp op) {
    return {"reduce_window",
            {{"window_dimensions", op.getWindowAttr()},
             {"window_strides", op.getStridesAttr()},
             {"base_dilations", op.getInputDilationsAttr()},
             {"window_dilations", op.getWindowDilationsAttr()},
             {"padding", padding({shapeOf(op.getOperand(0)), op.getWindow(),
                                  shapeOf(op.getResult(0)), op.getStrides(), op.getLow(),
                                  op.getInputDilations(), op.getWindowDilations()})}}};
  }

  Counterpart describe(SelectAndScatterOp op) {
    return {"select_and_scatter",
            {{"window_dimensions", op.getWindowAttr()},
             {"window_strides", op.getStridesAttr()},
             {"padding", padding({shapeOf(op.getInput()), op.getWindow(), shapeOf(op.getSource()),
                                  op.getStrides(), op.getLow()})}}};
  }

  Counterpart describe(DotOp op) {
    const ArrayRef<int64_t> lhs = op.getLhsFactors(), rhs = op.getRhsFactors();
    Dimensions batch, summed;
    for (int64_t factor : lhs) {
      if (llvm::is_contained(rhs, factor)) (factor < rankOf(op) ? batch : summed).push_back(factor);
    }
    llvm::sort(batch);
    return {"dot_general",
            {},
            {{"lhs_batching_dimensions", list(positionsIn(lhs, batch))},
             {"rhs_batching_dimensions", list(positionsIn(rhs, batch))},
             {"lhs_contracting_dimensions", list(positionsIn(lhs, summed))},
             {"rhs_contracting_dimensions", list(positionsIn(rhs, summed))}},
            "dot_dimension_numbers",
            "dot",
            2};
  }

  Counterpart describe(ConvolutionOp op) {
    const ArrayRef<int64_t> input = op.getInputLayout(), kernel = op.getKernelLayout(),
                            result = op.getResultLayout();
    const auto spatial = [](Value array, ArrayRef<int64_t> layout) {
      return pick(shapeOf(array), layout.drop_front(2));
    };
    return {"convolution",
            {{"window_strides", op.getStridesAttr()},
             {"padding", padding({spatial(op.getInput(), input), spatial(op.getKernel(), kernel),
                                  spatial(op, result), op.getStrides(), op.getLow(),
                                  op.getInputDilations(), op.getKernelDilations()})},
             {"lhs_dilation", op.getInputDilationsAttr()},
             {"rhs_dilation", op.getKernelDilationsAttr()},
             {"window_reversal", getDenseBoolArrayAttr(SmallVector<bool>(rankOf(op) - 2, false))},
             {"feature_group_count", op.getFeatureGroupsAttr()},
             {"batch_group_count", op.getBatchGroupsAttr()}},
            {{"input_batch_dimension", number(input[0])},
             {"input_feature_dimension", number(input[1])},
             {"input_spatial_dimensions", list(input.drop_front(2))},
             {"kernel_input_feature_dimension", number(kernel[1])},
             {"kernel_output_feature_dimension", number(kernel[0])},
             {"kernel_spatial_dimensions", list(kernel.drop_front(2))},
             {"output_batch_dimension", number(result[0])},
             {"output_feature_dimension", number(result[1])},
             {"output_spatial_dimensions", list(result.drop_front(2))}},
            "dimension_numbers",
            "conv"};
  }

  Counterpart describe(FftOp op) {
    Value signal = op.getKind() == FftKind::RealInverse ? op.getResult() : op.getInput();
    return {"fft",
            {{"fft_type", getStringAttr(bytecode::kFftTypes[static_cast<int>(op.getKind())])},
             {"fft_length", list(shapeOf(signal).take_back(op.getRank()))}}};
  }

  Counterpart describe(TriangularSolveOp op) {
    const StringRef mode = !op.getTranspose()  ? "NO_TRANSPOSE"
                           : op.getConjugate() ? "ADJOINT"
                                               : "TRANSPOSE";
    return {"triangular_solve",
            {{"left_side", getBoolAttr(op.getLeftSide())},
             {"lower", getBoolAttr(op.getLower())},
             {"unit_diagonal", getBoolAttr(op.getUnitDiagonal())},
             {"transpose_a", getStringAttr(mode)}}};
  }
};

}  // namespace

Counterpart counterpartOf(Operation* op) { return Describer(op->getContext()).describe(op); }

const Enumeration* enumerationOf(StringRef attribute) {
  using enum bytecode::VhloAttribute;
  static constexpr Enumeration kAll[] = {
      {"comparison_direction", "comparison_direction", ComparisonDirection,
       bytecode::kComparisonDirections},
      {"fft_type", "fft_type", FftType, bytecode::kFftTypes},
      {"transpose_a", "transpose", Transpose, bytecode::kTransposes},
  };
  const Enumeration* found = std::ranges::find(kAll, attribute, &Enumeration::attribute);
  return found == std::end(kAll) ? nullptr : found;
}

}  // namespace meshwright
