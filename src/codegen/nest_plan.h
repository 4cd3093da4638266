// The shape of a nest's loops: which merge, which is vectorised, which are unrolled, and how its
// rows are shared among workers.
#pragma once

#include "codegen/element/element_emitter.h"
#include "codegen/nest.h"

namespace meshwright {

/// Consecutive positions of a loop.
struct LoopPiece {
  int64_t start, size;
};

struct Loop {
  /// The sizes of the consecutive nest dimensions that it walks as one.
  Dimensions shape;
  Dependence dependence = Dependence::None;
  unsigned lanes = 1;
  /// How many vectors, or elements, one iteration covers.
  int64_t unroll = 1;
  /// Increasing positions at which a padding or a part of a concatenation begins or ends. Each
  /// piece between them gets code of its own, which needs no test of where it is.
  Dimensions cuts;

  int64_t size() const { return productOf(shape); }
  int64_t step() const { return lanes * unroll; }
  SmallVector<LoopPiece, 3> pieces() const;
  LoopPiece longestPiece() const;
};

/// `rows` rows, taken `tileRows` at a time.
struct Tiling {
  int64_t rows = 1;
  int64_t tileRows = 1;

  bool divides() const { return tileRows < rows; }
};

struct NestPlan {
  /// Outermost first. At most one has several lanes.
  SmallVector<Loop> loops;
  /// If it divides, the rows are the first loop's, and tiles and that loop's cuts are multiples of
  /// its step.
  Tiling tiling;
  /// A rough count of the instructions that will be emitted.
  int64_t codeSize = 0;
};

/// For a stage of an `mw.tiled`. The plan's rows are a multiple of those that are imposed.
NestPlan planStage(const Nest& nest, VectorFeatures features, Tiling imposed);

/// For a fusion on its own, which is divided only if that is worth waking the workers.
NestPlan planAlone(const Nest& nest, VectorFeatures features, int workers);

}  // namespace meshwright
