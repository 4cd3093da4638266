// Fourier transforms of the last one, two or three dimensions.
#include "tensorflow/lowering/ops/axes.h"

namespace meshwright::tf {
namespace {

template <FftKind Kind, int Rank>
Values lowerComplex(NodeLowering& op) {
  if (!requireRankFrom(op, 0, Rank)) return {};
  return {op.create<FftOp>(op.input().getType(), Kind, op.input(), Rank)};
}

/// Input 1 gives the lengths of the signal, to which input 0 is cropped.
template <FftKind Kind, int Rank>
Values lowerReal(NodeLowering& op) {
  constexpr bool kIsForward = Kind == FftKind::RealForward;
  const Value input = op.input();
  const Dimensions lengths = op.knownVector(1);
  if (!requireRankFrom(op, 0, Rank) ||
      !op.require(lengths.size() == Rank, "a length for each axis")) {
    return {};
  }
  const Dimensions signal = joined({shapeOf(input).drop_back(Rank), lengths});
  if (!op.requireShape(signal)) return {};
  Dimensions spectrum = signal;
  if (spectrum.back() > 0) spectrum.back() = spectrum.back() / 2 + 1;
  const Dimensions &used = kIsForward ? signal : spectrum, &shape = kIsForward ? spectrum : signal;
  const Type real = realTypeOf(elementOf(input));
  if (!op.require(real.isF32() || real.isF64(), "single or double precision")) return {};
  const auto type = RankedTensorType::get(shape, kIsForward ? mlir::ComplexType::get(real) : real);
  if (countOf(input) == 0) return {op.splat(type, 0)};
  if (!op.require(std::ranges::equal(used, shapeOf(input), std::less_equal()),
                  "an input as long as its lengths")) {
    return {};
  }
  return {op.create<FftOp>(type, Kind, op.slice(input, Dimensions(used.size(), 0), used), Rank)};
}

using enum FftKind;

constexpr Rule kRules[] = {
    {"FFT", lowerComplex<Forward, 1>, "T", kComplex},
    {"FFT2D", lowerComplex<Forward, 2>, "T", kComplex},
    {"FFT3D", lowerComplex<Forward, 3>, "T", kComplex},
    {"IFFT", lowerComplex<Inverse, 1>, "T", kComplex},
    {"IFFT2D", lowerComplex<Inverse, 2>, "T", kComplex},
    {"IFFT3D", lowerComplex<Inverse, 3>, "T", kComplex},
    {"IRFFT", lowerReal<RealInverse, 1>, "Tk", kComplex},
    {"IRFFT2D", lowerReal<RealInverse, 2>, "Tk", kComplex},
    {"IRFFT3D", lowerReal<RealInverse, 3>, "Tk", kComplex},
    {"RFFT", lowerReal<RealForward, 1>, "Tk", kFloats},
    {"RFFT2D", lowerReal<RealForward, 2>, "Tk", kFloats},
    {"RFFT3D", lowerReal<RealForward, 3>, "Tk", kFloats},
};

}  // namespace

ArrayRef<Rule> spectralRules() { return kRules; }

}  // namespace meshwright::tf
