#include "weights/fixed_values.h"

#include "interpreter/interpreter.h"
#include "weights/numbers.h"

namespace meshwright {

FixedValues::FixedValues(FuncOp function) {
  function.walk([&](Operation* op) {
    if (op->getNumResults() == 0 || isa<WhileOp, CaseOp>(op) ||
        !llvm::all_of(op->getOperands(), [&](Value operand) { return contains(operand); })) {
      return;
    }
    Facts facts{.position = facts_.size()};
    if (auto constant = dyn_cast<ConstantOp>(op);
        constant && isFloat(elementOf(constant)) && !constant.getElements().isSplat()) {
      facts.largest = constant;
      facts.storedFloats = countOf(constant);
    }
    for (Value operand : op->getOperands()) {
      const Facts source = facts_.lookup(operand.getDefiningOp());
      if (source.storedFloats > facts.storedFloats) facts.largest = source.largest;
      facts.storedFloats = isa<ConcatenateOp>(op)
                               ? facts.storedFloats + source.storedFloats
                               : std::max(facts.storedFloats, source.storedFloats);
    }
    facts_[op] = facts;
  });
}

ConstantOp FixedValues::storageOf(Value value) const {
  const Facts facts = facts_.lookup(value.getDefiningOp());
  return facts.storedFloats >= countOf(value) ? facts.largest : nullptr;
}

Result<std::vector<double>> FixedValues::evaluate(Value value) const {
  llvm::SetVector<Operation*> needed;
  needed.insert(value.getDefiningOp());
  for (size_t next = 0; next < needed.size(); ++next) {
    for (Value operand : needed[next]->getOperands()) needed.insert(operand.getDefiningOp());
  }
  auto ordered = needed.takeVector();
  std::ranges::sort(ordered, {}, [&](Operation* op) { return facts_.lookup(op).position; });

  llvm::DenseMap<Value, Literal> literals;
  for (Operation* op : ordered) {
    if (auto constant = dyn_cast<ConstantOp>(op)) {
      literals[constant] = {toShape(constant.getType()), toBytes(constant.getElements())};
      continue;
    }
    Result<std::vector<Literal>> results = interpretOp(
        op, llvm::map_to_vector(op->getOperands(), [&](Value each) { return literals[each]; }));
    if (!results.ok()) return results.status();
    for (auto [result, literal] : llvm::zip(op->getResults(), *results))
      literals[result] = std::move(literal);
  }
  return toNumbers(elementOf(value), literals[value].bytes);
}

}  // namespace meshwright
