#include "tensorflow/clustering/formulas.h"

namespace meshwright::tf {

Formula Formulas::symbol() { return decide(++symbols_, kFalse, kTrue); }

std::vector<Formula> Formulas::alternatives(int count) {
  std::vector<Formula> formulas;
  Formula noneYet = kTrue;
  while (std::ssize(formulas) + 1 < count) {
    formulas.push_back(decide(++symbols_, kFalse, noneYet));
    noneYet = decide(symbols_, noneYet, kFalse);
  }
  formulas.push_back(noneYet);
  return formulas;
}

Formula Formulas::decide(int symbol, Formula ifFalse, Formula ifTrue) {
  if (ifFalse == ifTrue) return ifTrue;
  const auto [entry, isNew] = interned_.try_emplace({symbol, ifFalse, ifTrue}, decisions_.size());
  if (isNew) decisions_.push_back({symbol, ifFalse, ifTrue});
  return entry->second;
}

Formula Formulas::combine(Formula dominant, Formula a, Formula b) {
  // This also bounds the depth of the recursion.
  int steps = 256;
  if (const std::optional<Formula> exact = combineWithin(steps, dominant, a, b)) return *exact;
  return combined_[{dominant, std::min(a, b), std::max(a, b)}] = symbol();
}

std::optional<Formula> Formulas::combineWithin(int& steps, Formula dominant, Formula a, Formula b) {
  if (a > b) std::swap(a, b);
  if (a == dominant || b == dominant) return dominant;
  if (a == b || a <= kTrue) return b;
  const Triple key = {dominant, a, b};
  if (const auto known = combined_.find(key); known != combined_.end()) return known->second;
  if (--steps < 0) return std::nullopt;

  const int top = std::max(decisions_[a].symbol, decisions_[b].symbol);
  const auto split = [&](Formula formula) {
    return decisions_[formula].symbol == top ? decisions_[formula]
                                             : Decision{top, formula, formula};
  };
  const Decision left = split(a), right = split(b);
  const auto ifFalse = combineWithin(steps, dominant, left.ifFalse, right.ifFalse);
  const auto ifTrue = combineWithin(steps, dominant, left.ifTrue, right.ifTrue);
  if (!ifFalse || !ifTrue) return std::nullopt;
  return combined_[key] = decide(top, *ifFalse, *ifTrue);
}

}  // namespace meshwright::tf
