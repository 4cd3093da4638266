// Convolutions and their two gradients, each of which is again one convolution. A depthwise one is
// a grouped one whose filter has another shape.
#include "tensorflow/lowering/ops/windows.h"

namespace meshwright::tf {
namespace {

struct Kind {
  int64_t rank;
  bool isDepthwise = false;
};

constexpr Kind k2D{4}, k3D{5}, kDepthwise{4, true};

class Convolution {
 public:
  /// A filter has the spatial axes, then input channels, then output channels.
  Convolution(NodeLowering& op, Kind kind, ArrayRef<int64_t> input, ArrayRef<int64_t> filter);

  bool requireOutput(Value gradient) {
    return op_.require(shapeOf(gradient) == ArrayRef(output_), "the gradient of its output");
  }

  Value forward(Value input, Value filter);
  Value gradientOfInput(Value filter, Value gradient);
  Value gradientOfFilter(Value input, Value gradient);

 private:
  Dimensions alongSpace(ArrayRef<int64_t> steps) const { return pick(steps, space_); }
  Dimensions forEachTapAxis(int64_t number) const { return Dimensions(space_.size(), number); }
  /// The layouts of `mw.convolution`, as they are in the forward direction or with the first two
  /// roles exchanged.
  Dimensions imageLayout(bool isExchanged = false) const;
  Dimensions filterLayout(bool isExchanged = false) const;

  NodeLowering& op_;
  ArrayRef<int64_t> input_, givenFilter_;
  /// With one group's input channels, and all output channels.
  Dimensions filter_;
  Dimensions output_, space_;
  int64_t channels_ = 0, groups_ = 1;
  Windows windows_;
};

Convolution::Convolution(NodeLowering& op, Kind kind, ArrayRef<int64_t> input,
                         ArrayRef<int64_t> filter)
    : op_(op), input_(input), givenFilter_(filter), filter_(filter) {
  const int64_t rank = kind.rank;
  op.require(std::ssize(input) == rank && std::ssize(filter) == rank,
             "an input and a filter of rank " + llvm::Twine(rank));
  channels_ = channelAxisOf(op, rank);
  if (!op.requireShape(input) || !op.requireShape(filter)) return;
  space_ = complementOf({0, channels_}, rank);
  int64_t &perGroup = filter_[rank - 2], &outputs = filter_[rank - 1];
  if (kind.isDepthwise) {
    op.require(perGroup == input[channels_], "a filter for each channel");
    outputs *= std::exchange(perGroup, 1);
  }
  groups_ = perGroup > 0 ? input[channels_] / perGroup : 0;
  op.require(groups_ > 0 && groups_ * perGroup == input[channels_] && outputs % groups_ == 0,
             "channels that divide into groups of the filter's size");

  Dimensions sizes(rank, 1);
  for (auto [axis, size] : llvm::zip(space_, filter)) sizes[axis] = size;
  windows_ = slideWindows(op, input, sizes, listAttribute(op, "strides"),
                          listAttribute(op, "dilations", rank));
  if (!op.ok()) return;
  output_ = windows_.positions;
  for (int64_t d : {int64_t{0}, channels_}) {
    op.require(windows_.strides[d] == 1 && windows_.dilations[d] == 1 && output_[d] == input[d],
               "no stride, dilation or padding along batch and channels");
  }
  output_[channels_] = outputs;
  op.requireShape(output_);
}

Dimensions Convolution::imageLayout(bool isExchanged) const {
  return joined({isExchanged ? Dimensions{channels_, 0} : Dimensions{0, channels_}, space_});
}

Dimensions Convolution::filterLayout(bool isExchanged) const {
  const int64_t inputs = std::ssize(space_), outputs = inputs + 1;
  return joined({isExchanged ? Dimensions{inputs, outputs} : Dimensions{outputs, inputs},
                 axesBetween(0, inputs)});
}

Value Convolution::forward(Value input, Value filter) {
  return op_.create<ConvolutionOp>(
      typeOf(input).clone(output_), input, op_.reshape(filter, filter_), imageLayout(),
      filterLayout(), imageLayout(), alongSpace(windows_.strides), alongSpace(windows_.low),
      forEachTapAxis(1), alongSpace(windows_.dilations), forEachTapAxis(0), groups_, 1);
}

Value Convolution::gradientOfInput(Value filter, Value gradient) {
  // The groups move from the filter's output channels to its input channels. In a depthwise filter
  // they are there already.
  if (groups_ > 1 && givenFilter_ == ArrayRef(filter_)) {
    const ArrayRef<int64_t> taps = ArrayRef(filter_).drop_back(2);
    const int64_t inputs = input_[channels_], outputs = filter_.back() / groups_;
    filter = op_.reshape(filter, {productOf(taps), inputs / groups_, groups_, outputs});
    filter = op_.reshape(op_.transpose(filter, {0, 2, 1, 3}), joined({taps, inputs, outputs}));
  }
  const auto low = llvm::map_to_vector(
      space_, [&](int64_t d) { return windows_.reachAlong(d) - windows_.low[d]; });
  return op_.create<ConvolutionOp>(typeOf(gradient).clone(input_), gradient, filter, imageLayout(),
                                   filterLayout(/*isExchanged=*/true), imageLayout(),
                                   forEachTapAxis(1), low, alongSpace(windows_.strides),
                                   alongSpace(windows_.dilations), forEachTapAxis(1), groups_, 1);
}

Value Convolution::gradientOfFilter(Value input, Value gradient) {
  // The gradient slides over the input, and the batch is summed over.
  const Value result = op_.create<ConvolutionOp>(
      typeOf(input).clone(filter_), input, gradient, imageLayout(/*isExchanged=*/true),
      imageLayout(/*isExchanged=*/true), filterLayout(/*isExchanged=*/true),
      alongSpace(windows_.dilations), alongSpace(windows_.low), forEachTapAxis(1),
      alongSpace(windows_.strides), forEachTapAxis(0), 1, groups_);
  return op_.reshape(result, givenFilter_);
}

template <Kind Which>
Values lowerForward(NodeLowering& op) {
  Convolution convolution(op, Which, shapeOf(op.input(0)), shapeOf(op.input(1)));
  if (!op.ok()) return {};
  return {convolution.forward(op.input(0), op.input(1))};
}

template <Kind Which>
Values lowerInputGradient(NodeLowering& op) {
  Dimensions shape = op.knownVector(0);
  const Value filter = op.input(1), gradient = op.input(2);
  if (!requireRank(op, 1, Which.rank) || !requireRank(op, 2, Which.rank)) return {};
  // The shape may be only the spatial sizes.
  if (std::ssize(shape) == Which.rank - 2) {
    shape.insert(shape.begin(), shapeOf(gradient)[0]);
    shape.insert(shape.begin() + channelAxisOf(op, Which.rank), shapeOf(filter)[Which.rank - 2]);
  }
  Convolution convolution(op, Which, shape, shapeOf(filter));
  if (!convolution.requireOutput(gradient)) return {};
  return {convolution.gradientOfInput(filter, gradient)};
}

template <Kind Which>
Values lowerFilterGradient(NodeLowering& op) {
  const Dimensions shape = op.knownVector(1);
  Convolution convolution(op, Which, shapeOf(op.input(0)), shape);
  if (!convolution.requireOutput(op.input(2))) return {};
  return {convolution.gradientOfFilter(op.input(0), op.input(2))};
}

constexpr Rule kRules[] = {
    {"Conv2D", lowerForward<k2D>, "TT", kReals},
    {"Conv2DBackpropFilter", lowerFilterGradient<k2D>, "TkT", kFloats},
    {"Conv2DBackpropInput", lowerInputGradient<k2D>, "kTT", kReals},
    {"Conv3D", lowerForward<k3D>, "TT", kFloats},
    {"Conv3DBackpropFilterV2", lowerFilterGradient<k3D>, "TkT", kFloats},
    {"Conv3DBackpropInputV2", lowerInputGradient<k3D>, "kTT", kFloats},
    {"DepthwiseConv2dNative", lowerForward<kDepthwise>, "TT", kFloats},
    {"DepthwiseConv2dNativeBackpropFilter", lowerFilterGradient<kDepthwise>, "TkT", kFloats},
    {"DepthwiseConv2dNativeBackpropInput", lowerInputGradient<kDepthwise>, "kTT", kFloats},
};

}  // namespace

ArrayRef<Rule> convolutionRules() { return kRules; }

}  // namespace meshwright::tf
