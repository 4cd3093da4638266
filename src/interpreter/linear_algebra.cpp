// Products, transforms and factorisations, straight from their definitions. Each is computed in
// wide numbers and rounded once.
#include <numbers>
#include <numeric>

#include "interpreter/evaluate.h"

namespace meshwright::interpreter {
namespace {

/// The elements of `array`, converted to `format` and then to `Number`.
template <typename Number>
std::vector<Number> numbersOf(const Array& array, const Format& format) {
  std::vector<Number> numbers(array.count());
  for (int64_t i = 0; i < array.count(); ++i) {
    Element element = format.convert(array.get(i), array.format());
    if constexpr (std::is_same_v<Number, uint64_t>) {
      numbers[i] = element.bits;
    } else if constexpr (std::is_same_v<Number, Wide>) {
      numbers[i] = format.toReal(element);
    } else {
      numbers[i] = format.toComplex(element);
    }
  }
  return numbers;
}

std::vector<WideComplex> complexNumbersOf(const Array& array) {
  return numbersOf<WideComplex>(array, array.format());
}

Array arrayOf(Type type, const std::vector<WideComplex>& numbers) {
  Array result(type);
  for (int64_t i = 0; i < result.count(); ++i)
    result.set(i, result.format().fromComplex(numbers[i]));
  return result;
}

template <typename Number, typename Terms>
Array sumOfProductsAs(Type type, Operands in, Terms forEachTerm) {
  Format format(cast<RankedTensorType>(type).getElementType());
  std::vector<Number> lhs = numbersOf<Number>(in[0], format),
                      rhs = numbersOf<Number>(in[1], format);
  return tabulate(type, [&](Index index) {
    Number sum = 0;
    forEachTerm(index, [&](int64_t left, int64_t right) { sum += lhs[left] * rhs[right]; });
    if constexpr (std::is_same_v<Number, uint64_t>) {
      return format.fromInteger(format.kind() == Format::Kind::Bool ? sum != 0 : sum);
    } else {
      return format.fromComplex(sum);
    }
  });
}

/// `forEachTerm(index, add)` calls `add` with the offsets of the two factors of each term of the
/// result's element at `index`.
template <typename Terms>
Array sumOfProducts(RankedTensorType type, Operands in, Terms forEachTerm) {
  Type element = type.getElementType();
  if (element.isInteger()) return sumOfProductsAs<uint64_t>(type, in, forEachTerm);
  if (isFloat(element)) return sumOfProductsAs<Wide>(type, in, forEachTerm);
  return sumOfProductsAs<WideComplex>(type, in, forEachTerm);
}

/// Replaces each line along `dimension` by its discrete Fourier transform, or the inverse.
void transformLines(std::vector<WideComplex>& data, ArrayRef<int64_t> shape, int64_t dimension,
                    bool inverse) {
  if (data.empty()) return;
  int64_t n = shape[dimension];
  std::vector<WideComplex> roots(n), line(n);
  for (int64_t k = 0; k < n; ++k) {
    roots[k] = std::polar<Wide>(1, (inverse ? 2 : -2) * std::numbers::pi_v<Wide> * k / n);
  }
  forEachLine(shape, dimension, [&](int64_t first, int64_t stride) {
    for (int64_t j = 0; j < n; ++j) line[j] = data[first + j * stride];
    for (int64_t k = 0; k < n; ++k) {
      WideComplex sum = 0;
      for (int64_t j = 0; j < n; ++j) sum += line[j] * roots[j * k % n];
      data[first + k * stride] = inverse ? sum / static_cast<Wide>(n) : sum;
    }
  });
}

/// Cuts each row of `from` numbers to `to`, or extends it as a real signal's spectrum continues.
std::vector<WideComplex> resizeSpectra(const std::vector<WideComplex>& rows, int64_t from,
                                       int64_t to) {
  std::vector<WideComplex> resized;
  for (int64_t first = 0; first < std::ssize(rows); first += from) {
    for (int64_t k = 0; k < to; ++k) {
      resized.push_back(k < from ? rows[first + k] : std::conj(rows[first + to - k]));
    }
  }
  return resized;
}

/// A matrix, or its transpose, among the numbers of a batch.
struct Matrix {
  WideComplex* data;
  int64_t rowLength;
  bool transposed;

  WideComplex& operator()(int64_t row, int64_t column) const {
    return transposed ? data[column * rowLength + row] : data[row * rowLength + column];
  }
};

/// Overwrites the lower triangle of `a` with its factor. False if it is not positive definite.
bool factorise(Matrix a, int64_t n) {
  for (int64_t j = 0; j < n; ++j) {
    for (int64_t i = j; i < n; ++i) {
      WideComplex rest = a(i, j);
      for (int64_t k = 0; k < j; ++k) rest -= a(i, k) * std::conj(a(j, k));
      if (i == j && !(rest.real() > 0)) return false;
      a(i, j) = i == j ? std::sqrt(rest.real()) : rest / a(j, j).real();
    }
  }
  return true;
}

/// Real numbers must not meet complex arithmetic, in which an infinity spreads NaN to both parts.
WideComplex multiply(WideComplex a, WideComplex b, bool isReal) {
  return isReal ? a.real() * b.real() : a * b;
}

WideComplex divide(WideComplex a, WideComplex b, bool isReal) {
  return isReal ? a.real() / b.real() : a / b;
}

}  // namespace

Array evaluate(DotOp op, Operands in) {
  int64_t rank = op.getType().getRank();
  int64_t factors = rank + llvm::count_if(op.getLhsFactors(), [&](int64_t f) { return f >= rank; });
  // For each factor, its size and how far a step along it moves in each operand.
  Dimensions sizes(factors), lhsSteps(factors, 0), rhsSteps(factors, 0);
  auto describe = [&](const Array& operand, ArrayRef<int64_t> operandFactors, Dimensions& steps) {
    Dimensions strides = rowMajorStrides(operand.shape());
    for (auto [d, factor] : llvm::enumerate(operandFactors)) {
      sizes[factor] = operand.shape()[d];
      steps[factor] = strides[d];
    }
  };
  describe(in[0], op.getLhsFactors(), lhsSteps);
  describe(in[1], op.getRhsFactors(), rhsSteps);
  auto offsetOf = [](Index index, const int64_t* steps) {
    return std::inner_product(index.begin(), index.end(), steps, int64_t{0});
  };
  return sumOfProducts(op.getType(), in, [&](Index index, auto add) {
    int64_t left = offsetOf(index, lhsSteps.data()), right = offsetOf(index, rhsSteps.data());
    forEachIndex(ArrayRef(sizes).drop_front(rank), [&](Index summed, int64_t) {
      add(left + offsetOf(summed, lhsSteps.data() + rank),
          right + offsetOf(summed, rhsSteps.data() + rank));
    });
  });
}

Array evaluate(ConvolutionOp op, Operands in) {
  const Array &input = in[0], &kernel = in[1];
  ArrayRef<int64_t> inputAxes = op.getInputLayout(), kernelAxes = op.getKernelLayout(),
                    resultAxes = op.getResultLayout(), strides = op.getStrides(), low = op.getLow(),
                    inputDilations = op.getInputDilations(),
                    kernelDilations = op.getKernelDilations(), reversed = op.getReversed();
  auto featureGroups = static_cast<int64_t>(op.getFeatureGroups());
  auto batchGroups = static_cast<int64_t>(op.getBatchGroups());
  int64_t batches = op.getType().getDimSize(resultAxes[0]);
  int64_t outputsPerGroup = kernel.shape()[kernelAxes[0]] / (featureGroups * batchGroups);
  int64_t features = kernel.shape()[kernelAxes[1]];
  int64_t inputStep = rowMajorStrides(input.shape())[inputAxes[1]];
  int64_t kernelStep = rowMajorStrides(kernel.shape())[kernelAxes[1]];
  Dimensions taps, source(input.rank()), weight(input.rank(), 0);
  for (int64_t d : kernelAxes.drop_front(2)) taps.push_back(kernel.shape()[d]);

  return sumOfProducts(op.getType(), in, [&](Index index, auto add) {
    int64_t output = index[resultAxes[1]], group = output / outputsPerGroup;
    source[inputAxes[0]] = index[resultAxes[0]] + (batchGroups > 1 ? group * batches : 0);
    source[inputAxes[1]] = featureGroups > 1 ? group * features : 0;
    weight[kernelAxes[0]] = output;
    forEachIndex(taps, [&](Index tap, int64_t) {
      for (size_t s = 0; s < taps.size(); ++s) {
        int64_t d = inputAxes[s + 2];
        int64_t dilated =
            index[resultAxes[s + 2]] * strides[s] + tap[s] * kernelDilations[s] - low[s];
        source[d] = undilate(dilated, inputDilations[s], input.shape()[d]);
        if (source[d] < 0) return;
        weight[kernelAxes[s + 2]] = reversed[s] ? taps[s] - 1 - tap[s] : tap[s];
      }
      int64_t left = input.offsetOf(source), right = kernel.offsetOf(weight);
      for (int64_t f = 0; f < features; ++f) add(left + f * inputStep, right + f * kernelStep);
    });
  });
}

Array evaluate(FftOp op, Operands in) {
  std::vector<WideComplex> data = complexNumbersOf(in[0]);
  ArrayRef<int64_t> from = in[0].shape(), to = op.getType().getShape();
  FftKind kind = op.getKind();
  bool inverse = kind == FftKind::Inverse || kind == FftKind::RealInverse;
  int64_t last = in[0].rank() - 1;
  for (int64_t d = last + 1 - static_cast<int64_t>(op.getRank()); d < last; ++d) {
    transformLines(data, from, d, inverse);
  }
  if (kind == FftKind::RealInverse) data = resizeSpectra(data, from.back(), to.back());
  transformLines(data, kind == FftKind::RealInverse ? to : from, last, inverse);
  if (kind == FftKind::RealForward) data = resizeSpectra(data, from.back(), to.back());
  return arrayOf(op.getType(), data);
}

Array evaluate(CholeskyOp op, Operands in) {
  std::vector<WideComplex> data = complexNumbersOf(in[0]);
  int64_t n = in[0].shape().back();
  for (int64_t first = 0; first < std::ssize(data); first += n * n) {
    // The upper factor is the transposed lower factor of the transpose.
    Matrix a{&data[first], n, !op.getLower()};
    bool exists = factorise(a, n);
    for (int64_t i = 0; i < n; ++i) {
      for (int64_t j = 0; j < n; ++j) {
        if (j > i || !exists) a(i, j) = j > i ? WideComplex(0) : WideComplex(NAN, NAN);
      }
    }
  }
  return arrayOf(op.getType(), data);
}

Array evaluate(TriangularSolveOp op, Operands in) {
  std::vector<WideComplex> matrices = complexNumbersOf(in[0]), data = complexNumbersOf(in[1]);
  if (op.getConjugate()) {
    for (WideComplex& entry : matrices) entry = std::conj(entry);
  }
  // Transposing both sides turns `x a = b` into a problem on the left.
  bool right = !op.getLeftSide(), transposed = op.getTranspose() != right;
  bool lower = op.getLower() != transposed, unit = op.getUnitDiagonal();
  bool isReal = in[0].format().kind() == Format::Kind::Float;
  int64_t n = in[0].shape().back(), columns = in[1].shape().take_back(2)[!right];
  for (int64_t batch = 0; batch * n * columns < std::ssize(data); ++batch) {
    Matrix a{&matrices[batch * n * n], n, transposed};
    Matrix x{&data[batch * n * columns], in[1].shape().back(), right};
    for (int64_t step = 0; step < n; ++step) {
      int64_t i = lower ? step : n - 1 - step;
      for (int64_t j = 0; j < columns; ++j) {
        for (int64_t k = lower ? 0 : i + 1; k < (lower ? i : n); ++k) {
          x(i, j) -= multiply(a(i, k), x(k, j), isReal);
        }
        if (!unit) x(i, j) = divide(x(i, j), a(i, i), isReal);
      }
    }
  }
  return arrayOf(op.getType(), data);
}

}  // namespace meshwright::interpreter
