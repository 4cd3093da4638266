// Builds the program of one device beside the global one, op by op.
//
// Each op takes its cheapest division, given every form in which its operands already exist, and
// its results are then moved to their settled layouts. A move that nobody uses dies.
#include <llvm/Support/SaveAndRestore.h>

#include "shard/cost.h"
#include "shard/families.h"
#include "shard/layout_graph.h"
#include "shard/passes.h"
#include "shard/reasons.h"
#include "shard/relayout.h"
#include "simplify/passes.h"

namespace meshwright {
namespace shard {
namespace {

const Layout& layoutIn(mlir::Attribute attribute) { return cast<LayoutAttr>(attribute).getValue(); }

const Layout& layoutOfResult(Operation* op, size_t result) {
  return layoutIn(cast<mlir::ArrayAttr>(op->getDiscardableAttr(kLayoutsAttribute))[result]);
}

/// One form in which the devices have a value.
struct Version {
  Value local;
  Holding holding;
};

/// Those of a transfer between meshes. Each receiver's window is its shard.
struct Ends {
  Ends(Operation* op, ArrayRef<int64_t> shape)
      : sent(layoutIn(op->getAttrOfType<mlir::ArrayAttr>(kEndsAttribute)[0])),
        received(layoutIn(op->getAttrOfType<mlir::ArrayAttr>(kEndsAttribute)[1])) {
    const Want want = Want::of(received, shape);
    Route between;
    for (int64_t d = 0; d < std::ssize(shape); ++d) {
      if (!sent[d].empty() || !received[d].empty())
        between.dimensions.push_back({d, shape[d], sent[d], want.windows[d]});
    }
    route = RouteAttr::get(op->getContext(), between);
  }

  const Layout &sent, &received;
  RouteAttr route;
};

class Partitioner {
 public:
  explicit Partitioner(FuncOp function)
      : function_(function),
        builder_(function.getContext()),
        reasons_(meshOf(function).getValue()),
        scope_{deviceCountOf(function)} {}

  void run() {
    mlir::Block& global = function_.front();
    mlir::Block* local = builder_.createBlock(&function_.getBody(), function_.getBody().end());
    for (mlir::BlockArgument argument : global.getArguments()) {
      addArgument(*local, argument,
                  layoutIn(function_.getArgAttr(argument.getArgNumber(), kLayoutAttribute)));
    }
    addBlock(global);
    Values results;
    for (auto [number, result] : llvm::enumerate(global.getTerminator()->getOperands())) {
      const Layout& layout = layoutIn(function_.getResultAttr(number, kLayoutAttribute));
      results.push_back(request(result, layout, result.getLoc(), "result " + llvm::Twine(number)));
    }
    mlir::func::ReturnOp::create(builder_, global.getTerminator()->getLoc(), results);

    function_->setAttr(kGlobalTypeAttribute, mlir::TypeAttr::get(function_.getFunctionType()));
    function_.setType(
        builder_.getFunctionType(local->getArgumentTypes(), ValueRange(results).getTypes()));
    global.erase();
  }

 private:
  using Explain = llvm::function_ref<mlir::Location(const Holding& from)>;

  void define(Value global, Value local, const Layout& layout) {
    versions_[global] = {{local, Holding::of(layout, shapeOf(global))}};
  }

  static RankedTensorType localType(Value global, const Layout& layout) {
    return typeOf(global).clone(layout.shardDimensions(shapeOf(global)));
  }

  void addArgument(mlir::Block& block, Value global, const Layout& layout) {
    define(global, block.addArgument(localType(global, layout), global.getLoc()), layout);
  }

  /// The version in scope that is cheapest to move to `want`, with that cost.
  std::pair<const Version*, double> nearest(Value global, const Want& want) const {
    std::pair<const Version*, double> best = {nullptr, 0};
    mlir::Region* here = builder_.getInsertionBlock()->getParent();
    for (const Version& version : versions_.at(global)) {
      if (!Value(version.local).getParentRegion()->isAncestor(here)) continue;
      double cost = costOfMove(version.holding, want, typeOf(global));
      if (!best.first || cost < best.second) best = {&version, cost};
    }
    return best;
  }

  Value obtain(Value global, const Want& want, mlir::Location place, Explain explain) {
    auto [version, cost] = nearest(global, want);
    const Holding& from = version->holding;
    auto whyCombine = [&] { return reasons_.forUnreduced(place, from); };
    auto whyMove = [&] { return explain(from); };
    TensorBuilder build(builder_, place);
    Value local =
        relayout(build, version->local, {from, want, shapeOf(global), whyCombine, whyMove}, scope_);
    if (cost > 0 && want.isTiling(shapeOf(global)))
      versions_[global].push_back({local, {want.layout(), want.lengths()}});
    return local;
  }

  Value request(Value global, const Layout& layout, mlir::Location place,
                const llvm::Twine& asker) {
    Want want = Want::of(layout, shapeOf(global));
    return obtain(global, want, place, [&](const Holding& from) {
      return reasons_.forRequest(place, asker, from, want);
    });
  }

  void addBlock(mlir::Block& block) {
    for (Operation& op : block.without_terminator()) {
      llvm::TypeSwitch<Operation*>(&op)
          .Case<ConstrainOp, WhileOp, CaseOp, ManualOp>([&](auto typed) { add(typed); })
          .Case<SendOp, ReceiveOp>(
              [&](auto typed) { op.hasAttr(kEndsAttribute) ? add(typed) : addDivided(&op); })
          .Case(
              [&](ExternalCallOp call) { inspectsLayout(call) ? inspect(call) : addDivided(call); })
          .Default([&](Operation* other) { addDivided(other); });
    }
  }

  void addDivided(Operation* op) {
    Rule rule = ruleOf(op);
    SmallVector<const Layout*, 3> layouts;
    for (Value operand : op->getOperands())
      layouts.push_back(&versions_.at(operand).front().holding.layout);
    for (size_t result = 0; result < op->getNumResults(); ++result)
      layouts.push_back(&layoutOfResult(op, result));
    Division division = cheapestDivision(rule, layouts, [&](size_t operand, const Want& want) {
                          return nearest(op->getOperand(operand), want).second;
                        }).division;

    Values operands;
    for (size_t operand = 0; operand < op->getNumOperands(); ++operand) {
      auto explain = [&](const Holding& from) {
        return reasons_.forOperand(rule, division, operand, from);
      };
      operands.push_back(
          obtain(op->getOperand(operand), division.operands[operand], op->getLoc(), explain));
    }
    TensorBuilder build(builder_, op->getLoc());
    Values made = buildOwnPart({build, rule, division, std::move(operands)});
    for (mlir::OpResult result : op->getResults()) {
      unsigned number = result.getResultNumber();
      settle(result, {made[number], division.results[number]},
             [&] { return reasons_.forPartialResult(op, division); });
    }
  }

  Values buildOwnPart(LocalOp local) const {
    auto call = dyn_cast<ExternalCallOp>(local.rule.op);
    if (call && call.getDevice() && scope_.devices > 1 && scope_.manual.empty())
      return buildCallOnOneDevice(call, local, scope_.devices);
    return buildLocalOp(local.build, local.rule, local.division, std::move(local.operands));
  }

  /// Moves a result from the form in which it was made to its layout.
  void settle(mlir::OpResult result, Version made,
              llvm::function_ref<mlir::Location()> whyCombine) {
    Operation* op = result.getOwner();
    const Layout& layout = layoutOfResult(op, result.getResultNumber());
    Want want = Want::of(layout, shapeOf(result));
    auto whyMove = [&] { return reasons_.forResult(result, made.holding, want); };
    TensorBuilder build(builder_, op->getLoc());
    Value local = relayout(build, made.local,
                           {made.holding, want, shapeOf(result), whyCombine, whyMove}, scope_);
    define(result, restoreElements(build, local, elementOf(result)), layout);
    if (local != made.local && made.holding.layout.unreduced.empty())
      versions_[result].push_back(std::move(made));
  }

  void inspect(ExternalCallOp op) {
    TensorBuilder build(builder_, op.getLoc());
    buildInspection(build, op, versions_.at(op.getOperand(0)).front().holding.layout,
                    scope_.devices);
  }

  void add(ConstrainOp op) {
    const Layout& layout = layoutOfResult(op, 0);
    define(op, request(op.getInput(), layout, op.getLoc(), "a sharding constraint"), layout);
  }

  void add(SendOp op) {
    const Ends ends(op, shapeOf(op.getInput()));
    SendOp::create(builder_, op.getLoc(),
                   request(op.getInput(), ends.sent, op.getLoc(), "a transfer"), op.getChannel(),
                   op.getSenders(), op.getReceivers(), ends.route);
  }

  void add(ReceiveOp op) {
    const Ends ends(op, shapeOf(op));
    Value local = ReceiveOp::create(builder_, op.getLoc(), localType(op, ends.received),
                                    op.getChannel(), op.getSenders(), op.getReceivers(), ends.route,
                                    ends.sent.shardDimensions(shapeOf(op)));
    settle(op->getResult(0), {local, Holding::of(ends.received, shapeOf(op))},
           [&] { return op.getLoc(); });
  }

  /// A scalar that decides where control goes, which all devices must agree on.
  Value decision(Value global) {
    return request(global, Layout::whole(0), global.getLoc(), "control flow");
  }

  /// Yields what `region` does, in the layouts of its op's results.
  void yieldResults(mlir::Region& region, StringRef asker) {
    Operation* op = region.getParentOp();
    Values yielded;
    for (auto [number, value] : llvm::enumerate(yieldedBy(region)))
      yielded.push_back(request(value, layoutOfResult(op, number), op->getLoc(), asker));
    YieldOp::create(builder_, op->getLoc(), yielded);
  }

  void defineResults(Operation* global, Operation* local) {
    for (auto [number, result] : llvm::enumerate(global->getResults()))
      define(result, local->getResult(number), layoutOfResult(global, number));
    builder_.setInsertionPointAfter(local);
  }

  void add(WhileOp op) {
    Values inits;
    for (auto [number, init] : llvm::enumerate(op.getInits()))
      inits.push_back(request(init, layoutOfResult(op, number), op.getLoc(), "a loop"));
    auto loop = WhileOp::create(builder_, op.getLoc(), ValueRange(inits).getTypes(), inits);
    auto enter = [&](mlir::Region& global, mlir::Region& local) {
      mlir::Block* block = builder_.createBlock(&local);
      for (auto [number, argument] : llvm::enumerate(global.getArguments()))
        addArgument(*block, argument, layoutOfResult(op, number));
      addBlock(global.front());
    };
    enter(op.getCondition(), loop.getCondition());
    YieldOp::create(builder_, op.getLoc(), decision(yieldedBy(op.getCondition())[0]));
    enter(op.getBody(), loop.getBody());
    yieldResults(op.getBody(), "the next trip of a loop");
    defineResults(op, loop);
  }

  void add(CaseOp op) {
    SmallVector<Type> types;
    for (auto [number, result] : llvm::enumerate(op.getResults()))
      types.push_back(localType(result, layoutOfResult(op, number)));
    auto choice =
        CaseOp::create(builder_, op.getLoc(), types, decision(op.getIndex()), op.getNumRegions());
    for (auto [global, local] : llvm::zip(op.getBranches(), choice.getBranches())) {
      builder_.createBlock(&local);
      addBlock(global.front());
      yieldResults(global, "the end of a branch");
    }
    defineResults(op, choice);
  }

  void add(ManualOp op) {
    const Axes& own = op.getGroups().getValue().axes;
    mlir::Region& body = op.getBody();
    Axes manual = asSet(joined(scope_.manual, without(own, scope_.manual)));
    for (auto [input, argument, attribute] :
         llvm::zip(op.getInputs(), body.getArguments(), op.getInputLayouts())) {
      Value block = request(input, layoutIn(attribute), op.getLoc(), "a manual region");
      define(argument, block, separateManual(layoutIn(attribute), own).second);
    }
    Values yielded;
    {
      llvm::SaveAndRestore scope(scope_.manual, manual);
      addBlock(body.front());
      for (auto [value, attribute] : llvm::zip(yieldedBy(body), op.getResultLayouts())) {
        yielded.push_back(request(value, separateManual(layoutIn(attribute), own).second,
                                  op.getLoc(), "the end of a manual region"));
      }
    }
    for (auto [result, local, attribute] :
         llvm::zip(op.getResults(), yielded, op.getResultLayouts())) {
      Holding holding = Holding::of(layoutIn(attribute), shapeOf(result));
      settle(result, {local, holding}, [&] { return reasons_.forUnreduced(op.getLoc(), holding); });
    }
  }

  FuncOp function_;
  mlir::OpBuilder builder_;
  Reasons reasons_;
  Scope scope_;
  /// The first version of each is in its settled layout.
  llvm::DenseMap<Value, SmallVector<Version, 1>> versions_;
};

}  // namespace
}  // namespace shard

LogicalResult partition(FuncOp function, PassContext& context) {
  if (!needsPartitioning(function)) return success();
  shard::Partitioner(function).run();
  return simplify(function, context);
}

}  // namespace meshwright
