#include "cluster/block_graph.h"
#include "fuse/passes.h"
#include "ir/builder.h"
#include "simplify/matching.h"

namespace meshwright {
namespace {

/// A convolution whose windows do not overlap along any spatial axis, because the kernel has one
/// tap there or the result has one element. The result's dimensions are the first factors.
class ConvolutionAsDot {
 public:
  explicit ConvolutionAsDot(ConvolutionOp op)
      : op_(op),
        rank_(rankOf(op.getResult())),
        starts_(rank_, 0),
        sizes_(shapeOf(op.getInput())),
        strides_(rank_, 1),
        inputFactors_(rank_),
        kernelFactors_(rank_, kDropped),
        productShape_(shapeOf(op.getResult())),
        interior_(rank_, 0),
        factors_(rank_ + 1) {
    inputFactors_[op.getInputLayout()[0]] = op.getResultLayout()[0];
    kernelFactors_[op.getKernelLayout()[0]] = op.getResultLayout()[1];
    inputFactors_[op.getInputLayout()[1]] = kernelFactors_[op.getKernelLayout()[1]] = rank_;
  }

  bool applies() {
    return op_.getFeatureGroups() * op_.getBatchGroups() == 1 && isFloat(elementOf(op_)) &&
           llvm::all_of(llvm::seq(rank_ - 2), [&](int64_t axis) { return planAxis(axis); });
  }

  Value build(TensorBuilder& build) {
    Value input = build.slice(op_.getInput(), starts_, sizes_, strides_);
    Value kernel = op_.getKernel();
    // A dot needs each of its result's dimensions in an operand, and the others in both.
    Dimensions kept;
    for (int64_t d = 0; d < rank_; ++d) {
      if (kernelFactors_[d] != kDropped) kept.push_back(d);
    }
    kernel = build.reshape(kernel, pick(shapeOf(kernel), kept));
    Dimensions shape = sizes_, factors = inputFactors_;
    for (int64_t unit : unitFactors_) {
      shape.push_back(1);
      factors.push_back(unit);
    }
    Value product =
        build.create<DotOp>(op_.getType().clone(productShape_), build.reshape(input, shape), kernel,
                            factors, pick(kernelFactors_, kept));
    if (product.getType() == op_.getType()) return product;
    Value zero = build.splat(RankedTensorType::get({}, elementOf(op_)), 0);
    return build.create<PadOp>(op_.getType(), product, zero, Dimensions(rank_, 0), interior_);
  }

 private:
  static constexpr int64_t kDropped = -1;

  bool planAxis(int64_t axis) {
    const int64_t in = op_.getInputLayout()[axis + 2], tap = op_.getKernelLayout()[axis + 2],
                  out = op_.getResultLayout()[axis + 2];
    const int64_t size = sizes_[in], taps = shapeOf(op_.getKernel())[tap],
                  outputs = productShape_[out];
    const int64_t stride = op_.getStrides()[axis], low = op_.getLow()[axis],
                  dilation = op_.getInputDilations()[axis];
    if (taps == 1 && dilation > 1) {
      // As for the gradient of a strided convolution: the products are spread out.
      inputFactors_[in] = out;
      productShape_[out] = size;
      interior_[out] = dilation - 1;
      return stride == 1 && low == 0 && outputs > (size - 1) * dilation;
    }
    if (dilation > 1 || low > 0 || (taps > 1 && (outputs > 1 || op_.getReversed()[axis] != 0)))
      return false;
    starts_[in] = -low;
    sizes_[in] = taps > 1 ? taps : outputs;
    strides_[in] = taps > 1 ? op_.getKernelDilations()[axis] : stride;
    inputFactors_[in] = out;
    if (taps > 1) {
      inputFactors_[in] = kernelFactors_[tap] = factors_++;
      unitFactors_.push_back(out);
    }
    return sizes_[in] - 1 <= (size - 1 + low) / strides_[in] && -low < size;
  }

  ConvolutionOp op_;
  int64_t rank_;
  /// The part of the input that is read.
  Dimensions starts_, sizes_, strides_;
  Dimensions inputFactors_, kernelFactors_, unitFactors_;
  Dimensions productShape_, interior_;
  int64_t factors_;
};

}  // namespace

LogicalResult convolutionsAsDots(FuncOp function, PassContext& context) {
  forEachControlBlock(function, [&](mlir::Block& block) {
    for (ConvolutionOp op : llvm::make_early_inc_range(block.getOps<ConvolutionOp>())) {
      ConvolutionAsDot rewrite(op);
      if (!rewrite.applies() || !context.fuel.spend()) continue;
      mlir::OpBuilder builder(op);
      TensorBuilder build(builder, op.getLoc());
      op.replaceAllUsesWith(rewrite.build(build));
      op.erase();
    }
  });
  return success();
}

}  // namespace meshwright
