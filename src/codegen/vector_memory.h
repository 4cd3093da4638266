// Loads and stores of elements whose lanes lie a fixed stride apart, or anywhere.
#pragma once

#include <llvm/IR/IRBuilder.h>

namespace meshwright {

inline constexpr int64_t kMostLanes = 64;

unsigned lanesOf(llvm::Value* value);

/// Lanes `first`, `first + stride`... of a vector; a scalar if there is one. A negative or too
/// large position gives an arbitrary lane. Complex numbers are handled part by part, here and
/// below.
llvm::Value* takeLanes(llvm::IRBuilderBase& builder, llvm::Value* vector, int64_t first,
                       unsigned count, int64_t stride = 1);
/// The lanes of `first` and then of `second`, as `mask` picks them. Their lengths may differ.
llvm::Value* shuffleLanes(llvm::IRBuilderBase& builder, llvm::Value* first, llvm::Value* second,
                          llvm::ArrayRef<int> mask);
/// A scalar in every lane. A value that already has the lanes is returned as it is.
llvm::Value* spreadLanes(llvm::IRBuilderBase& builder, llvm::Value* value, unsigned lanes);
llvm::Value* selectLanes(llvm::IRBuilderBase& builder, llvm::Value* condition, llvm::Value* onTrue,
                         llvm::Value* onFalse);

/// Where the lanes of an access lie, in elements from `base`.
struct LaneAddresses {
  llvm::Value* base;
  unsigned lanes = 1;
  int64_t stride = 1;
  /// If not null, a vector that takes the place of `stride`.
  llvm::Value* offsets = nullptr;
};

class VectorMemory {
 public:
  /// `element` is the type of one lane, as `ElementEmitter` holds it.
  VectorMemory(llvm::IRBuilderBase& builder, llvm::Type* element)
      : builder_(builder), element_(element) {}

  /// The type that an array of these elements has in memory.
  llvm::Type* storedType() const;

  /// Reads nothing in lanes where `mask` is false, and gives arbitrary values there.
  llvm::Value* load(const LaneAddresses& at, llvm::Value* mask = nullptr);
  void store(const LaneAddresses& at, llvm::Value* value);

  /// The `count` vectors that start at `at.base` and the elements after it, by loading each lane's
  /// run whole and transposing. `count` and the lanes are powers of two, and `count` is no larger.
  llvm::SmallVector<llvm::Value*> loadTransposed(const LaneAddresses& at, unsigned count);
  /// Stores the first lane of each of `values`, then the second of each, and so on.
  void storeInterleaved(llvm::Value* base, llvm::ArrayRef<llvm::Value*> values);

 private:
  llvm::Value* advance(llvm::Value* base, int64_t elements);
  llvm::Value* pointers(const LaneAddresses& at);
  LaneAddresses partOf(const LaneAddresses& at, unsigned part);
  llvm::Value* loadRun(llvm::Value* base, unsigned lanes, llvm::Value* mask);
  llvm::Value* loadStrided(const LaneAddresses& at, llvm::Value* mask);
  llvm::Value* redirectUnwanted(llvm::Value* base, llvm::Value* mask);
  llvm::Align alignment() const;

  llvm::IRBuilderBase& builder_;
  llvm::Type* element_;
};

}  // namespace meshwright
