// Interned Boolean formulas, simplified so far that equal numbers stand for equal functions.
#pragma once

#include <optional>
#include <tuple>
#include <vector>

#include <llvm/ADT/DenseMap.h>

namespace meshwright::tf {

using Formula = int;

/// Formulas are ordered binary decision diagrams with the newest symbol on top, so that entering
/// or leaving a conditional takes constant time at any depth. A result that would take long to
/// work out becomes a symbol of its own: it may then differ from an equivalent formula, but never
/// equals one that is not.
class Formulas {
 public:
  static constexpr Formula kFalse = 0, kTrue = 1;

  /// A new symbol.
  Formula symbol();
  /// `count` new formulas, of which exactly one holds.
  std::vector<Formula> alternatives(int count);

  Formula both(Formula a, Formula b) { return combine(kFalse, a, b); }
  Formula either(Formula a, Formula b) { return combine(kTrue, a, b); }

 private:
  struct Decision {
    int symbol = 0;
    Formula ifFalse = kFalse, ifTrue = kFalse;
  };
  using Triple = std::tuple<int, Formula, Formula>;

  Formula decide(int symbol, Formula ifFalse, Formula ifTrue);
  /// The operation is named by the constant that decides it alone.
  Formula combine(Formula dominant, Formula a, Formula b);
  std::optional<Formula> combineWithin(int& steps, Formula dominant, Formula a, Formula b);

  int symbols_ = 0;
  std::vector<Decision> decisions_ = std::vector<Decision>(2);
  llvm::DenseMap<Triple, Formula> interned_, combined_;
};

}  // namespace meshwright::tf
