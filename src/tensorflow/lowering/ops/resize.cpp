// Resizing images, one axis at a time. Positions are computed in `float`, as TensorFlow does, since
// their rounding decides which pixels are read.
#include <cmath>

#include "tensorflow/lowering/ops/indexing.h"

namespace meshwright::tf {
namespace {

enum class Method : uint8_t { Nearest, Bilinear, Bicubic };

/// For each output pixel along an axis, one input pixel and its weight.
struct Tap {
  Dimensions sources;
  SmallVector<float> weights;
};

/// The weights of the four pixels around a position, for Keys's cubic with this slope.
std::array<float, 4> cubicWeights(float fraction, double slope) {
  // TensorFlow reads them from a table.
  constexpr float kTableSize = 1024;
  const double x = std::rint(fraction * kTableSize) / kTableSize;
  const auto near = [&](double d) {
    return static_cast<float>(((slope + 2) * d - (slope + 3)) * d * d + 1);
  };
  const auto far = [&](double d) {
    return static_cast<float>((((d - 5) * d + 8) * d - 4) * slope);
  };
  return {far(x + 1), near(x), near(1 - x), far(2 - x)};
}

SmallVector<Tap, 4> tapsOf(NodeLowering& op, Method method, int64_t inputs, int64_t outputs) {
  const bool isAligned = op.attribute("align_corners", false);
  const bool isCentered = op.attribute("half_pixel_centers", false);
  const int64_t ends = isAligned && outputs > 1 ? 1 : 0;
  const float scale = static_cast<float>(inputs - ends) / static_cast<float>(outputs - ends);
  SmallVector<Tap, 4> taps(method == Method::Nearest ? 1 : method == Method::Bilinear ? 2 : 4);
  const auto add = [&](size_t tap, float source, float weight) {
    taps[tap].sources.push_back(std::clamp<int64_t>(static_cast<int64_t>(source), 0, inputs - 1));
    taps[tap].weights.push_back(weight);
  };
  for (int64_t pixel = 0; pixel < outputs; ++pixel) {
    const float half = isCentered ? 0.5f : 0, center = (static_cast<float>(pixel) + half) * scale;
    const float position = center - half, below = std::floor(position), fraction = position - below;
    if (method == Method::Nearest) {
      add(0, isAligned ? std::round(center) : std::floor(center), 1);
    } else if (method == Method::Bilinear) {
      add(0, below, 1 - fraction);
      add(1, std::ceil(position), fraction);
    } else {
      std::array weights = cubicWeights(fraction, isCentered ? -0.5 : -0.75);
      const auto sourceOf = [&](size_t tap) { return below - 1 + static_cast<float>(tap); };
      // With centred pixels, those beyond the edge give their weight to the others.
      float total = 0;
      for (auto [tap, weight] : llvm::enumerate(weights)) {
        if (isCentered && (sourceOf(tap) < 0 || sourceOf(tap) >= static_cast<float>(inputs)))
          weight = 0;
        total += weight;
      }
      for (auto [tap, weight] : llvm::enumerate(weights)) {
        add(tap, sourceOf(tap), isCentered ? weight / total : weight);
      }
    }
  }
  return taps;
}

Value sourcesOf(NodeLowering& op, const Tap& tap) {
  return op.integers(tap.sources, std::ssize(tap.sources), op.ops().getI32Type());
}

Term weighted(NodeLowering& op, Term pixels, const Tap& tap, int64_t axis) {
  const auto type = RankedTensorType::get({std::ssize(tap.weights)}, op.ops().getF32Type());
  const Value weights = op.constant(mlir::DenseElementsAttr::get(type, ArrayRef(tap.weights)));
  const Value value = pixels.value();
  return pixels *
         op.term(op.broadcast(op.convert(weights, elementOf(value)), shapeOf(value), axis));
}

/// Requires input 0 to be images, and `size` to be a height and a width.
bool requireImages(NodeLowering& op, ArrayRef<int64_t> size) {
  constexpr int64_t kLongestSide = 1 << 24;
  if (!requireRank(op, 0, 4) || !op.require(size.size() == 2, "a height and a width")) return false;
  const ArrayRef<int64_t> shape = shapeOf(op.input());
  for (int64_t side : {shape[1], shape[2], size[0], size[1]}) {
    op.require(side > 0 && side < kLongestSide, "heights and widths between 1 and 2^24");
  }
  return op.requireShape(
      {shape[0], std::max(shape[1], size[0]), std::max(shape[2], size[1]), shape[3]});
}

template <Method How>
Values lowerResize(NodeLowering& op) {
  const Dimensions size = op.knownVector(1);
  if (!requireImages(op, size)) return {};
  Value images =
      How == Method::Nearest ? op.input() : op.convert(op.input(), op.ops().getF32Type());
  if (shapeOf(images).slice(1, 2) == ArrayRef(size) && How != Method::Bicubic) return {images};
  for (int64_t axis : {2, 1}) {
    const SmallVector<Tap, 4> taps = tapsOf(op, How, shapeOf(images)[axis], size[axis - 1]);
    const auto read = [&](const Tap& tap) {
      return op.term(gatherAlong(op, images, sourcesOf(op, tap), axis));
    };
    Term sum = read(taps[0]);
    if (How == Method::Bilinear) sum = sum + weighted(op, read(taps[1]) - sum, taps[1], axis);
    if (How == Method::Bicubic) {
      sum = weighted(op, sum, taps[0], axis);
      for (const Tap& tap : llvm::drop_begin(taps)) sum = sum + weighted(op, read(tap), tap, axis);
    }
    images = sum.value();
  }
  return {images};
}

/// Input 1 is the original size, for `Nearest`, or the original images.
template <Method How>
Values lowerResizeGrad(NodeLowering& op) {
  if (How != Method::Nearest && !requireRank(op, 1, 4)) return {};
  const Dimensions size =
      How == Method::Nearest ? op.knownVector(1) : Dimensions(shapeOf(op.input(1)).slice(1, 2));
  if (!requireImages(op, size)) return {};
  Value gradient = widened(op, op.input()).value();
  for (int64_t axis : {1, 2}) {
    Dimensions shape(shapeOf(gradient));
    const int64_t outputs = std::exchange(shape[axis], size[axis - 1]);
    Value sums = op.splat(typeOf(gradient).clone(shape), 0);
    for (const Tap& tap : tapsOf(op, How, shape[axis], outputs)) {
      const Value shares =
          How == Method::Nearest ? gradient : weighted(op, op.term(gradient), tap, axis).value();
      sums = scatterAlong(op, sums, sourcesOf(op, tap), shares, axis, PointwiseKind::Add);
    }
    gradient = sums;
  }
  return {op.convert(gradient, elementOf(op.input(How == Method::Nearest ? 0 : 1)))};
}

constexpr Rule kRules[] = {
    {"ResizeBicubic", lowerResize<Method::Bicubic>, "Tk", kReals},
    {"ResizeBicubicGrad", lowerResizeGrad<Method::Bicubic>, "Ts", kFloats},
    {"ResizeBilinear", lowerResize<Method::Bilinear>, "Tk", kReals},
    {"ResizeBilinearGrad", lowerResizeGrad<Method::Bilinear>, "Ts", kFloats},
    {"ResizeNearestNeighbor", lowerResize<Method::Nearest>, "Tk", kReals},
    {"ResizeNearestNeighborGrad", lowerResizeGrad<Method::Nearest>, "Tk", kReals},
};

}  // namespace

ArrayRef<Rule> resizeRules() { return kRules; }

}  // namespace meshwright::tf
