#include "driver/verify.h"

#include <llvm/Support/FormatVariadic.h>

#include "driver/compile_module.h"
#include "driver/diagnostics.h"
#include "driver/tensorflow_frontend.h"
#include "ir/device_ops.h"
#include "testing/oracle/errors.h"
#include "testing/oracle/expectation.h"

namespace meshwright {
namespace {

using interpreter::Array;
using interpreter::WideComplex;
using testing::Expectation;

Literal toLiteral(const Shape& shape, const void* address) {
  const auto* first = static_cast<const std::byte*>(address);
  return {shape, {first, first + shape.bytes()}};
}

double coarsestEpsilon(FuncOp function) {
  double epsilon = 0;
  function.walk([&](Operation* op) {
    for (Type type : op->getResultTypes()) {
      Type element = cast<RankedTensorType>(type).getElementType();
      if (isFloat(realTypeOf(element)))
        epsilon = std::max(epsilon, testing::Precision(element).epsilon);
    }
  });
  return epsilon;
}

/// The bounds know how a region that only adds or multiplies rounds, but no other.
bool hasRoundingRegion(FuncOp function) {
  using enum PointwiseKind;
  auto visit = [](PointwiseOp op) {
    bool rounds = isFloat(realTypeOf(elementOf(op))) &&
                  !llvm::is_contained({Abs, Neg, Max, Min, Select}, op.getKind());
    bool known =
        isa<FuncOp, WhileOp, CaseOp>(op->getParentOp()) || combinerOf(*op->getParentRegion());
    return rounds && !known ? mlir::WalkResult::interrupt() : mlir::WalkResult::advance();
  };
  return function.walk(visit).wasInterrupted();
}

/// Empty if the program has none, as when its loops are very long.
std::vector<Expectation> roundingBounds(FuncOp function, ArrayRef<Literal> arguments) {
  // The bounds follow whole arrays, not what each device makes of its own.
  if (hasRoundingRegion(function) || function->hasAttr(kGlobalTypeAttribute)) return {};
  Result<std::vector<Expectation>> bounds = testing::expectResults(function, arguments);
  return bounds.ok() ? *std::move(bounds) : std::vector<Expectation>();
}

WideComplex numberAt(const Array& array, int64_t i) {
  return array.format().toComplex(array.get(i));
}

struct Comparison {
  /// Zero for integers, which must be equal.
  double largestElement = 0;
  double greatestDifference = 0;
};

/// Only finite floats count. `findMismatch` judges the others.
Comparison compare(const Array& wanted, const Array& actual) {
  Comparison comparison;
  for (int64_t i = 0; i < wanted.count() && !wanted.format().isIntegral(); ++i) {
    WideComplex number = numberAt(wanted, i);
    if (!testing::isFinite(number)) continue;
    comparison.largestElement = std::max<double>(comparison.largestElement, std::abs(number));
    comparison.greatestDifference =
        std::max<double>(comparison.greatestDifference, std::abs(number - numberAt(actual, i)));
  }
  return comparison;
}

Expectation expectClose(const Literal& literal, const Array& wanted, double distance) {
  Expectation close = {literal};
  for (int64_t i = 0; i < wanted.count() && !wanted.format().isIntegral(); ++i) {
    bool finite = testing::isFinite(numberAt(wanted, i));
    close.errors.push_back(finite ? std::max(distance, testing::kSignOfZero) : 0);
  }
  return close;
}

Result<double> checkClose(FuncOp function, ArrayRef<Literal> wanted, ArrayRef<Literal> actual) {
  auto arrayOf = [&](ArrayRef<Literal> results, size_t i) {
    auto shard = cast<RankedTensorType>(function.getResultTypes()[i]);
    return Array(shard.clone(results[i].shape.dimensions), results[i].bytes);
  };
  std::vector<Comparison> comparisons;
  double largestOfAll = 0;
  for (size_t i = 0; i < wanted.size(); ++i) {
    comparisons.push_back(compare(arrayOf(wanted, i), arrayOf(actual, i)));
    largestOfAll = std::max(largestOfAll, comparisons.back().largestElement);
  }
  double epsilon = coarsestEpsilon(function), tolerance = std::sqrt(epsilon), greatest = 0;
  // A result that is zero in theory, as some gradients are, is all noise and has no scale.
  double noise = std::min<double>(epsilon, std::numeric_limits<float>::epsilon()) * largestOfAll;
  for (auto [i, comparison] : llvm::enumerate(comparisons)) {
    double distance = std::max(tolerance * comparison.largestElement, noise);
    if (auto mismatch = testing::findMismatch(expectClose(wanted[i], arrayOf(wanted, i), distance),
                                              actual[i].bytes, *function.getContext())) {
      return Status(
          StatusCode::FailedPrecondition,
          llvm::formatv("cannot confirm result {0}: {1}\nThe program may amplify rounding "
                        "this much on these inputs. Try others, or a wider float type.",
                        i, *mismatch));
    }
    if (distance > 0)
      greatest = std::max(greatest, tolerance * comparison.greatestDifference / distance);
  }
  return greatest;
}

}  // namespace

Result<double> verifyResults(const PortableProgram& program, std::span<const void* const> arguments,
                             std::span<void* const> results) {
  mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
  FirstError error(context);
  Result<mlir::OwningOpRef<mlir::ModuleOp>> module = importSource(
      program.source(), context,
      {.argumentShapes = program.arguments(), .frontend = tensorFlowFrontendFor(program.source())});
  if (!module.ok()) return module.status();
  auto function = (*module)->lookupSymbol<FuncOp>("main");

  std::vector<Literal> inputs, outputs;
  for (auto [shape, address] : llvm::zip_equal(program.arguments(), arguments))
    inputs.push_back(toLiteral(shape, address));
  for (auto [shape, address] : llvm::zip_equal(program.results(), results))
    outputs.push_back(toLiteral(shape, address));
  Result<std::vector<Literal>> interpreted = interpret(function, inputs);
  if (!interpreted.ok()) return interpreted.status();
  if (std::ranges::equal(*interpreted, outputs, {}, &Literal::bytes, &Literal::bytes)) return 0.0;

  std::vector<Expectation> bounds = roundingBounds(function, inputs);
  for (size_t i = 0; i < bounds.size(); ++i) {
    if (auto mismatch = testing::findMismatch(bounds[i], outputs[i].bytes, context)) {
      return Status(StatusCode::Internal,
                    llvm::formatv("result {0} differs from the interpreter's by more than rounding "
                                  "explains: {1}\nThis is a bug in Meshwright. Please report it "
                                  "with the program and its inputs.",
                                  i, *mismatch));
    }
  }

  return checkClose(function, *interpreted, outputs);
}

}  // namespace meshwright
