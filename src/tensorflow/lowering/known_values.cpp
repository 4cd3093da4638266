#include "tensorflow/lowering/known_values.h"

#include "interpreter/interpreter.h"

namespace meshwright::tf {
namespace {

/// Far above what shapes and lists of indices take.
constexpr int64_t kMostElements = 1 << 14;

bool isSmall(Value value) { return isTensor(value.getType()) && countOf(value) <= kMostElements; }

/// Whether evaluating `op` takes time in proportion to a small tensor.
bool isCheap(Operation* op) {
  return op &&
         !isa<WhileOp, CaseOp, DotOp, ConvolutionOp, ReduceWindowOp, SelectAndScatterOp>(op) &&
         llvm::all_of(op->getResults(), isSmall);
}

}  // namespace

void KnownValues::evaluate(Operation* op) {
  if (auto constant = dyn_cast<ConstantOp>(op)) {
    elements_[constant] = constant.getElements();
    return;
  }
  for (Value result : op->getResults()) elements_[result] = nullptr;
  if (failed(op->getName().verifyInvariants(op))) return;
  std::vector<Literal> operands;
  for (Value operand : op->getOperands()) {
    operands.push_back({toShape(operand.getType()), toBytes(elements_.lookup(operand))});
  }
  const Result<std::vector<Literal>> results = interpretOp(op, operands);
  if (!results.ok()) return;
  for (auto [result, literal] : llvm::zip(op->getResults(), *results)) {
    elements_[result] = fromBytes(typeOf(result), literal.bytes);
  }
}

mlir::DenseElementsAttr KnownValues::elementsOf(Value value) {
  // Each pending value, with how many of its operands are known.
  SmallVector<std::pair<Value, unsigned>> path = {{value, 0}};
  while (!path.empty()) {
    auto& [current, ready] = path.back();
    Operation* op = current.getDefiningOp();
    if (!elements_.contains(current) && isCheap(op)) {
      if (ready < op->getNumOperands()) {
        const Value operand = op->getOperand(ready++);
        path.emplace_back(operand, 0);
        continue;
      }
      evaluate(op);
    }
    if (!elements_.lookup(current)) {
      for (auto [dependent, unused] : path) elements_[dependent] = nullptr;
      return nullptr;
    }
    path.pop_back();
  }
  return elements_.lookup(value);
}

std::optional<Dimensions> KnownValues::integersOf(Value value) {
  if (!elementOf(value).isInteger()) return std::nullopt;
  if (countOf(value) == 0) return Dimensions();
  const mlir::DenseElementsAttr elements = elementsOf(value);
  if (!elements) return std::nullopt;
  const bool hasSign = isSigned(elementOf(value));
  Dimensions numbers;
  for (const llvm::APInt& number : elements.getValues<llvm::APInt>()) {
    numbers.push_back(hasSign ? number.getSExtValue() : number.getLimitedValue(INT64_MAX));
  }
  return numbers;
}

}  // namespace meshwright::tf
