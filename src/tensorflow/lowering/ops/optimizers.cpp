// The steps of optimisers. Each takes the values of its variables where TensorFlow's op takes
// their handles, and gives their new values.
#include "tensorflow/lowering/ops/axes.h"

namespace meshwright::tf {
namespace {

using enum PointwiseKind;
using Terms = SmallVector<Term, 4>;

Term complement(Term x) { return x.splat(1) - x; }
/// An exponential moving average, after one more sample.
Term averaged(Term average, Term sample, Term decay) {
  return average + (sample - average) * complement(decay);
}
bool usesNesterov(NodeLowering& op) { return op.attribute("use_nesterov", false); }

Terms gradientDescent(NodeLowering&, Term x, Term rate, Term gradient) {
  return {x - gradient * rate};
}

Terms momentum(NodeLowering& op, Term x, Term velocity, Term rate, Term gradient, Term decay) {
  velocity = velocity * decay + gradient;
  return {x - (usesNesterov(op) ? gradient * rate + velocity * decay * rate : velocity * rate),
          velocity};
}

Terms kerasMomentum(NodeLowering& op, Term x, Term velocity, Term rate, Term gradient, Term decay) {
  velocity = velocity * decay - gradient * rate;
  return {x + (usesNesterov(op) ? velocity * decay - gradient * rate : velocity), velocity};
}

Term unbiasedRate(Term rate, Term beta1Power, Term beta2Power) {
  return rate * complement(beta2Power).apply(Sqrt) / complement(beta1Power);
}

Terms adam(NodeLowering& op, Term x, Term m, Term v, Term beta1Power, Term beta2Power, Term rate,
           Term beta1, Term beta2, Term epsilon, Term gradient) {
  m = averaged(m, gradient, beta1);
  v = averaged(v, gradient * gradient, beta2);
  const Term direction = usesNesterov(op) ? gradient * complement(beta1) + beta1 * m : m;
  return {x - direction * unbiasedRate(rate, beta1Power, beta2Power) / (v.apply(Sqrt) + epsilon), m,
          v};
}

Terms amsgrad(NodeLowering&, Term x, Term m, Term v, Term peak, Term beta1Power, Term beta2Power,
              Term rate, Term beta1, Term beta2, Term epsilon, Term gradient) {
  m = averaged(m, gradient, beta1);
  v = averaged(v, gradient * gradient, beta2);
  peak = peak.apply(Max, v);
  return {x - m * unbiasedRate(rate, beta1Power, beta2Power) / (peak.apply(Sqrt) + epsilon), m, v,
          peak};
}

Terms adaMax(NodeLowering&, Term x, Term m, Term v, Term beta1Power, Term rate, Term beta1,
             Term beta2, Term epsilon, Term gradient) {
  m = averaged(m, gradient, beta1);
  v = (beta2 * v).apply(Max, gradient.apply(Abs));
  return {x - rate / complement(beta1Power) * (m / (v + epsilon)), m, v};
}

Terms adadelta(NodeLowering&, Term x, Term squares, Term steps, Term rate, Term decay, Term epsilon,
               Term gradient) {
  squares = squares * decay + gradient * gradient * complement(decay);
  const Term step = (steps + epsilon).apply(Sqrt) * (squares + epsilon).apply(Rsqrt) * gradient;
  return {x - step * rate, squares, steps * decay + step * step * complement(decay)};
}

Term accumulated(NodeLowering& op, Term squares, Term gradient) {
  return op.attribute("update_slots", true) ? squares + gradient * gradient : squares;
}

Terms adagrad(NodeLowering& op, Term x, Term squares, Term rate, Term gradient) {
  squares = accumulated(op, squares, gradient);
  return {x - gradient * rate * squares.apply(Rsqrt), squares};
}

Terms adagradV2(NodeLowering& op, Term x, Term squares, Term rate, Term epsilon, Term gradient) {
  squares = accumulated(op, squares, gradient);
  return {x - gradient * rate / (squares.apply(Sqrt) + epsilon), squares};
}

Terms rmsProp(NodeLowering&, Term x, Term squares, Term velocity, Term rate, Term decay,
              Term inertia, Term epsilon, Term gradient) {
  squares = averaged(squares, gradient * gradient, decay);
  velocity = velocity * inertia + gradient * rate / (squares + epsilon).apply(Sqrt);
  return {x - velocity, squares, velocity};
}

Terms centeredRmsProp(NodeLowering&, Term x, Term mean, Term squares, Term velocity, Term rate,
                      Term decay, Term inertia, Term epsilon, Term gradient) {
  squares = averaged(squares, gradient * gradient, decay);
  mean = averaged(mean, gradient, decay);
  velocity = velocity * inertia + gradient * rate / (squares - mean * mean + epsilon).apply(Sqrt);
  return {x - velocity, mean, squares, velocity};
}

Terms ftrlV2(NodeLowering& op, Term x, Term squares, Term linear, Term gradient, Term rate, Term l1,
             Term l2, Term shrinkage, Term power) {
  const Term grown = squares + gradient * gradient, shrunk = gradient + shrinkage * 2 * x;
  const Term scale = grown.apply(Pow, -power), change = scale - squares.apply(Pow, -power);
  const bool isScaled = op.attribute("multiply_linear_by_lr", false);
  linear = linear + (isScaled ? shrunk * rate - change * x : shrunk - change / rate * x);
  if (isScaled) l1 = l1 * rate;
  const Term quadratic = isScaled ? scale + l2 * 2 * rate : scale / rate + l2 * 2;
  return {(linear.apply(Abs) > l1).choose((l1 * linear.apply(Sign) - linear) / quadratic, 0), grown,
          linear};
}

Terms ftrl(NodeLowering& op, Term x, Term squares, Term linear, Term gradient, Term rate, Term l1,
           Term l2, Term power) {
  return ftrlV2(op, x, squares, linear, gradient, rate, l1, l2, l2.splat(0), power);
}

Terms proximalDescent(NodeLowering&, Term x, Term rate, Term l1, Term l2, Term gradient) {
  const Term moved = x - gradient * rate;
  const Term size = (moved.apply(Abs) - rate * l1.apply(Max, 0)).apply(Max, 0);
  return {moved.apply(Sign) * size / (l2 * rate + 1)};
}

Terms proximalAdagrad(NodeLowering& op, Term x, Term squares, Term rate, Term l1, Term l2,
                      Term gradient) {
  squares = squares + gradient * gradient;
  return {proximalDescent(op, x, rate * squares.apply(Rsqrt), l1, l2, gradient)[0], squares};
}

Terms addSign(NodeLowering&, Term x, Term m, Term rate, Term alpha, Term signDecay, Term beta,
              Term gradient) {
  m = m * beta + gradient * complement(beta);
  return {x - rate * (alpha + signDecay * gradient.apply(Sign) * m.apply(Sign)) * gradient, m};
}

Terms powerSign(NodeLowering&, Term x, Term m, Term rate, Term logBase, Term signDecay, Term beta,
                Term gradient) {
  m = m * beta + gradient * complement(beta);
  const Term agreement = gradient.apply(Sign) * m.apply(Sign);
  return {x - rate * (logBase * signDecay * agreement).apply(Exp) * gradient, m};
}

/// What the dense and the sparse op of an optimiser share.
struct Optimizer {
  /// Takes the inputs of the dense op, all in one shape.
  Terms (*step)(NodeLowering&, ArrayRef<Term>);
  /// The variables are the first inputs. All others but the gradient are scalars. In the sparse op,
  /// the indices follow the gradient.
  size_t variables, gradient;
  /// A sign for each scalar that TensorFlow checks: `>` for positive, and `+` or `-` if it may
  /// also be zero.
  std::string_view signs = "";
};

template <typename... Inputs>
constexpr auto positionsOf(Terms (*)(NodeLowering&, Inputs...)) {
  return std::index_sequence_for<Inputs...>();
}

template <auto Formula>
Terms stepOf(NodeLowering& op, ArrayRef<Term> inputs) {
  return [&]<size_t... Index>(std::index_sequence<Index...>) {
    return Formula(op, inputs[Index]...);
  }(positionsOf(Formula));
}

bool checkInputs(NodeLowering& op, const Optimizer& optimizer, ArrayRef<Value> inputs) {
  Values scalars(inputs.drop_front(optimizer.variables));
  scalars.erase(scalars.begin() + (optimizer.gradient - optimizer.variables));
  op.require(llvm::all_of(scalars, [](Value each) { return rankOf(each) == 0; }),
             "scalar hyperparameters");
  if (!requireEqualShapes(op, inputs.take_front(optimizer.variables))) return false;
  for (auto [sign, scalar] : llvm::zip(optimizer.signs, scalars)) {
    const bool isStrict = sign == '>' && !op.attribute("multiply_linear_by_lr", false);
    const Term isValid = op.term(scalar).apply(isStrict ? Gt : sign == '-' ? Le : Ge, 0);
    op.faultIf(isValid.apply(Not).value(), "a hyperparameter has the wrong sign");
  }
  return true;
}

Values applyStep(NodeLowering& op, const Optimizer& optimizer, ArrayRef<Value> inputs) {
  const auto terms = llvm::map_to_vector(
      inputs, [&](Value input) { return op.term(broadcastTo(op, input, shapeOf(inputs[0]))); });
  return llvm::map_to_vector<2>(optimizer.step(op, terms), [](Term each) { return each.value(); });
}

template <const Optimizer& Which>
Values lowerDense(NodeLowering& op) {
  if (!checkInputs(op, Which, op.inputs()) ||
      !requireEqualShapes(op, {op.input(), op.input(Which.gradient)})) {
    return {};
  }
  return applyStep(op, Which, op.inputs());
}

/// A loop over the indices, since a row that is named twice takes two steps.
Values applyToRows(NodeLowering& op, const Optimizer& optimizer) {
  Values inputs(op.inputs());
  const Value indices = inputs[optimizer.gradient + 1], gradients = inputs[optimizer.gradient];
  inputs.erase(inputs.begin() + optimizer.gradient + 1);
  if (!checkInputs(op, optimizer, inputs) || !requireRankFrom(op, 0, 1)) return {};
  const ArrayRef<int64_t> shape = shapeOf(op.input());
  if (!op.require(rankOf(indices) == 1 && joined({countOf(indices), shape.drop_front()}) ==
                                              Dimensions(shapeOf(gradients)),
                  "a row of gradients for each index")) {
    return {};
  }
  op.faultIf(isOutside(op, indices, shape[0]).value(),
             "an index is not in [0, " + llvm::Twine(shape[0]) + ")");
  Values carried(op.inputs().take_front(optimizer.variables));
  if (countOf(gradients) == 0 || shape[0] == 0) return carried;

  const Value zero = op.splat(RankedTensorType::get({}, op.ops().getI64Type()), 0);
  const auto startsOf = [&](Value tensor, Value row) {
    Values starts(rankOf(tensor), zero);
    starts[0] = row;
    return starts;
  };
  const auto rowOf = [&](Value tensor, Value row) -> Value {
    const Type type = typeOf(tensor).clone(joined({1, shapeOf(tensor).drop_front()}));
    return op.create<DynamicSliceOp>(type, tensor, startsOf(tensor, row));
  };
  carried.push_back(zero);
  const SmallVector<Type> types(ValueRange(carried).getTypes());
  const SmallVector<mlir::Location> locations(types.size(), op.location());
  auto loop = op.create<WhileOp>(types, carried);
  const mlir::OpBuilder::InsertionGuard guard(op.ops());

  mlir::Block* condition = op.ops().createBlock(&loop.getCondition(), {}, types, locations);
  op.create<YieldOp>(
      (op.term(condition->getArguments().back()) < static_cast<double>(countOf(indices))).value());

  carried = Values(op.ops().createBlock(&loop.getBody(), {}, types, locations)->getArguments());
  const Value position = carried.back();
  const Value row = op.convert(op.reshape(rowOf(indices, position), {}), elementOf(zero));
  for (size_t i = 0; i < optimizer.variables; ++i) inputs[i] = rowOf(carried[i], row);
  inputs[optimizer.gradient] = rowOf(gradients, position);
  for (auto [variable, updated] : llvm::zip(carried, applyStep(op, optimizer, inputs))) {
    variable = op.create<DynamicUpdateSliceOp>(variable.getType(), variable, updated,
                                               startsOf(variable, row));
  }
  carried.back() = (op.term(position) + 1).value();
  op.create<YieldOp>(carried);
  return Values(loop.getResults().drop_back());
}

template <const Optimizer& Which>
Values lowerSparse(NodeLowering& op) {
  return applyToRows(op, Which);
}

constexpr Optimizer kAdaMax{stepOf<adaMax>, 3, 8};
constexpr Optimizer kAdadelta{stepOf<adadelta>, 3, 6};
constexpr Optimizer kAdagrad{stepOf<adagrad>, 2, 3};
constexpr Optimizer kAdagradV2{stepOf<adagradV2>, 2, 4};
constexpr Optimizer kAdam{stepOf<adam>, 3, 9};
constexpr Optimizer kAddSign{stepOf<addSign>, 2, 6};
constexpr Optimizer kAmsgrad{stepOf<amsgrad>, 4, 10};
constexpr Optimizer kCenteredRmsProp{stepOf<centeredRmsProp>, 4, 8};
constexpr Optimizer kFtrl{stepOf<ftrl>, 3, 3, ">++-"};
constexpr Optimizer kFtrlV2{stepOf<ftrlV2>, 3, 3, ">+++-"};
constexpr Optimizer kGradientDescent{stepOf<gradientDescent>, 1, 2};
constexpr Optimizer kKerasMomentum{stepOf<kerasMomentum>, 2, 3};
constexpr Optimizer kMomentum{stepOf<momentum>, 2, 3};
constexpr Optimizer kPowerSign{stepOf<powerSign>, 2, 6};
constexpr Optimizer kProximalAdagrad{stepOf<proximalAdagrad>, 2, 5, ">++"};
constexpr Optimizer kProximalDescent{stepOf<proximalDescent>, 1, 4};
constexpr Optimizer kRmsProp{stepOf<rmsProp>, 3, 7};

constexpr Rule kRules[] = {
    {"_ApplyAdaMax", lowerDense<kAdaMax>, "TTTTTTTTT", kFloats},
    {"_ApplyAdadelta", lowerDense<kAdadelta>, "TTTTTTT", kFloats},
    {"_ApplyAdagrad", lowerDense<kAdagrad>, "TTTT", kFloats},
    {"_ApplyAdagradV2", lowerDense<kAdagradV2>, "TTTTT", kFloats},
    {"_ApplyAdam", lowerDense<kAdam>, "TTTTTTTTTT", kFloats},
    {"_ApplyAdamWithAmsgrad", lowerDense<kAmsgrad>, "TTTTTTTTTTT", kFloats},
    {"_ApplyAddSign", lowerDense<kAddSign>, "TTTTTTT", kFloats},
    {"_ApplyCenteredRMSProp", lowerDense<kCenteredRmsProp>, "TTTTTTTTT", kFloats},
    {"_ApplyFtrl", lowerDense<kFtrl>, "TTTTTTTT", kFloats},
    {"_ApplyFtrlV2", lowerDense<kFtrlV2>, "TTTTTTTTT", kFloats},
    {"_ApplyGradientDescent", lowerDense<kGradientDescent>, "TTT", kFloats},
    {"_ApplyKerasMomentum", lowerDense<kKerasMomentum>, "TTTTT", kFloats},
    {"_ApplyMomentum", lowerDense<kMomentum>, "TTTTT", kFloats},
    {"_ApplyPowerSign", lowerDense<kPowerSign>, "TTTTTTT", kFloats},
    {"_ApplyProximalAdagrad", lowerDense<kProximalAdagrad>, "TTTTTT", kFloats},
    {"_ApplyProximalGradientDescent", lowerDense<kProximalDescent>, "TTTTT", kFloats},
    {"_ApplyRMSProp", lowerDense<kRmsProp>, "TTTTTTTT", kFloats},
    {"_SparseApplyAdadelta", lowerSparse<kAdadelta>, "TTTTTTTi", kFloats},
    {"_SparseApplyAdagrad", lowerSparse<kAdagrad>, "TTTTi", kFloats},
    {"_SparseApplyAdagradV2", lowerSparse<kAdagradV2>, "TTTTTi", kFloats},
    {"_SparseApplyCenteredRMSProp", lowerSparse<kCenteredRmsProp>, "TTTTTTTTTi", kFloats},
    {"_SparseApplyFtrl", lowerSparse<kFtrl>, "TTTTiTTTT", kFloats},
    {"_SparseApplyFtrlV2", lowerSparse<kFtrlV2>, "TTTTiTTTTT", kFloats},
    {"_SparseApplyKerasMomentum", lowerSparse<kKerasMomentum>, "TTTTiT", kFloats},
    {"_SparseApplyMomentum", lowerSparse<kMomentum>, "TTTTiT", kFloats},
    {"_SparseApplyProximalAdagrad", lowerSparse<kProximalAdagrad>, "TTTTTTi", kFloats},
    {"_SparseApplyProximalGradientDescent", lowerSparse<kProximalDescent>, "TTTTTi", kFloats},
    {"_SparseApplyRMSProp", lowerSparse<kRmsProp>, "TTTTTTTTi", kFloats},
};

}  // namespace

ArrayRef<Rule> optimizerRules() { return kRules; }

}  // namespace meshwright::tf
