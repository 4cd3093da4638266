// Activation functions, and the gradients that have ops of their own.
#include "tensorflow/lowering/ops/axes.h"

namespace meshwright::tf {
namespace {

using enum PointwiseKind;

constexpr double kSeluScale = 1.0507009873554805, kSeluDepth = 1.7580993408473768;

Term relu(Term x) { return x.apply(Max, 0); }
Term relu6(Term x) { return relu(x).apply(Min, 6); }
Term elu(Term x) { return (x < 0).choose(x.apply(Expm1), x); }
Term selu(Term x) { return (x < 0).choose(x.apply(Expm1) * kSeluDepth, x * kSeluScale); }
Term softplus(Term x) { return relu(x) + (-x.apply(Abs)).apply(Exp).apply(Log1p); }
Term softsign(Term x) { return x / (x.apply(Abs) + 1); }

template <Term (*Formula)(Term)>
Values lowerFunction(NodeLowering& op) {
  return {Formula(op.term(op.input())).value()};
}

// These take the gradient, and then the function's input `x` or its output `y`. A product with a
// mask, unlike a selection, keeps a gradient that is NaN.
Term masked(Term gradient, Term mask) { return gradient * mask.to(elementOf(gradient.value())); }
Term reluGradient(Term gradient, Term x) { return masked(gradient, x > 0); }
Term relu6Gradient(Term gradient, Term x) { return masked(gradient, (x > 0) & (x < 6)); }
Term eluGradient(Term gradient, Term y) { return (y < 0).choose((y + 1) * gradient, gradient); }
Term seluGradient(Term gradient, Term y) {
  return gradient * y.apply(Ge, 0).choose(y.splat(kSeluScale), y + kSeluDepth);
}
Term softplusGradient(Term gradient, Term x) { return gradient / ((-x).apply(Exp) + 1); }
Term softsignGradient(Term gradient, Term x) {
  const Term divisor = x.apply(Abs) + 1;
  return gradient / (divisor * divisor);
}

// These take the function's output, and then the gradient.
Term tanhGradient(Term y, Term gradient) { return gradient * (y.splat(1) - y * y); }
Term sigmoidGradient(Term y, Term gradient) { return gradient * y * (y.splat(1) - y); }
/// Where `y` is infinite or the slope is, no gradient still gives none.
Term unlessFlat(Term gradient, Term result) {
  return gradient.is(0).choose(gradient.splat(0), result);
}
Term reciprocalGradient(Term y, Term gradient) {
  const Term z = conjugated(y);
  return unlessFlat(gradient, -z * z * gradient);
}
Term sqrtGradient(Term y, Term gradient) {
  return unlessFlat(gradient, gradient * 0.5 / conjugated(y));
}
Term rsqrtGradient(Term y, Term gradient) {
  const Term z = conjugated(y);
  return unlessFlat(gradient, gradient * z * -0.5 * (z * z));
}

template <Term (*Formula)(Term, Term)>
Values lowerGradient(NodeLowering& op) {
  if (!requireEqualShapes(op, op.inputs())) return {};
  return {Formula(op.term(op.input(0)), op.term(op.input(1))).value()};
}

/// Scales the first input where the last is not positive, which makes the function or its gradient.
Values lowerLeakyRelu(NodeLowering& op) {
  if (!requireEqualShapes(op, op.inputs())) return {};
  const Term scaled = op.term(op.input()), x = op.term(op.inputs().back());
  // A fused op has the slope under another name.
  const float slope = op.attribute("alpha", op.attribute("leakyrelu_alpha", 0.2f));
  return {(x > 0).choose(scaled, scaled * slope).value()};
}

constexpr Rule kRules[] = {
    {"Elu", lowerFunction<elu>, "T", kFloats},
    {"EluGrad", lowerGradient<eluGradient>, "TT", kFloats},
    {"InvGrad", lowerGradient<reciprocalGradient>, "TT", kInexact},
    {"LeakyRelu", lowerLeakyRelu, "T", kFloats},
    {"LeakyReluGrad", lowerLeakyRelu, "TT", kFloats},
    {"ReciprocalGrad", lowerGradient<reciprocalGradient>, "TT", kInexact},
    {"Relu", lowerFunction<relu>, "T", kReals},
    {"Relu6", lowerFunction<relu6>, "T", kReals},
    {"Relu6Grad", lowerGradient<relu6Gradient>, "TT", kReals},
    {"ReluGrad", lowerGradient<reluGradient>, "TT", kReals},
    {"RsqrtGrad", lowerGradient<rsqrtGradient>, "TT", kInexact},
    {"Selu", lowerFunction<selu>, "T", kFloats},
    {"SeluGrad", lowerGradient<seluGradient>, "TT", kFloats},
    {"SigmoidGrad", lowerGradient<sigmoidGradient>, "TT", kInexact},
    {"Softplus", lowerFunction<softplus>, "T", kFloats},
    {"SoftplusGrad", lowerGradient<softplusGradient>, "TT", kFloats},
    {"Softsign", lowerFunction<softsign>, "T", kFloats},
    {"SoftsignGrad", lowerGradient<softsignGradient>, "TT", kFloats},
    {"SqrtGrad", lowerGradient<sqrtGradient>, "TT", kInexact},
    {"TanhGrad", lowerGradient<tanhGradient>, "TT", kInexact},
};

}  // namespace

ArrayRef<Rule> activationRules() { return kRules; }

}  // namespace meshwright::tf
