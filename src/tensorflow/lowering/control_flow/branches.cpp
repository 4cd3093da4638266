// Calls are inlined, and so is a branch that is known to be taken. Any other If or Case becomes
// `mw.case`, whose branches must agree on shapes, though not on the sizes of lists.
#include <deque>

#include "tensorflow/lowering/control_flow/list.h"
#include "tensorflow/lowering/control_flow/regions.h"
#include "tensorflow/lowering/rules.h"
#include "tensorflow/passes/calls.h"

namespace meshwright::tf {
namespace {

std::vector<std::string> calleesOf(NodeLowering& op) {
  return callSiteOf(op.node(), op.function().library())->callees;
}

Values lowerCall(NodeLowering& op) { return op.inlineCall(calleesOf(op)[0], op.inputs()); }

struct DraftBranch {
  explicit DraftBranch(NodeLowering& op) : draft(op, {}) {}

  DraftRegion draft;
  /// With the fault last, if faults are detected.
  Values results;
};

/// Gives the list at `place` one form in all branches.
ListFacts unifyLists(NodeLowering& op, std::deque<DraftBranch>& branches, size_t place) {
  std::optional<ListForm> form;
  for (auto& [draft, results] : branches) {
    ListForm own{typeOf(results[place]), listOf(op, results[place], results[place + 1]).facts};
    own.facts.common = outside(draft.region(), own.facts.common);
    form = form ? join(op, *form, own) : own;
  }
  for (DraftBranch& branch : branches) {
    Value& buffer = branch.results[place];
    buffer = branch.draft.append([&] { return resized(op, buffer, form->buffer); });
  }
  return form->facts;
}

/// The types of the buffers at `place`, if they are optionals that do not agree on one.
SmallVector<RankedTensorType> bundledTypes(const std::deque<DraftBranch>& branches, size_t place) {
  SmallVector<RankedTensorType> types;
  for (const DraftBranch& branch : branches) {
    for (const Value buffer : buffersIn(branch.results[place])) {
      if (shapeOf(buffer)[0] != 1) return {};
      if (!llvm::is_contained(types, typeOf(buffer))) types.push_back(typeOf(buffer));
    }
  }
  if (types.size() < 2) types.clear();
  return types;
}

/// Moves the buffers at `place` to further results, one of each type.
void spreadBundle(NodeLowering& op, DraftBranch& branch, size_t place,
                  ArrayRef<RankedTensorType> types) {
  const Values own = buffersIn(std::exchange(branch.results[place], lengthConstant(op, 0)));
  for (const RankedTensorType type : types) {
    const auto found = llvm::find_if(own, [&](Value buffer) { return buffer.getType() == type; });
    branch.results.push_back(found != own.end() ? *found : op.splat(type, 0));
  }
}

/// The value outside that the result has whichever branch is taken, or null.
Value agreedResult(NodeLowering& op, std::deque<DraftBranch>& branches, size_t place) {
  Value first = branches[0].results[place];
  for (const DraftBranch& branch : branches) {
    if (!areEqual(op, first, branch.results[place])) return {};
  }
  if (first.getParentRegion() != &branches[0].draft.region()) return first;
  const mlir::DenseElementsAttr elements = op.function().known().elementsOf(first);
  return elements ? op.constant(elements) : Value();
}

Values lowerChoice(NodeLowering& op, Value index, ArrayRef<std::string> callees) {
  const ArrayRef<Value> arguments = op.inputs().drop_front();
  if (const std::optional<Dimensions> known = op.tryIntegers(index)) {
    return op.inlineCall(callees[std::min<size_t>(known->front(), callees.size() - 1)], arguments);
  }

  Value& fault = op.function().fault;
  const Value faultBefore = fault;
  std::deque<DraftBranch> branches;
  for (const std::string& callee : callees) {
    DraftBranch& branch = branches.emplace_back(op);
    branch.results = branch.draft.append([&] { return op.inlineCall(callee, arguments); });
    if (fault) branch.results.push_back(std::exchange(fault, faultBefore));
    if (!op.require(branch.results.size() == branches[0].results.size(), "branches that agree")) {
      return {};
    }
  }

  const size_t count = branches[0].results.size();
  SmallVector<std::pair<size_t, ListFacts>> lists;
  SmallVector<std::pair<size_t, size_t>> bundleSizes;
  for (const size_t place : buffersAmong(op, "Tout", count)) {
    const SmallVector<RankedTensorType> types = bundledTypes(branches, place);
    if (!types.empty()) {
      for (DraftBranch& branch : branches) spreadBundle(op, branch, place, types);
      bundleSizes.emplace_back(place, types.size());
    }
    lists.emplace_back(place, unifyLists(op, branches, place));
    if (!types.empty()) lists.back().second.common = {.isVaried = true};
  }
  Values results;
  for (size_t place = 0; place < branches[0].results.size(); ++place) {
    results.push_back(agreedResult(op, branches, place));
    for (const DraftBranch& branch : branches) {
      if (branch.results[place].getType() == branches[0].results[place].getType()) continue;
      return op.unsupported("its branches give result " + llvm::Twine(place) + " different shapes");
    }
  }
  if (!op.ok()) return {};

  auto choice =
      op.create<CaseOp>(ValueRange(branches[0].results).getTypes(), index, callees.size());
  for (auto [branch, region] : llvm::zip(branches, choice.getBranches())) {
    branch.draft.moveTo(region, branch.results);
  }
  for (auto [result, chosen] : llvm::zip(results, choice.getResults())) {
    if (!result) result = chosen;
  }
  for (const auto& [place, facts] : lists) {
    results[place + 1] = valuesOf(op, {results[place], results[place + 1], facts})[1];
  }
  for (const auto& [place, size] : llvm::reverse(bundleSizes)) {
    results[place] = bundleOf(op, ArrayRef(results).take_back(size));
    results.pop_back_n(size);
  }
  if (fault) fault = results.pop_back_val();
  return results;
}

Values lowerIf(NodeLowering& op) {
  const std::vector<std::string> callees = calleesOf(op);
  return lowerChoice(op, op.convert(truthOf(op, op.input()), op.ops().getI32Type()),
                     {callees[1], callees[0]});
}

Values lowerCase(NodeLowering& op) {
  const std::vector<std::string> callees = calleesOf(op);
  op.require(!callees.empty(), "a branch");
  if (!op.require(rankOf(op.input()) == 0, "a scalar as its index")) return {};
  return lowerChoice(op, op.convert(op.input(), op.ops().getI32Type()), callees);
}

constexpr Rule kRules[] = {
    {"Case", lowerCase, "it*"},           {"If", lowerIf, "tt*"},
    {"PartitionedCall", lowerCall, "t*"}, {"StatefulPartitionedCall", lowerCall, "t*"},
    {"StatelessCase", lowerCase, "it*"},  {"StatelessIf", lowerIf, "tt*"},
    {"StatelessWhile", lowerWhile, "t*"}, {"While", lowerWhile, "t*"},
};

}  // namespace

ArrayRef<Rule> controlFlowRules() { return kRules; }

}  // namespace meshwright::tf
