// 1. `decideInlining` picks the roots: the values that a loop nest stores.
// 2. Each root, with the ops inlined into it, is a node for the clustering engine, which merges
//    nodes that walk the same elements in step.
// 3. Each cluster is outlined, and yields only what is needed outside it.
#include <llvm/ADT/SetVector.h>

#include "cluster/block_graph.h"
#include "cluster/clustering.h"
#include "fuse/contraction.h"
#include "fuse/fusion_anatomy.h"
#include "fuse/inlining.h"
#include "fuse/passes.h"

namespace meshwright {
namespace {

constexpr size_t kMostOpsPerFusion = 400;
/// More arrays than this outrun the registers and the hardware's prefetchers.
constexpr size_t kMostArraysPerFusion = 24;
/// Merging readers of one input that lie further apart keeps too much alive in between.
constexpr int kSiblingDistance = 16;

bool isBefore(Operation* a, Operation* b) { return a->isBeforeInBlock(b); }

/// Gives loops and branches their own copies of the always-inlined ops that they use.
void sinkInlinedOps(mlir::Block& block) {
  mlir::IRMapping sunk;
  auto builder = mlir::OpBuilder::atBlockBegin(&block);
  std::function<Value(Value)> sink = [&](Value value) {
    Operation* op = value.getDefiningOp();
    if (!op || op->getBlock() == &block || !isAlwaysInlined(op)) return value;
    if (!sunk.contains(value)) {
      for (Value operand : op->getOperands()) sink(operand);
      builder.clone(*op, sunk);
    }
    return sunk.lookup(value);
  };
  for (Operation& op : llvm::make_early_inc_range(block)) {
    if (!isElemental(&op) && !isAnchor(&op)) continue;
    for (mlir::OpOperand& operand : op.getOpOperands().drop_front(updatedOperands(&op).size())) {
      operand.set(sink(operand.get()));
    }
  }
}

/// Gives each op that overwrites a broadcast or the like its own, since a fill beats a copy.
void separateOverwrittenFills(mlir::Block& block) {
  for (Operation& op : block) {
    size_t overwritten = isa<WhileOp>(op) ? op.getNumOperands() : updatedOperands(&op).size();
    for (mlir::OpOperand& operand : op.getOpOperands().take_front(overwritten)) {
      Operation* fill = operand.get().getDefiningOp();
      if (!fill || !isAlwaysInlined(fill) || isa<ReshapeOp>(fill)) continue;
      if (fill->hasOneUse() && fill->getBlock() == &block) continue;
      operand.set(mlir::OpBuilder(&op).clone(*fill)->getResult(0));
    }
  }
}

/// A root, the ops inlined into it, and the stored values that they read.
struct Expression {
  SmallVector<Operation*> ops;
  SmallVector<Value> reads;
  llvm::DenseSet<Value> outOfStep;
};

Expression collectExpression(Operation* root, const Inlining& inlining) {
  llvm::SmallSetVector<Operation*, 16> ops;
  llvm::SmallSetVector<Value, 8> reads;
  ops.insert(root);
  for (size_t next = 0; next < ops.size(); ++next) {
    Operation* op = ops[next];
    for (mlir::OpOperand& operand : op->getOpOperands()) {
      Operation* producer = operand.get().getDefiningOp();
      bool updated = operand.getOperandNumber() < updatedOperands(op).size();
      if (!updated && inlining.inlined.contains(producer)) {
        ops.insert(producer);
      } else {
        reads.insert(operand.get());
      }
    }
  }
  Expression expression{SmallVector<Operation*>(ops.getArrayRef()),
                        SmallVector<Value>(reads.getArrayRef())};
  llvm::sort(expression.ops, isBefore);
  expression.outOfStep = valuesReadOutOfStep(expression.ops);
  return expression;
}

class LoopFusionPolicy : public ClusterPolicy {
 public:
  LoopFusionPolicy(const BlockGraph& graph, ArrayRef<Expression> expressions)
      : nests_(graph.size()) {
    for (auto [node, expression] : llvm::enumerate(expressions)) {
      Operation* op = graph.op(node);
      Nest& nest = nests_[node];
      nest.nodes.insert(node);
      for (Value read : expression.reads) {
        std::optional<int> producer = graph.nodeOf(storageOf(read));
        if (producer && (expression.outOfStep.contains(read) || isAnchor(graph.op(*producer)))) {
          nest.awaited.insert(*producer);
        }
      }
      if (expression.ops.empty() || (isAnchor(op) && !isa<ReduceOp>(op))) continue;
      nest.reduction = isAnchor(op) ? cast<ReduceOp>(op) : nullptr;
      nest.points = countOf(nest.reduction ? op->getOperand(0) : op->getResult(0));
      nest.ops = expression.ops.size();
      nest.arrays.insert_range(op->getResults());
      for (Value read : expression.reads) {
        if (countOf(read) > kTinyElements) nest.arrays.insert(read);
      }
    }
  }

  std::optional<StringRef> objection(int first, int second) override {
    Nest &a = nests_[first], &b = nests_[second];
    if (a.points == 0 || b.points == 0) return "one has a kernel of its own";
    if (awaits(a, b) || awaits(b, a)) return "one needs the other's elements out of step";
    if (a.points != b.points) return "their sizes differ";
    if (a.reduction && b.reduction) {
      if (shapeOf(a.reduction.getOperand(0)) != shapeOf(b.reduction.getOperand(0)) ||
          a.reduction.getDimensions() != b.reduction.getDimensions()) {
        return "they reduce different dimensions";
      }
      if (!combinerOf(a.reduction.getBody()) != !combinerOf(b.reduction.getBody())) {
        return "only one may be reordered";
      }
    } else if (ReduceOp reduction = a.reduction ? a.reduction : b.reduction;
               reduction && !reducesOnlyTrailing(reduction)) {
      return "the reduction would scatter the stores";
    }
    size_t arrays = a.arrays.size() + llvm::count_if(b.arrays, [&](Value array) {
                      return !a.arrays.contains(array);
                    });
    if (a.ops + b.ops > kMostOpsPerFusion || arrays > kMostArraysPerFusion) return "too large";
    return std::nullopt;
  }

  void merged(int survivor, int absorbed) override {
    Nest &into = nests_[survivor], from = std::move(nests_[absorbed]);
    if (!into.reduction) into.reduction = from.reduction;
    into.ops += from.ops;
    into.nodes.insert_range(from.nodes);
    into.awaited.insert_range(from.awaited);
    into.arrays.insert_range(from.arrays);
  }

 private:
  struct Nest {
    int64_t points = 0;  ///< Zero if it shares its loops with nothing.
    ReduceOp reduction;
    size_t ops = 0;
    llvm::SmallDenseSet<int, 4> nodes;
    llvm::SmallDenseSet<int, 4> awaited;  ///< Nodes that must have ended before it starts.
    llvm::SmallDenseSet<Value, 4> arrays;
  };

  static bool awaits(const Nest& reader, const Nest& writer) {
    return llvm::any_of(reader.awaited, [&](int node) { return writer.nodes.contains(node); });
  }

  std::vector<Nest> nests_;
};

class BlockFusion {
 public:
  BlockFusion(mlir::Block& block, PassContext& context)
      : block_(block),
        context_(context),
        inlining_(decideInlining(block, context.fuel)),
        graph_(survivingOps()) {
    for (int node = 0; node < graph_.size(); ++node) {
      Operation* op = graph_.op(node);
      expressions_.push_back(inlining_.roots.contains(op) ? collectExpression(op, inlining_)
                                                          : Expression{{}, valuesUsedBy(op)});
    }
  }

  void run(const llvm::DenseSet<Operation*>& contractible) {
    for (Operation* op : inlining_.inlined) {
      if (contractible.contains(op)) markContracted(op);
    }
    LoopFusionPolicy policy(graph_, expressions_);
    OrderedDag order = graph_.dependencies([&](int node) { return expressions_[node].reads; });
    readWindowsBeforeUpdates(order);
    Clustering clustering(std::move(order), policy, context_.fuel);
    mergeReaders(clustering);
    rebuild(clustering);
  }

 private:
  /// Roots, and the ops that stay outside fusions.
  std::vector<Operation*> survivingOps() const {
    std::vector<Operation*> ops;
    for (Operation& op : block_.without_terminator()) {
      if (!inlining_.inlined.contains(&op) || inlining_.demanded.contains(&op)) ops.push_back(&op);
    }
    return ops;
  }

  bool isRoot(int node) const { return !expressions_[node].ops.empty(); }

  /// Keeps a read of a small part of a table from merging with what must follow the table's update,
  /// which would cost a copy of the whole.
  void readWindowsBeforeUpdates(OrderedDag& order) const {
    llvm::DenseMap<Value, int> updaters;
    for (int node = 0; node < graph_.size(); ++node) {
      for (Value table : updatedOperands(graph_.op(node))) updaters[table] = node;
    }
    for (int node = 0; node < graph_.size(); ++node) {
      Operation* op = graph_.op(node);
      if (!readsSmallWindow(op) || countOf(op->getOperand(0)) <= kTinyElements) continue;
      if (auto updater = updaters.find(op->getOperand(0)); updater != updaters.end())
        order.addEdge(node, updater->second);
    }
  }

  /// Offers each root the producers of what it reads, and then the last to read the same.
  void mergeReaders(Clustering& clustering) {
    llvm::DenseMap<Value, int> lastReaders;
    for (int node = 0; node < graph_.size(); ++node) {
      if (!isRoot(node)) continue;
      const Expression& expression = expressions_[node];
      for (Value read : llvm::reverse(expression.reads)) {
        std::optional<int> producer = graph_.nodeOf(read);
        if (producer && isRoot(*producer)) clustering.merge(*producer, node);
      }
      for (Value read : expression.reads) {
        if (expression.outOfStep.contains(read)) continue;
        auto [last, isFirst] = lastReaders.try_emplace(read, node);
        if (!isFirst && node - last->second <= kSiblingDistance)
          clustering.merge(last->second, node);
        last->second = node;
      }
    }
  }

  void rebuild(const Clustering& clustering) {
    llvm::DenseSet<Operation*> escaping = inlining_.demanded;
    for (int node = 0; node < graph_.size(); ++node) {
      for (Value read : expressions_[node].reads) {
        std::optional<int> producer = graph_.nodeOf(read);
        if (producer && clustering.clusterOf(*producer) != clustering.clusterOf(node)) {
          escaping.insert(graph_.op(*producer));
        }
      }
    }

    SmallVector<Operation*> replaced;
    for (Operation& op : block_) {
      bool kept = inlining_.demanded.contains(&op) && !inlining_.roots.contains(&op);
      if (!kept && (isElemental(&op) || isAnchor(&op))) replaced.push_back(&op);
    }
    // Building first keeps the positions by which ops are sorted valid throughout.
    SmallVector<Operation*> order;
    llvm::DenseMap<int, Operation*> fusions;
    for (int cluster : clustering.graph().order()) {
      order.push_back(isRoot(cluster)
                          ? fusions[cluster] = outline(clustering.members(cluster), escaping)
                          : graph_.op(cluster));
    }
    for (Operation* op : order) {
      if (op->getBlock()) op->remove();
      block_.getOperations().insert(block_.getTerminator()->getIterator(), op);
    }
    for (auto [original, result] : replacements_) original.replaceAllUsesWith(result);
    for (Operation* op : llvm::reverse(replaced)) op->erase();

    if (!context_.annotate) return;
    for (const Clustering::Refusal& refusal : clustering.refusals()) {
      fusions[clustering.clusterOf(refusal.second)]->setDiscardableAttr(
          kRefusalAttribute, mlir::StringAttr::get(order[0]->getContext(), refusal.reason));
    }
  }

  /// Builds a fusion that is in no block yet.
  FusionOp outline(ArrayRef<int> members, const llvm::DenseSet<Operation*>& escaping) {
    llvm::SmallSetVector<Operation*, 16> distinct;
    SmallVector<Value> results;
    for (int node : members) {
      distinct.insert_range(expressions_[node].ops);
      Operation* root = graph_.op(node);
      if (escaping.contains(root) || root->use_empty())
        llvm::append_range(results, root->getResults());
    }
    auto ops = distinct.takeVector();
    llvm::sort(ops, isBefore);

    mlir::Location location = graph_.op(members.back())->getLoc();
    mlir::OpBuilder builder(location.getContext());
    auto fusion = FusionOp::create(builder, location, ValueRange(results).getTypes(), ValueRange());
    mlir::Block* body = builder.createBlock(&fusion.getBody());
    llvm::SmallMapVector<Value, Value, 8> arguments;
    auto readFromMemory = [&](Value value) -> Value {
      Value& argument = arguments[storageOf(value)];
      if (!argument) argument = body->addArgument(storageOf(value).getType(), value.getLoc());
      if (argument.getType() == value.getType()) return argument;
      return ReshapeOp::create(builder, value.getLoc(), value.getType(), argument);
    };
    llvm::DenseMap<Value, Value> computed;
    for (Operation* op : ops) {
      Operation* clone = op->clone();
      for (mlir::OpOperand& operand : clone->getOpOperands()) {
        bool updated = operand.getOperandNumber() < updatedOperands(op).size();
        Value inside = updated ? nullptr : computed.lookup(operand.get());
        operand.set(inside ? inside : readFromMemory(operand.get()));
      }
      builder.insert(clone);
      for (auto [from, to] : llvm::zip(op->getResults(), clone->getResults())) computed[from] = to;
    }
    YieldOp::create(builder, location,
                    llvm::map_to_vector(results, [&](Value v) { return computed[v]; }));
    fusion->setOperands(llvm::to_vector(llvm::make_first_range(arguments)));
    llvm::append_range(replacements_, llvm::zip(results, fusion.getResults()));
    return fusion;
  }

  mlir::Block& block_;
  PassContext& context_;
  Inlining inlining_;
  BlockGraph graph_;
  std::vector<Expression> expressions_;
  std::vector<std::tuple<Value, Value>> replacements_;
};

}  // namespace

LogicalResult fuseLoops(FuncOp function, PassContext& context) {
  forEachControlBlock(function, separateOverwrittenFills);
  forEachControlBlock(function, sinkInlinedOps);
  llvm::DenseSet<Operation*> contractible = findContractibleProducts(function);
  forEachControlBlock(function,
                      [&](mlir::Block& block) { BlockFusion(block, context).run(contractible); });
  return success();
}

}  // namespace meshwright
