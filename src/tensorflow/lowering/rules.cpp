#include "tensorflow/lowering/rules.h"

#include <llvm/ADT/StringMap.h>

#include "tensorflow/lowering/support.h"

namespace meshwright::tf {
namespace {

const llvm::StringMap<const Rule*>& table() {
  static const llvm::StringMap<const Rule*> kTable = [] {
    llvm::StringMap<const Rule*> rules;
    for (ArrayRef<Rule> family :
         {activationRules(),  batchNormRules(), binaryRules(),      contractionRules(),
          convolutionRules(), fusedRules(),     gatherRules(),      matrixRules(),
          movementRules(),    optimizerRules(), paddingRules(),     poolingRules(),
          randomRules(),      reductionRules(), resizeRules(),      scatterRules(),
          shapeRules(),       sliceRules(),     softmaxRules(),     spectralRules(),
          structureRules(),   unaryRules(),     controlFlowRules(), listRules()}) {
      for (const Rule& rule : family) rules[rule.op] = &rule;
    }
    return rules;
  }();
  return kTable;
}

Types kindOf(ElementType element) {
  using enum ElementType;
  if (element == Bool) return kBooleans;
  if (element == C64 || element == C128) return kComplex;
  return element <= U64 ? kIntegers : kFloats;
}

}  // namespace

std::optional<std::string> Rule::lettersFor(size_t count) const {
  const size_t stars = llvm::count(inputs, '*'), fixed = inputs.size() - 2 * stars;
  if (stars == 0 ? count != fixed : count < fixed || (count - fixed) % stars != 0) {
    return std::nullopt;
  }
  std::string letters;
  for (auto [at, letter] : llvm::enumerate(inputs)) {
    if (letter != '*') {
      letters += letter;
      continue;
    }
    letters.pop_back();
    letters.append((count - fixed) / stars, inputs[at - 1]);
  }
  return letters;
}

bool Rule::takes(ElementType element) const { return (types & kindOf(element)) != 0; }

const Rule* findRule(std::string_view op) { return table().lookup(op); }

std::vector<std::string_view> loweredOps() {
  std::vector<std::string_view> ops;
  for (const auto& entry : table()) ops.push_back(entry.second->op);
  llvm::sort(ops);
  return ops;
}

}  // namespace meshwright::tf
