#include "codegen/step_notes.h"

#include <cmath>

#include <llvm/ADT/TypeSwitch.h>

#include "cluster/block_graph.h"
#include "fuse/fusion_anatomy.h"
#include "fuse/kernel_summary.h"
#include "ir/attention_op.h"
#include "ir/source_place.h"

namespace meshwright {
namespace {

int64_t saturated(double count) { return static_cast<int64_t>(std::min(count, 0x1p62)); }

double sizeOf(Value value) { return static_cast<double>(countOf(value)); }

double convolutionOperations(ConvolutionOp op) {
  const double taps = sizeOf(op.getKernel()) / shapeOf(op.getKernel())[op.getKernelLayout()[0]];
  // The holes of a dilated input are skipped.
  return 2 * sizeOf(op.getResult()) * taps / productOf(op.getInputDilations());
}

/// Those of the products along the depth and along the features, whatever the mask hides.
double attentionOperations(const AttentionSpace& space, int alongDepth, int alongFeatures) {
  const Dimensions &query = space.steps[AttentionSpace::kQuery],
                   &key = space.steps[AttentionSpace::kKey];
  double scores = 1, features = 1;
  for (int64_t f = 0; f < space.depth(); ++f)
    (query[f] + key[f] > 0 ? scores : features) *= space.sizes[f];
  return 2 * scores * (alongFeatures * features + alongDepth * space.sizes.back());
}

double fftOperations(FftOp op) {
  const bool isReal = op.getInput().getType() != op.getType();
  Value signal = op.getKind() == FftKind::RealInverse ? op.getResult() : op.getInput();
  const auto length = static_cast<double>(productOf(shapeOf(signal).take_back(op.getRank())));
  return (isReal ? 2.5 : 5) * sizeOf(signal) * std::log2(length);
}

/// By the usual conventions, in which any function of an element counts once.
double operationsOf(Operation* op) {
  return llvm::TypeSwitch<Operation*, double>(op)
      .Case([](PointwiseOp pointwise) { return sizeOf(pointwise.getResult()); })
      .Case<ReduceOp, ScanOp>([](auto fold) { return sizeOf(fold->getOperand(0)); })
      .Case([](ReduceWindowOp fold) {
        return sizeOf(fold.getResult(0)) * productOf(fold.getWindow());
      })
      .Case([](DotOp dot) {
        double points = 2;
        for (const Factor& factor : dot.getIndexSpace().factors) points *= factor.size;
        return points;
      })
      .Case([](AttentionOp attention) { return attentionOperations(attention.getSpace(), 1, 1); })
      .Case([](AttentionGradientOp gradient) {
        return attentionOperations(gradient.getSpace(), 2, 2);
      })
      .Case([](ConvolutionOp convolution) { return convolutionOperations(convolution); })
      .Case([](FftOp fft) { return fftOperations(fft); })
      .Case([](CholeskyOp factor) {
        return sizeOf(factor.getInput()) * shapeOf(factor.getInput()).back() / 3;
      })
      .Case([](TriangularSolveOp solve) {
        return sizeOf(solve.getB()) * shapeOf(solve.getA()).back();
      })
      .Default([](Operation*) { return 0.0; });
}

/// Of a table that is only sliced or updated, a fusion touches no more than the windows.
int64_t bytesTouched(Value input, Operation* kernel) {
  if (auto tiled = dyn_cast<TiledOp>(kernel)) {
    int64_t most = 0;
    for (Operation* stage : input.getUsers()) {
      if (stage->getParentOp() == tiled) most = std::max(most, bytesTouched(input, stage));
    }
    return most;
  }
  auto fusion = dyn_cast<FusionOp>(kernel);
  if (!fusion) return bytesOf(input);
  int64_t bytes = 0;
  for (auto [operand, argument] : llvm::zip(fusion.getInputs(), fusion.getBody().getArguments())) {
    if (operand != input) continue;
    for (mlir::OpOperand& use : argument.getUses()) {
      Operation* user = use.getOwner();
      if (use.getOperandNumber() != 0) return bytesOf(input);
      if (isa<SliceOp, DynamicSliceOp, GatherOp>(user)) {
        bytes += bytesOf(user->getResult(0));
      } else if (auto update = dyn_cast<DynamicUpdateSliceOp>(user)) {
        bytes += bytesOf(update.getUpdate());
      } else if (auto scatter = dyn_cast<ScatterOp>(user)) {
        bytes += 2 * bytesOf(scatter.getUpdates().front());
      } else {
        return bytesOf(input);
      }
    }
  }
  return std::min(bytes, bytesOf(input));
}

}  // namespace

StepNote noteOn(Operation* op) {
  StepNote note = {.kind = kindOfKernel(op).str()};
  if (isa<WhileOp, CaseOp>(op)) {
    note.source = sourceLineOf(op->getLoc());
    return note;
  }
  const SmallVector<Value> inputs = valuesUsedBy(op);
  note.inputs = shapesOf(inputs);
  note.results = shapesOf(op->getResults());
  for (Value input : inputs) note.bytes += bytesTouched(input, op);
  if (auto fusion = dyn_cast<FusionOp>(op); !fusion || updatedInputs(fusion).empty()) {
    for (Value result : op->getResults()) note.bytes += bytesOf(result);
  }

  Operation* heaviest = op;
  double most = 0, operations = 0, laneOperations = 0;
  for (Operation* inner : tellingOpsOf(op)) {
    note.ops.push_back(nameOf(inner).str());
    const double own = operationsOf(inner);
    if (own >= most) std::tie(heaviest, most) = std::pair(inner, own);
    operations += own;
    if (own > 0)
      laneOperations += realTypeOf(elementOf(inner->getResult(0))).isF64() ? 2 * own : own;
  }
  note.operations = saturated(operations);
  note.laneOperations = saturated(laneOperations);
  note.source = sourceLineOf(heaviest->getLoc());
  return note;
}

StepNote noteOnCopy(int64_t bytes, Operation* cause) {
  Operation* place = isa<YieldOp>(cause) ? cause->getParentOp() : cause;
  return {.kind = "copy",
          .results = {{ElementType::U8, {bytes}}},
          .source = sourceLineOf(place->getLoc()),
          .bytes = 2 * bytes};
}

}  // namespace meshwright
