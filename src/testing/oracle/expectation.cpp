#include "testing/oracle/expectation.h"

#include <llvm/Support/Format.h>
#include <llvm/Support/FormatVariadic.h>

#include "interpreter/machine.h"
#include "ir/device_ops.h"
#include "testing/oracle/errors.h"

namespace meshwright::testing {
namespace {

using Estimates = std::vector<Estimate>;

/// Shrinking can break a loop's counter.
constexpr int64_t kMaxIterations = 2000;

/// Restores the rules that `errors.h` states.
Estimate settle(Array value, Errors errors) {
  Estimate estimate{std::move(value), std::move(errors)};
  bool isIntegral = estimate.value.format().isIntegral();
  bool exact = true;
  for (auto [i, error] : llvm::enumerate(estimate.errors)) {
    if (error == 0) continue;
    exact = false;
    if (isIntegral || std::isnan(error) || !isFinite(estimate.numberAt(static_cast<int64_t>(i)))) {
      error = kUnknown;
    }
  }
  if (exact) estimate.errors.clear();
  return estimate;
}

Estimates unknownResults(Operation* op) {
  Estimates results;
  for (Value result : op->getResults()) {
    results.push_back({Array(result.getType()), Errors(countOf(result), kUnknown)});
  }
  return results;
}

class Estimator {
 public:
  bool exhausted() const { return iterations_ > kMaxIterations; }

  Estimates run(mlir::Region& region, const Estimates& arguments) {
    for (auto [argument, estimate] : llvm::zip(region.getArguments(), arguments)) {
      known_.insert_or_assign(argument, estimate);
    }
    for (Operation& op : region.front().without_terminator()) {
      Estimates results = run(&op, operandsOf(&op));
      for (auto [result, estimate] : llvm::zip(op.getResults(), results)) {
        known_.insert_or_assign(result, std::move(estimate));
      }
    }
    return operandsOf(region.front().getTerminator());
  }

 private:
  Estimates operandsOf(Operation* op) {
    Estimates operands;
    for (Value operand : op->getOperands()) operands.push_back(known_.at(operand));
    return operands;
  }

  Estimates run(Operation* op, Estimates in) {
    if (isa<BarrierOp, ConstrainOp, PlaceOp>(op)) return in;
    if (isa<FusionOp, TiledOp>(op)) return run(op->getRegion(0), in);
    if (auto choice = dyn_cast<CaseOp>(op)) {
      if (!in[0].errors.empty()) return unknownResults(op);
      uint64_t last = choice.getBranches().size() - 1;
      return run(choice.getBranches()[std::min(in[0].value.get(0).bits, last)], {});
    }
    if (auto loop = dyn_cast<WhileOp>(op)) return runLoop(loop, std::move(in));

    interpreter::Arrays values;
    for (const Estimate& operand : in) values.push_back(operand.value);
    Estimates results;
    auto pointwise = dyn_cast<PointwiseOp>(op);
    for (const Array& result : interpreter::evaluateOp(op, values)) {
      results.push_back(settle(result, pointwise ? pointwiseErrors(pointwise, in, result)
                                                 : tensorErrors(op, in, result)));
    }
    return results;
  }

  Estimates runLoop(WhileOp loop, Estimates carried) {
    for (; !exhausted(); ++iterations_) {
      Estimate proceeds = run(loop.getCondition(), carried)[0];
      if (!proceeds.errors.empty()) return unknownResults(loop);
      if (!proceeds.value.get(0).bits) break;
      carried = run(loop.getBody(), carried);
    }
    return carried;
  }

  llvm::DenseMap<Value, Estimate> known_;
  int64_t iterations_ = 0;
};

bool matches(const Format& format, Element wanted, Element actual, double error) {
  if (error == kUnknown) return true;
  if (wanted.bits == actual.bits && wanted.imaginary == actual.imaginary) return true;
  if (format.isIntegral()) return false;
  WideComplex a = format.toComplex(wanted), b = format.toComplex(actual);
  if (error > 0) return std::abs(a - b) <= error;
  return (wanted.bits == actual.bits || (std::isnan(a.real()) && std::isnan(b.real()))) &&
         (wanted.imaginary == actual.imaginary || (std::isnan(a.imag()) && std::isnan(b.imag())));
}

std::string describe(const Format& format, Element element) {
  if (format.kind() == Format::Kind::Signed) {
    return std::to_string(static_cast<int64_t>(format.toInteger(element)));
  }
  if (format.isIntegral()) return std::to_string(element.bits);
  std::complex<double> number(format.toComplex(element));
  std::string text;
  llvm::raw_string_ostream out(text);
  out << llvm::format("%.17g", number.real());
  if (format.kind() == Format::Kind::Complex) out << llvm::format("%+.17gi", number.imag());
  return text;
}

Status checkOps(FuncOp function) {
  Status status;
  function.walk([&](Operation* op) {
    if (interpreter::isLocal(op) || isa<ConstrainOp>(op)) return;
    status = {StatusCode::Unimplemented,
              "there are no bounds for '" + op->getName().getStringRef().str() + "'"};
  });
  return status;
}

}  // namespace

Result<std::vector<Expectation>> expectResults(FuncOp function, ArrayRef<Literal> arguments) {
  if (Status status = checkOps(function); !status.ok()) return status;
  Estimates inputs;
  for (auto [type, argument] : llvm::zip_equal(function.getArgumentTypes(), arguments)) {
    inputs.push_back({Array(type, argument.bytes)});
  }
  Estimator estimator;
  std::vector<Expectation> expectations;
  for (Estimate& result : estimator.run(function.getBody(), inputs)) {
    expectations.push_back(
        {{toShape(result.value.type()), result.value.bytes()}, std::move(result.errors)});
  }
  if (estimator.exhausted()) return Status(StatusCode::ResourceExhausted, "a loop does not end");
  return expectations;
}

std::optional<std::string> findMismatch(const Expectation& expected, ArrayRef<std::byte> actual,
                                        mlir::MLIRContext& context) {
  const Shape& shape = expected.value.shape;
  auto type = RankedTensorType::get(shape.dimensions, toMlirType(shape.type, &context));
  Array wanted(type, expected.value.bytes), got(type, actual.vec());
  const Format& format = wanted.format();
  std::optional<std::string> first;
  int64_t wrong = 0;
  interpreter::forEachIndex(wanted.shape(), [&](interpreter::Index index, int64_t i) {
    double error = expected.errors.empty() ? 0 : expected.errors[i];
    bool hasStrayBits = format.width() < 8 && std::to_integer<int>(actual[i]) >> format.width();
    if (matches(format, wanted.get(i), got.get(i), error) && !hasStrayBits) return;
    if (wrong++ > 0) return;
    first = llvm::formatv("{0} at [{1}] is {2}{3}, not {4} within {5:e}", shape.toString(),
                          llvm::make_range(index.begin(), index.end()),
                          describe(format, got.get(i)), hasStrayBits ? " with stray high bits" : "",
                          describe(format, wanted.get(i)), error > kSignOfZero ? error : 0);
  });
  if (first) *first += llvm::formatv(" ({0} of {1} are wrong)", wrong, wanted.count());
  return first;
}

}  // namespace meshwright::testing
