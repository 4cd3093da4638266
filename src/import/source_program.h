// What every reader produces and the lowering consumes: a program in StableHLO's vocabulary, which
// nothing has checked yet.
//
// A reader guarantees only that each value is defined, in the same function, before it is used, and
// that regions nest at most `kMaxNesting` deep. It normalises what differs between formats:
//
// - StableHLO ops have no dialect prefix or version (`add`); others keep their prefix.
// - Attributes are flat and have VHLO's names. Lists of numbers are dense integer tensors, while
//   symbols and the cases of enumerations are strings. One that is absent takes its default.
// - Meshes, shardings and manual axes are strings, in the syntax of Shardy or HLO. Groups of
// devices
//   are dense tensors, or strings in that of HLO.
// - A token is a `tensor<0xi1>`, and `none` stands for any type that the reader does not model.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <llvm/ADT/StringMap.h>
#include <mlir/IR/Location.h>

#include "ir/types.h"
#include "support/status.h"

namespace meshwright {

/// How deep regions, tuples and calls may nest. Each level takes some of the caller's stack.
inline constexpr int kMaxNesting = 256;
inline constexpr int64_t kMaxRank = 64;
/// The most members that a tuple may have, at any depth.
inline constexpr int64_t kMaxTupleSize = 1 << 20;

/// An index into the `valueTypes` of a function.
using ValueId = uint32_t;

struct SourceOp;

struct SourceRegion {
  SmallVector<ValueId, 2> arguments;
  /// The last one returns the region's results.
  std::vector<SourceOp> ops;
};

/// Its strings must outlive it; readers intern them in the context.
struct SourceOp {
  StringRef name;
  mlir::Location location;
  SmallVector<std::pair<StringRef, mlir::Attribute>, 1> attributes;
  SmallVector<ValueId, 4> operands;
  SmallVector<ValueId, 2> results;
  std::vector<SourceRegion> regions;

  /// Null if there is none of this name and class.
  template <typename Kind = mlir::Attribute>
  Kind find(StringRef attribute) const {
    for (auto [key, value] : attributes) {
      if (key == attribute) return llvm::dyn_cast_if_present<Kind>(value);
    }
    return {};
  }

  /// These are null if it has none. The sharding is that of its results.
  mlir::StringAttr frontendAttribute(StringRef attribute) const;
  mlir::StringAttr sharding() const;
};

/// Visits the ops of `region`, at any depth.
void forEachOp(const SourceRegion& region, llvm::function_ref<void(const SourceOp&)> visit);

/// That of `count` arguments or results of a function, from the one numbered `first`.
struct SourceSharding {
  mlir::Location location;
  mlir::StringAttr text;
  size_t first, count = 1;
};

/// One mesh, or a dictionary of them, which has no name.
struct SourceMesh {
  mlir::Location location;
  StringRef name, text;
};

struct SourceFunction {
  mlir::Location location;
  SourceRegion body;
  std::vector<Type> valueTypes;
  /// Whether the caller gives up each argument.
  std::vector<bool> donated;
  bool isPrivate = false;
  std::vector<SourceSharding> argumentShardings, resultShardings;
  /// A dictionary for each argument and each result, as the source has them. May be null.
  mlir::ArrayAttr argumentMarks, resultMarks;
};

struct SourceProgram {
  std::string name;
  std::optional<int64_t> partitions;
  int64_t replicas = 1;
  /// Whether it says that it is the output of a partitioner.
  bool isPartitioned = false;
  std::vector<SourceMesh> meshes;
  llvm::StringMap<SourceFunction> functions;

  /// For readers of MLIR, in which modules and functions are ops. The body is moved out of `op`.
  void takeModuleAttributes(const SourceOp& module);
  void addMesh(const SourceOp& op);
  Status addFunction(SourceOp& op, std::vector<Type> valueTypes);
};

}  // namespace meshwright
