// Floats multiply and add integers exactly, in any order, while every sum fits their significand.
// The sum of 1024 products of bytes fits that of `f32`, and a longer one is taken in such parts.
#include "cluster/block_graph.h"
#include "fuse/passes.h"
#include "simplify/building.h"
#include "simplify/matching.h"
#include "simplify/ranges.h"

namespace meshwright {
namespace {

using enum PointwiseKind;

/// With fewer rows, columns or terms, converting costs more than the kernel gains.
constexpr int64_t kShortestSide = 16;
constexpr int64_t kFewestPartTerms = 128;
constexpr int64_t kMostParts = 16;

std::optional<double> magnitudeOf(Value value) {
  std::optional<Range> range = rangeOf(value);
  if (!range) return std::nullopt;
  return std::max({-static_cast<double>(range->low), static_cast<double>(range->high), 1.0});
}

void multiplyAsFloats(DotOp dot, Fuel& fuel) {
  if (!isInteger(elementOf(dot))) return;
  std::optional<double> lhsBound = magnitudeOf(dot.getLhs()), rhsBound = magnitudeOf(dot.getRhs());
  if (!lhsBound || !rhsBound) return;
  Dimensions sizes;
  int64_t rows = 1, columns = 1;
  for (auto [number, factor] : llvm::enumerate(dot.getIndexSpace().factors)) {
    sizes.push_back(factor.size);
    if (!llvm::is_contained(dot.getRhsFactors(), number)) rows *= factor.size;
    if (!llvm::is_contained(dot.getLhsFactors(), number)) columns *= factor.size;
  }
  ArrayRef<int64_t> summed = ArrayRef(sizes).drop_front(rankOf(dot));
  int64_t terms = productOf(summed);
  if (std::min({rows, columns, terms}) < kShortestSide) return;

  // Parts are stretches of the longest summed factor.
  int64_t factor = llvm::max_element(summed) - sizes.data(), length = sizes[factor];
  int64_t termsPerStep = terms / length;
  double boundPerStep = *lhsBound * *rhsBound * termsPerStep;
  auto stretch = static_cast<int64_t>(0x1p24 / boundPerStep);
  bool fitsF32 = stretch >= length ||
                 (stretch * termsPerStep >= kFewestPartTerms && stretch * kMostParts >= length);
  if ((!fitsF32 && boundPerStep * length >= 0x1p53) || !fuel.spend()) return;
  if (!fitsF32) stretch = length;

  mlir::OpBuilder builder(dot);
  TensorBuilder build(builder, dot.getLoc());
  Type real = fitsF32 ? Type(builder.getF32Type()) : builder.getF64Type();
  // Converting a float saturates, so the way back is through a type that holds the sum.
  Type whole = builder.getIntegerType(boundPerStep * std::min(stretch, length) < 0x1p31 ? 32 : 64);
  Value total;
  for (int64_t start = 0; start < length; start += stretch) {
    auto partOf = [&](Value operand, ArrayRef<int64_t> factors) {
      int64_t size = std::min(stretch, length - start);
      return build.convert(build.sliceAlong(operand, positionsIn(factors, factor)[0], start, size),
                           real);
    };
    Value lhs = partOf(dot.getLhs(), dot.getLhsFactors());
    Value rhs = partOf(dot.getRhs(), dot.getRhsFactors());
    Value part = rebuild(build, dot, {lhs, rhs}, dot.getType().clone(real))->getResult(0);
    part = build.convert(build.convert(part, whole), elementOf(dot));
    total = total ? build.apply(Add, total, part) : part;
  }
  dot.replaceAllUsesWith(total);
  dot.erase();
}

}  // namespace

LogicalResult floatIntegerDots(FuncOp function, PassContext& context) {
  forEachControlBlock(function, [&](mlir::Block& block) {
    for (DotOp dot : llvm::make_early_inc_range(block.getOps<DotOp>()))
      multiplyAsFloats(dot, context.fuel);
  });
  return success();
}

}  // namespace meshwright
