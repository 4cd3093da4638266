#include "mesh/demand.h"

#include "cluster/block_graph.h"
#include "ir/causes.h"
#include "ir/external_call_op.h"
#include "mesh/flow_graph.h"

namespace meshwright::mesh {
namespace {

mlir::Location whyNeeded(Value value, Operation* user) {
  if (isa<mlir::func::ReturnOp>(user)) return because(value.getLoc(), "it is a result");
  if (isa<WhileOp, CaseOp>(user) && predicateOf(user) == value)
    return because(user->getLoc(), isa<WhileOp>(user) ? "it ends a loop" : "it chooses a branch");
  // A copy in a branch is on the mesh of its input.
  for (Operation* op : {user, value.getDefiningOp()}) {
    auto place = llvm::dyn_cast_if_present<PlaceOp>(op);
    if (place && place.getLoose()) return because(user->getLoc(), "it is a gradient");
    if (place && place.getMoves()) return because(op->getLoc(), "the program asks for it");
  }
  return because(user->getLoc(), "it is read there");
}

}  // namespace

int assignedMeshOf(Value value) {
  value = slotOf(value);
  if (auto result = dyn_cast<mlir::OpResult>(value)) {
    auto on = result.getOwner()->getAttrOfType<mlir::DenseI64ArrayAttr>(kOnAttribute);
    return on ? static_cast<int>(on[result.getResultNumber()]) : kNoMesh;
  }
  auto function = cast<FuncOp>(value.getParentBlock()->getParentOp());
  const unsigned number = cast<mlir::BlockArgument>(value).getArgNumber();
  return static_cast<int>(
      function.getArgAttrOfType<mlir::IntegerAttr>(number, kOnAttribute).getInt());
}

int assignedMeshOfResult(FuncOp function, unsigned number) {
  return static_cast<int>(
      function.getResultAttrOfType<mlir::IntegerAttr>(number, kOnAttribute).getInt());
}

Demand::Demand(FuncOp function) {
  for (Value argument : function.getArguments()) involved_.insert(assignedMeshOf(argument));
  Operation* end = function.front().getTerminator();
  for (auto [number, value] : llvm::enumerate(end->getOperands()))
    pending_.push_back({value, assignedMeshOfResult(function, number), end});
  const MeshTable meshes(function);
  forEachControlBlock(function, [&](mlir::Block& block) {
    for (Operation& op : block) {
      if (isa<ExternalCallOp, ManualOp>(op) && !mlir::isMemoryEffectFree(&op)) perform(&op, meshes);
    }
  });
  while (!pending_.empty()) {
    const Need need = pending_.back();
    pending_.pop_back();
    if (met_.insert({need.value, need.mesh}).second) meet(need);
  }
  if (involved_.empty()) involved_.insert(0);
  numberChannels(function.front());
}

void Demand::perform(Operation* effect, const MeshTable& meshes) {
  int mesh = isa<ManualOp>(effect) ? meshes.firstOfSize(deviceCountAt(effect)) : 0;
  if (effect->getNumResults() > 0) {
    mesh = assignedMeshOf(effect->getResult(0));
  } else if (isa<ManualOp>(effect) && effect->getNumOperands() > 0) {
    const int home = assignedMeshOf(effect->getOperand(0));
    if (home != kNoMesh && meshes[home].getValue().size() == deviceCountAt(effect)) mesh = home;
  }
  involved_.insert(mesh);
  mirrored_.insert({effect, mesh});
  mirror(effect->getParentOp(), mesh);
  for (Value input : effect->getOperands()) pending_.push_back({input, mesh, effect});
}

void Demand::meet(const Need& need) {
  auto [value, mesh, user] = need;
  involved_.insert(mesh);
  mirror(value.getParentBlock()->getParentOp(), mesh);
  if (const int home = assignedMeshOf(value); home != kNoMesh && home != mesh) {
    transfers_[value].push_back({home, mesh, whyNeeded(value, user)});
    return pending_.push_back({value, home, user});
  }
  Operation* op = slotOf(value).getDefiningOp();
  if (!made_.insert({slotOf(value), mesh}).second || !op) return;
  mirror(op, mesh);
  for (Value input : inputsOf(value)) pending_.push_back({input, mesh, op});
}

void Demand::mirror(Operation* construct, int mesh) {
  while (isa<WhileOp, CaseOp>(construct) && mirrored_.insert({construct, mesh}).second) {
    pending_.push_back({predicateOf(construct), mesh, construct});
    construct = construct->getParentOp();
  }
}

void Demand::numberChannels(mlir::Block& block) {
  auto number = [&](ValueRange values) {
    for (Value value : values) {
      auto found = transfers_.find(value);
      if (found == transfers_.end()) continue;
      llvm::sort(found->second, [](const Transfer& a, const Transfer& b) { return a.to < b.to; });
      for (Transfer& transfer : found->second) transfer.channel = channels_++;
    }
  };
  number(block.getArguments());
  for (Operation& op : block) {
    for (mlir::Region& region : op.getRegions()) numberChannels(region.front());
    number(op.getResults());
  }
}

bool Demand::makes(int mesh, Value value) const { return made_.contains({slotOf(value), mesh}); }

ArrayRef<Transfer> Demand::transfersOf(Value value) const {
  auto found = transfers_.find(value);
  return found == transfers_.end() ? ArrayRef<Transfer>() : found->second;
}

}  // namespace meshwright::mesh
