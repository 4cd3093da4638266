#include "driver/pipeline.h"

#include "budget/passes.h"
#include "collectives/passes.h"
#include "fuse/passes.h"
#include "memory/passes.h"
#include "mesh/passes.h"
#include "shard/passes.h"
#include "simplify/int8_weights.h"
#include "simplify/passes.h"

namespace meshwright {
namespace {

LogicalResult annotateIndexSpaces(FuncOp function, PassContext&) {
  function.walk([](IndexSpaceOpInterface op) {
    std::string text;
    llvm::raw_string_ostream out(text);
    op.getIndexSpace().print(out);
    op->setDiscardableAttr("mw.index_space", mlir::StringAttr::get(op.getContext(), text));
  });
  return success();
}

constexpr Pass kSimplify = {"simplify", "Fold, share and rewrite ops into cheaper ones", simplify};
constexpr Pass kSumLocally = {"sum-locally", "Add up on each device before reducing", sumLocally};

constexpr Pass kPipeline[] = {
    {"check-meshes", "Refuse operands that are on two meshes", checkMeshes, nullptr, true},
    kSimplify,
    {"assign-meshes", "Choose the mesh of every value", assignMeshes},
    // From here on each function is for one mesh.
    {"split-meshes", "Make a function for each mesh, with transfers", nullptr, splitMeshes},
    {"check-transfers", "Prove that transfers cannot deadlock", nullptr, checkTransfers},
    {"untie-layouts", "Copy what is cheap, so that each use has its own layout", untieLayouts},
    {"propagate-layouts", "Settle how every value lies on the mesh", propagateLayoutsFromSenders},
    {"join-layouts", "Give each transfer the layouts of both its ends", nullptr, joinLayouts},
    // From here on the function is the program of one device.
    {"partition", "Rewrite ops to work on shards, with collectives between them", partition},
    {"split-collectives", "Give each input of a collective its own op", splitCollectives},
    {"gather-statistics", "Make one collective of a softmax's several", gatherStatistics},
    kSumLocally,
    {"defer-loop-sums", "Reduce accumulators once, after their loop", deferLoopSums},
    {"fuse-reduce-scatters", "Reduce only the slice that each device takes", fuseReduceScatters},
    kSumLocally,
    {"widen-sums", "Sum narrow floats over many devices in f32", widenSums},
    {"combine-collectives", "Make one op of small independent collectives", combineCollectives},
    // From here on no op works on an empty tensor, and complex arithmetic is spelled out.
    {"legalize", "Reduce the ops and types to those that kernels take", legalize},
    {"read-int8-weights", "Give kernels 8-bit weights, and scale their results", readInt8Weights},
    {"convolutions-as-dots", "Make dots of windows that do not overlap", convolutionsAsDots},
    {"stack-loop-products", "Multiply once what a loop would add up", stackLoopProducts},
    {"batch-loop-products", "Multiply a loop's inputs ahead of it", batchLoopProducts},
    kSimplify,
    // From here on nothing is shared again, so recomputation that the user asked for survives.
    {"decompose", "Rewrite the ops that have no kernel of their own", decompose},
    {"fuse-attention", "Give attention its own kernel", fuseAttention},
    {"expand-small-systems", "Spell out small factorisations and solves in loops",
     expandSmallSystems},
    {"streamline-updates", "Save fills and copies around updates", streamlineUpdates},
    {"float-integer-dots", "Multiply matrices of small integers as floats", floatIntegerDots},
    {"lower-dots", "Choose generated loops or the matmul kernel for each dot", lowerDots},
    {"split-reductions", "Make large reductions divide into rows", splitReductions},
    {"split-scatters", "Give each worker a table for its share of a scatter", splitScatters},
    {"note-trip-counts", "Write on each loop how often it runs", noteTripCounts},
    // From here on every op is a kernel, control flow, a constant or a reshape.
    {"fuse-loops", "Group ops into loop nests", fuseLoops},
    {"tile-stages", "Group loop nests that work row by row", tileStages},
    {"alternate-buffers", "Let loops swap two buffers instead of copying", alternateBuffers},
    {"find-views", "Let precompiled kernels read slices where they lie", findViews},
    {"overlap-transfers", "Send early and receive late", overlapTransfers},
    // From here on the order of ops is final.
    {"order-updates", "Let readers go before what overwrites them", orderUpdates},
    {"overlap-collectives", "Run kernels while collectives are under way", overlapCollectives},
    // Only a program that is over its budget changes here, and gains transfers.
    {"fit-budget", "Reorder, recompute, split and spill to fit the memory budget", fitBudget},
};

constexpr Pass kSubsteps[] = {
    {"lower-peak", "Order kernels so that fewer values are live", lowerPeak},
    {"recompute", "Compute cheap values again instead of keeping them", recompute},
    {"split-kernels", "Cut large kernels into loops over tiles", splitKernels},
    {"plan-residency", "Decide which values are in RAM, and when", planResidency},
    {"insert-prefetches", "Start loads from file early", insertPrefetches},
};

constexpr Pass kReports[] = {
    {"index-spaces", "Show each op's index space", annotateIndexSpaces},
    {"buffers", "Show where each value lies and what is copied", annotateBuffers},
};

}  // namespace

ArrayRef<Pass> pipeline() { return kPipeline; }
ArrayRef<Pass> substeps() { return kSubsteps; }
ArrayRef<Pass> reports() { return kReports; }

}  // namespace meshwright
