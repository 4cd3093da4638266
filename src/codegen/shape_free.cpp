// Data movement commutes with arithmetic, so it is pushed down to the leaves of the expression,
// where it becomes strides. What remains is rebuilt as a fusion of flat tensors of one fixed size.
#include "codegen/shape_free.h"

#include <llvm/ADT/TypeSwitch.h>

#include "fuse/fusion_anatomy.h"
#include "ir/builder.h"

namespace meshwright {
namespace {

using Access = ShapeFreeStep::Access;
using Input = ShapeFreeStep::Input;

/// Gathering costs about a nanosecond for each element, and this many take as long as a call.
constexpr int64_t kMostGatheredPoints = 1 << 14;
/// Each run of elements that is gathered costs about ten more.
constexpr int64_t kMostGatheredRuns = 1 << 10;
/// A row that is reduced on its own costs as much as gathering this many elements.
constexpr int64_t kRowPoints = 128;
constexpr size_t kMostFlatOps = 256;

ShapeFreeStep::Literal literalOf(mlir::DenseElementsAttr scalar) {
  const std::vector<std::byte> bytes = toBytes(scalar);
  return {{reinterpret_cast<const char*>(bytes.data()), bytes.size()}};
}

/// The strides of the same elements in another shape, if there are any.
std::optional<std::vector<int64_t>> restride(ArrayRef<int64_t> strides, ArrayRef<int64_t> from,
                                             ArrayRef<int64_t> to) {
  std::vector<int64_t> result(to.size());
  // A run is some of the old dimensions that are as good as one.
  int64_t next = std::ssize(from), run = 1, stride = 0;
  for (int64_t d = std::ssize(to) - 1; d >= 0; --d) {
    while (run % to[d] != 0) {
      if (from[--next] == 1) continue;
      if (run == 1) stride = strides[next];
      if (strides[next] != stride * run) return std::nullopt;
      run *= from[next];
    }
    result[d] = to[d] == 1 ? 0 : stride;
    stride *= to[d];
    run /= to[d];
  }
  return result;
}

/// Merges the dimensions that every input walks as one.
void mergeDimensions(ShapeFreeStep& step) {
  step.shape.insert(step.shape.begin(), 1);
  for (Input& input : step.inputs) input.strides.insert(input.strides.begin(), 0);
  for (int64_t d = std::ssize(step.shape) - 1; d > 0; --d) {
    const int64_t outer = step.shape[d - 1], inner = step.shape[d];
    auto continues = [&](const Input& input) {
      return input.strides[d - 1] == inner * input.strides[d];
    };
    if (outer > 1 && inner > 1 && !llvm::all_of(step.inputs, continues)) continue;
    step.shape[d - 1] *= inner;
    step.shape.erase(step.shape.begin() + d);
    for (Input& input : step.inputs) input.strides.erase(input.strides.begin() + d - (inner > 1));
  }
}

/// A fusion on flat tensors, which is in no block.
class FlatFusion {
 public:
  explicit FlatFusion(mlir::Location location)
      : builder_(location.getContext()), build_(builder_, location) {}

  static RankedTensorType flat(Type element) {
    return RankedTensorType::get({ShapeFreeStep::kMostElements}, element);
  }

  TensorBuilder& build() {
    builder_.setInsertionPointToEnd(body_.get());
    return build_;
  }
  size_t size() const { return body_->getOperations().size(); }

  Value spread(Value scalar) {
    return build().broadcast(scalar, {ShapeFreeStep::kMostElements}, {});
  }

  Value addInput(Type element, bool isUniform) {
    Type type = isUniform ? RankedTensorType::get({}, element) : flat(element);
    Value argument = body_->addArgument(type, build_.location());
    return isUniform ? spread(argument) : argument;
  }

  /// The function counts in elements.
  FunctionId define(Value result, StageFunctions& functions) {
    // A fusion yields only what it computes.
    if (!result.getDefiningOp()) result = build().create<ReshapeOp>(result.getType(), result);
    build().create<YieldOp>(result);
    builder_.clearInsertionPoint();
    mlir::OwningOpRef<FusionOp> fusion =
        build_.create<FusionOp>(result.getType(), body_->getArguments());
    fusion->getBody().push_back(body_.release());
    const Tiling grains = {ShapeFreeStep::kMostElements, ShapeFreeStep::kGrain};
    const FunctionId function = functions.define(*fusion, grains).function;
    fusion.get()->setOperands({});
    return function;
  }

 private:
  std::unique_ptr<mlir::Block> body_ = std::make_unique<mlir::Block>();
  mlir::OpBuilder builder_;
  TensorBuilder build_;
};

class Flattening {
 public:
  Flattening(FusionOp fusion, const BufferPlan& plan)
      : fusion_(fusion), plan_(plan), flat_(fusion.getLoc()) {}

  std::optional<ShapeFreeStep> run(StageFunctions& functions) {
    Value root = yieldedBy(fusion_.getBody())[0];
    const Type element = elementOf(root);
    auto reduce = root.getDefiningOp<ReduceOp>();
    if (reduce) root = reduce.getInputs()[0];
    order_ = llvm::to_vector<6>(llvm::seq(rankOf(root)));
    isSmall_ = countOf(root) <= kMostGatheredPoints;
    if (reduce && !planReduction(reduce)) return std::nullopt;
    for (int64_t d : order_) step_.shape.push_back(shapeOf(root)[d]);

    Value value = flatten(root, 0);
    if (!value) return std::nullopt;
    mergeDimensions(step_);
    size_t varying = 0;
    const bool mayGather = isSmall_ && countOf(root) / step_.shape.back() <= kMostGatheredRuns;
    for (Input& input : step_.inputs) {
      if (input.access == Access::Uniform) continue;
      const bool isDense = std::holds_alternative<Address>(input.source) &&
                           ArrayRef(input.strides) == ArrayRef(rowMajorStrides(step_.shape));
      if (++varying > ShapeFreeStep::kMostVaryingInputs || (!isDense && !mayGather))
        return std::nullopt;
      if (isDense) input.access = Access::Dense;
    }

    step_.result = plan_.addressOf(fusion_.getResult(0));
    step_.resultElementBytes = bytesOf(element);
    step_.map = flat_.define(value, functions);
    if (reduce) {
      FlatFusion pair(fusion_.getLoc());
      Value totals = pair.addInput(element, false), terms = pair.addInput(element, false);
      Value combined = pair.build().apply(*combinerOf(reduce.getBody()), totals, terms);
      step_.reduction->combine = pair.define(combined, functions);
    }
    return std::move(step_);
  }

 private:
  /// The data movement between a value and the root, as a list that ends at 0.
  struct Link {
    Operation* op;
    size_t next;
  };

  bool planReduction(ReduceOp op) {
    const std::optional<PointwiseKind> combiner = combinerOf(op.getBody());
    const mlir::DenseElementsAttr init = splatOf(op.getInits()[0]);
    const Type element = elementOf(op.getResult(0));
    // Narrow floats accumulate in a wider type.
    if (!isSmall_ || !combiner || !init || (isFloat(element) && bytesOf(element) < 4)) return false;
    const int64_t kept = countOf(op.getResult(0)), length = countOf(op.getInputs()[0]) / kept;
    const bool isLast = length > kept;
    if (std::min(kept, length) * kRowPoints > kMostGatheredPoints) return false;
    std::ranges::sort(order_, {}, [&](int64_t d) {
      return std::pair(llvm::is_contained(op.getDimensions(), d) == isLast, d);
    });
    step_.reduction = {0, length, isLast, literalOf(init),
                       literalOf(identityOf(*combiner, element))};
    return true;
  }

  /// Null if it cannot be done.
  Value flatten(Value value, size_t path) {
    if (Value known = flattened_.lookup({value, path})) return known;
    if (isComplex(elementOf(value)) || flat_.size() + links_.size() > kMostFlatOps) return {};
    Value result = flattenAnew(value, path);
    return flattened_[{value, path}] = result;
  }

  Value flattenAnew(Value value, size_t path) {
    const Type element = elementOf(value);
    Operation* op = value.getDefiningOp();
    if (!op) {
      const Dimensions strides = rowMajorStrides(shapeOf(value));
      return addLeaf({addressOf(value), bytesOf(element), 0, {strides.begin(), strides.end()}},
                     element, path);
    }
    if (mlir::DenseElementsAttr splat = splatOf(value)) {
      // Constants often follow from the shape, as a mean's does. But code that sees them is faster.
      if (!isSmall_) return flat_.spread(flat_.build().constant(splat));
      return addLeaf({literalOf(splat), bytesOf(element), 0, std::vector<int64_t>(rankOf(value))},
                     element, path);
    }
    if (auto iota = dyn_cast<IotaOp>(op); iota && !isBool(element) && countOf(value) <= INT32_MAX) {
      Input counter = {ShapeFreeStep::Counter(), sizeof(int32_t), 0,
                       std::vector<int64_t>(rankOf(value))};
      counter.strides[iota.getDimension()] = 1;
      Value counts =
          addLeaf(std::move(counter), mlir::IntegerType::get(op->getContext(), 32), path);
      return counts ? flat_.build().convert(counts, element) : nullptr;
    }
    if (isa<BroadcastOp, TransposeOp, ReshapeOp, ReverseOp, SliceOp, DynamicSliceOp>(op)) {
      links_.push_back({op, path});
      return flatten(op->getOperand(0), links_.size() - 1);
    }
    if (!isa<PointwiseOp>(op)) return {};
    mlir::IRMapping operands;
    for (Value operand : op->getOperands()) {
      Value flat = flatten(operand, path);
      if (!flat) return {};
      operands.map(operand, flat);
    }
    Value result = flat_.build().ops().clone(*op, operands)->getResult(0);
    result.setType(FlatFusion::flat(element));
    return result;
  }

  Address addressOf(Value argument) {
    return plan_.addressOf(fusion_.getOperand(cast<mlir::BlockArgument>(argument).getArgNumber()));
  }

  Value addLeaf(Input input, Type element, size_t path) {
    for (; path != 0; path = links_[path].next) {
      if (!move(input, links_[path].op)) return {};
    }
    const std::vector<int64_t> strides = input.strides;
    bool varies = std::holds_alternative<ShapeFreeStep::Counter>(input.source);
    for (auto [d, from] : llvm::enumerate(order_)) {
      input.strides[d] = strides[from];
      varies |= strides[from] != 0 && step_.shape[d] > 1;
    }
    if (step_.inputs.size() == ShapeFreeStep::kMostInputs) return {};
    input.access = varies ? Access::Gathered : Access::Uniform;
    step_.inputs.push_back(std::move(input));
    return flat_.addInput(element, !varies);
  }

  /// Turns a view of the operand of `op` into one of its result, if strides can say it.
  bool move(Input& view, Operation* op) {
    const ArrayRef<int64_t> from = shapeOf(op->getOperand(0)), to = shapeOf(op->getResult(0));
    const std::vector<int64_t> old = view.strides;
    if (auto broadcast = dyn_cast<BroadcastOp>(op)) {
      view.strides.assign(to.size(), 0);
      for (auto [stride, d] : llvm::zip(old, broadcast.getDimensions())) view.strides[d] = stride;
    } else if (auto transpose = dyn_cast<TransposeOp>(op)) {
      for (auto [d, source] : llvm::enumerate(transpose.getPermutation()))
        view.strides[d] = old[source];
    } else if (auto reverse = dyn_cast<ReverseOp>(op)) {
      for (int64_t d : reverse.getDimensions()) {
        view.offset += (from[d] - 1) * old[d];
        view.strides[d] = -old[d];
      }
    } else if (auto slice = dyn_cast<SliceOp>(op)) {
      for (size_t d = 0; d < old.size(); ++d) {
        view.offset += slice.getStarts()[d] * old[d];
        view.strides[d] = to[d] > 1 ? old[d] * slice.getStrides()[d] : 0;
      }
    } else if (auto window = dyn_cast<DynamicSliceOp>(op)) {
      for (auto [d, start] : llvm::enumerate(window.getStarts())) {
        const int64_t most = from[d] - to[d];
        if (most == 0) continue;
        if (!isa<mlir::BlockArgument>(start) || !elementOf(start).isSignlessInteger(32))
          return false;
        view.starts.push_back({addressOf(start), most, old[d]});
      }
    } else {
      std::optional<std::vector<int64_t>> strides = restride(old, from, to);
      if (!strides) return false;
      view.strides = *std::move(strides);
    }
    return true;
  }

  FusionOp fusion_;
  const BufferPlan& plan_;
  FlatFusion flat_;
  ShapeFreeStep step_;
  bool isSmall_ = false;
  /// The dimensions of the root, in the order of the step's.
  Dimensions order_;
  std::vector<Link> links_ = {{}};
  llvm::DenseMap<std::pair<Value, size_t>, Value> flattened_;
};

}  // namespace

std::optional<ShapeFreeStep> describeShapeFree(FusionOp fusion, const BufferPlan& plan,
                                               StageFunctions& functions) {
  if (fusion.getNumResults() != 1) return std::nullopt;
  Operation* anchor = anchorOf(fusion);
  if (anchor && (!isa<ReduceOp>(anchor) || anchor->getNumResults() != 1)) return std::nullopt;
  return Flattening(fusion, plan).run(functions);
}

}  // namespace meshwright
