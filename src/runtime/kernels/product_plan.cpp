#include "runtime/kernels/product_plan.h"

#include <utility>

#include "runtime/kernels/bf16_pairs.h"
#include "runtime/kernels/int8_stream.h"
#include "runtime/kernels/tasks.h"

namespace meshwright::kernels {
namespace {

using Method = ProductPlan::Method;

/// With no more rows than this, the right operand is used too few times to be worth packing.
constexpr int64_t kFewRows = 24;
/// With more rows, fetching the right operand is too small a share of the time to be worth hiding.
constexpr int64_t kModerateRows = 256;
/// An operand of this many elements fits the level 1 cache, whatever its strides.
constexpr int64_t kSmallOperand = 4096;
/// An operand that is larger is assumed to come from beyond the level 2 cache.
constexpr int64_t kCachedBytes = 512 << 10;
/// With shorter rows than this, a call for each few of them costs too much.
constexpr int64_t kShortestStream = 256;
/// How many rows are packed or staged at a time: a multiple of the tile and of every vector size.
constexpr int64_t kStagedRows = 48;

TileGeometry geometryFor(ElementType type) {
  return type == ElementType::F64 ? tileGeometry<double>() : tileGeometry<float>();
}

bool isUncached(const Product& p) {
  return p.n.size * p.k.size * (p.resultType == ElementType::F64 ? 8 : 4) > kCachedBytes;
}

/// The stride of an axis of size 1 is arbitrary, so it may as well be the one that is fastest.
Product withUnitStrides(Product product) {
  for (MatmulAxis* axis : {&product.m, &product.n, &product.k}) {
    if (axis->size == 1) *axis = {1, 1, 1, 1};
  }
  return product;
}

Product transposed(const Product& p) {
  const auto swap = [](const MatmulAxis& a) { return MatmulAxis{a.size, a.rhs, a.lhs, a.result}; };
  return {p.rhsType, p.lhsType, p.resultType, swap(p.n), swap(p.m), swap(p.k)};
}

/// The cycles for each element of a copy whose target is contiguous along `inner`.
double copyCycles(int64_t outerSize, int64_t outerStride, int64_t innerSize, int64_t innerStride,
                  int64_t lanes) {
  if (innerStride == 1) return 1.5 / static_cast<double>(std::min(innerSize, lanes));
  if (outerStride != 1) return 1;
  const int64_t used = std::min(outerSize, lanes) * std::min(innerSize, lanes);
  return std::min(1.0, 4.0 * static_cast<double>(lanes) / static_cast<double>(used));
}

void choosePacking(ProductPlan& plan) {
  const auto& [lhsType, rhsType, resultType, m, n, k] = plan.product;
  if (plan.method == Method::Dots) {
    plan.packLhs = lhsType != resultType || k.lhs != 1;
    plan.packRhs = rhsType != resultType;
    plan.stageResult = false;
    return;
  }
  plan.packLhs = lhsType != resultType ||
                 (k.lhs != 1 && m.size * k.size > kSmallOperand && m.size > kTileRows &&
                  (n.size > plan.geometry.panelColumns || k.lhs > 64));
  plan.packRhs =
      rhsType != resultType || n.rhs != 1 ||
      (m.size > (isUncached(plan.product) && n.size > plan.geometry.panelColumns ? kTileRows
                                                                                 : kFewRows) &&
       n.size * k.size > kSmallOperand);
  plan.stageResult = n.result != 1;
}

void chooseBlock(ProductPlan& plan) {
  const auto& [lhsType, rhsType, resultType, m, n, k] = plan.product;
  const TileGeometry& geometry = plan.geometry;
  Extents& block = plan.block;
  block.rows = plan.packLhs || plan.stageResult ? std::min(m.size, kStagedRows) : m.size;

  const bool uncached = isUncached(plan.product);
  plan.prefetchRhs = uncached && m.size <= kModerateRows;
  plan.streamRhs = uncached && m.size <= 2 && !plan.packRhs && !plan.packLhs && !plan.stageResult &&
                   (plan.method == Method::Dots ? k.size : n.size) >= kShortestStream;
  if (plan.method == Method::Dots) {
    block.depth = evenBlock(k.size, m.size == 1 && !plan.packRhs ? 8192 : 2048, geometry.lanes);
    block.columns = plan.packRhs ? std::min<int64_t>(n.size, 8) : n.size;
    block.rows = m.size;
  } else if (m.size <= kTileRows && n.rhs == 1 && uncached) {
    // The right operand comes from memory: follow a few of its rows from end to end, as the
    // prefetchers expect, while the sums stay in cache.
    plan.widenOnly = plan.packRhs;
    block.columns = evenBlock(n.size, plan.packRhs ? 1024 : 4096, geometry.panelColumns);
    block.depth =
        std::min(k.size, std::max<int64_t>(m.size <= 2 ? 8 : 16, kSmallOperand / block.columns));
  } else {
    // A block that is being prefetched needs room beside the one in use. A deep block saves passes
    // over the result, but not if that leaves it too narrow to repay reading the left operand.
    const int64_t elements = geometry.blockElements / (plan.prefetchRhs ? 2 : 1);
    block.depth = evenBlock(k.size, std::min<int64_t>(n.size, 256) * 512 <= elements ? 512 : 256,
                            geometry.lanes);
    block.columns = n.size;
    if (n.size * block.depth > elements || n.size > 1024) {
      const int64_t limit = std::min<int64_t>(elements / block.depth, 1024);
      block.columns = evenBlock(n.size, limit & -geometry.panelColumns, geometry.panelColumns);
    }
    plan.packsPairs =
        lhsType == ElementType::BF16 && rhsType == ElementType::BF16 && canMultiplyPairs();
  }
}

}  // namespace

int64_t ProductPlan::rhsElements() const {
  if (!packRhs) return 0;
  if (method == Method::Dots) return block.columns * packedRowStride();
  return block.depth * roundUp(block.columns, panelWidth());
}

int64_t ProductPlan::scratchBytes() const {
  const auto bytes =
      product.resultType == ElementType::F64 ? arrayBytes<double> : arrayBytes<float>;
  return bytes(lhsElements()) + bytes(rhsElements()) + bytes(resultElements());
}

double ProductPlan::cycles(const Extents& part) const {
  const auto& [lhsType, rhsType, resultType, m, n, k] = product;
  const int64_t lanes = geometry.lanes;
  const double perLane = 1 / static_cast<double>(lanes);
  const auto vectors = [&](int64_t size) {
    return static_cast<double>((size + lanes - 1) & -lanes) * perLane;
  };
  const auto rows = static_cast<double>(part.rows);
  const auto columns = static_cast<double>(part.columns);
  const auto depth = static_cast<double>(part.depth);

  const double lhsPass =
      rows * depth * (packLhs ? copyCycles(m.size, m.lhs, k.size, k.lhs, lanes) : 0);
  const double fetch = (rows + columns) * depth * perLane;
  if (method == Method::Dots)
    return rows * columns * (0.6 * vectors(part.depth) + 1.5) + lhsPass + fetch;

  double total = rows * (vectors(part.columns) * (0.5 * depth + 1) + 2) + lhsPass + fetch;
  if (part.columns <= lanes) total += 0.15 * rows * depth;
  if (packRhs) total += columns * depth * copyCycles(k.size, k.rhs, n.size, n.rhs, lanes);
  if (stageResult) {
    total +=
        rows * columns * (2 + depth / 128) * copyCycles(m.size, m.result, n.size, n.result, lanes);
  }
  return total;
}

ProductPlan planProduct(const Product& product) {
  ProductPlan best{.product = withUnitStrides(product),
                   .geometry = geometryFor(product.resultType)};
  const Product direct = best.product;
  if (canStreamInt8(direct) || canStreamInt8(transposed(direct))) {
    best.streamsInt8 = true;
    best.swapped = !canStreamInt8(direct);
    if (best.swapped) best.product = transposed(direct);
    return best;
  }
  choosePacking(best);
  // The usual layout, with columns to fill the vectors, leaves nothing to weigh.
  if (direct.n.rhs != 1 || direct.n.result != 1 || direct.n.size < best.geometry.lanes) {
    double least = best.cycles(direct.extents());
    const auto consider = [&](const Product& oriented, bool swapped, Method method) {
      if (method == Method::Dots && (oriented.k.rhs != 1 || oriented.m.size > kFewRows)) return;
      ProductPlan plan{
          .product = oriented, .swapped = swapped, .method = method, .geometry = best.geometry};
      choosePacking(plan);
      if (const double cycles = plan.cycles(oriented.extents()); cycles < least) {
        least = cycles;
        best = plan;
      }
    };
    const Product other = transposed(direct);
    consider(other, true, Method::Tiles);
    if (direct.m.size <= other.m.size || other.k.rhs != 1) consider(direct, false, Method::Dots);
    if (direct.m.size > other.m.size || direct.k.rhs != 1) consider(other, true, Method::Dots);
  }
  chooseBlock(best);
  return best;
}

ProductPlan planPackedProduct(const Product& product) {
  ProductPlan plan{.product = withUnitStrides(product),
                   .geometry = geometryFor(product.resultType)};
  choosePacking(plan);
  chooseBlock(plan);
  plan.packRhs = plan.prefetchRhs = plan.streamRhs = false;
  return plan;
}

}  // namespace meshwright::kernels
