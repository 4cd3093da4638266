// Any assignment is correct, since values are sent to wherever they are read. This one follows the
// program's wishes, and otherwise tries to send little:
//
// 1. From the places that the program names, an op goes to the mesh of its weightiest operand.
// 2. What is left goes to the mesh of its first user.
// 3. Both again, from the arguments that are on the first mesh only because nothing else was said.
#include "ir/external_call_op.h"
#include "mesh/flow_graph.h"
#include "mesh/mesh_table.h"
#include "mesh/passes.h"
#include "mesh/sourceless.h"

namespace meshwright {
namespace mesh {
namespace {

/// How strongly a value draws its users to its mesh.
enum class Pull : uint8_t {
  None,
  /// A scalar, or what follows only from one. It costs nothing to send.
  Faint,
  /// A gradient, which is on its way to the mesh of the values that it will meet.
  Loose,
  Firm,
  /// It keeps its mesh, whatever its operands do.
  Fixed,
};

struct Seat {
  int mesh = kNoMesh;
  Pull pull = Pull::None;
};

/// A broadcast is repeated where it is read, so that only its input travels.
bool isRepeated(Operation* op) { return llvm::isa_and_present<BroadcastOp>(op); }

class Assigner {
 public:
  explicit Assigner(FuncOp function)
      : function_(function),
        meshes_(function),
        graph_(function),
        sourceless_(findSourceless(graph_)),
        seats_(graph_.size()) {}

  void run() {
    seatAnchors();
    followOperands();
    seatFixedResults();
    followUsers();
    for (mlir::BlockArgument argument : function_.getArguments()) {
      if (isOnFirstMesh(argument)) seat(graph_.nodeOf(argument), 0, Pull::Fixed);
    }
    followOperands();
    followUsers();
    followOperands();
    for (int node = 0; node < graph_.size(); ++node) {
      if (seats_[node].mesh == kNoMesh) seat(node, 0, Pull::Fixed);
    }
    annotate();
  }

 private:
  bool isOnFirstMesh(Value value) {
    auto argument = dyn_cast<mlir::BlockArgument>(value);
    return argument && !function_.getArgAttr(argument.getArgNumber(), kMeshAttribute);
  }

  /// Manual code needs a mesh of its own size.
  void seat(int node, int mesh, Pull pull) {
    Operation* op = graph_[node].op();
    if (llvm::isa_and_present<ManualOp>(op) && deviceCountAt(op) != meshes_[mesh].getValue().size())
      mesh = meshes_.firstOfSize(deviceCountAt(op));
    seats_[node] = {mesh, pull};
  }

  void seatAnchors() {
    for (mlir::BlockArgument argument : function_.getArguments()) {
      if (auto mesh = function_.getArgAttrOfType<MeshAttr>(argument.getArgNumber(), kMeshAttribute))
        seat(graph_.nodeOf(argument), meshes_.numberOf(mesh), Pull::Fixed);
    }
    function_.walk<mlir::WalkOrder::PreOrder>([&](Operation* op) {
      if (auto place = dyn_cast<PlaceOp>(op))
        seat(graph_.nodeOf(place), meshes_.numberOf(place.getMesh()), Pull::Fixed);
      // On one mesh, effects keep their order.
      auto call = dyn_cast<ExternalCallOp>(op);
      if (call && call.getHasEffects() && call.getNumResults() > 0)
        seat(graph_.nodeOf(call.getResult(0)), 0, Pull::Fixed);
      return isa<FuncOp, WhileOp, CaseOp>(op) ? mlir::WalkResult::advance()
                                              : mlir::WalkResult::skip();
    });
  }

  void seatFixedResults() {
    for (auto [number, value] : llvm::enumerate(yieldedBy(function_.getBody()))) {
      auto mesh = function_.getResultAttrOfType<MeshAttr>(number, kMeshAttribute);
      const int node = graph_.nodeOf(value);
      if (mesh && mayFollowUsers(node)) seat(node, meshes_.numberOf(mesh), Pull::Fixed);
    }
  }

  /// With the bytes that it would take to go without the value.
  std::pair<Pull, int64_t> pullOf(int node) const {
    Operation* op = graph_[node].op();
    const Value sent = isRepeated(op) ? op->getOperand(0) : graph_[node].value;
    auto place = llvm::dyn_cast_if_present<PlaceOp>(op);
    const Pull most = sourceless_[node] || countOf(sent) <= 1 ? Pull::Faint
                      : place && place.getLoose()             ? Pull::Loose
                                                              : Pull::Firm;
    return {std::min(seats_[node].pull, most), bytesOf(sent)};
  }

  void followOperands() {
    graph_.settleForward([&](int node) {
      const auto& inputs = graph_[node].inputs;
      const int* weightiest =
          llvm::max_element(inputs, [&](int a, int b) { return pullOf(a) < pullOf(b); });
      if (inputs.empty() || pullOf(*weightiest).first <= seats_[node].pull) return false;
      seat(node, seats_[*weightiest].mesh, pullOf(*weightiest).first);
      return true;
    });
    for (Seat& each : seats_) {
      if (each.mesh != kNoMesh) each.pull = Pull::Fixed;
    }
  }

  /// A part of an argument is cut out where the argument is, so that no more than it travels.
  bool mayFollowUsers(int node) {
    auto slice = llvm::dyn_cast_if_present<SliceOp>(graph_[node].op());
    const Value source = slice ? slotOf(slice->getOperand(0)) : graph_[node].value;
    return seats_[node].mesh == kNoMesh && !sourceless_[node] && !isOnFirstMesh(source);
  }

  void followUsers() {
    graph_.settleBackward([&](int node) {
      if (!mayFollowUsers(node)) return false;
      for (int user : llvm::concat<const int>(graph_[node].users, graph_[node].decided)) {
        if (seats_[user].mesh == kNoMesh) continue;
        seat(node, seats_[user].mesh, Pull::Fixed);
        return true;
      }
      return false;
    });
  }

  int meshOfValue(Value value) const {
    const int node = graph_.nodeOf(value);
    return sourceless_[node] || isRepeated(value.getDefiningOp()) ? kNoMesh : seats_[node].mesh;
  }

  /// A copy in a branch stays with its input, which is then sent only if the branch is taken.
  int meshOfResult(Value result) const {
    auto place = result.getDefiningOp<PlaceOp>();
    const bool sendsFromBranch = place && place.getMoves() && isa<CaseOp>(place->getParentOp()) &&
                                 place.getInput().getParentBlock() != place->getBlock();
    return meshOfValue(sendsFromBranch ? place.getInput() : result);
  }

  void annotate() {
    mlir::Builder builder(function_.getContext());
    function_.walk<mlir::WalkOrder::PreOrder>([&](Operation* op) {
      SmallVector<int64_t> on;
      for (Value result : op->getResults()) on.push_back(meshOfResult(result));
      if (llvm::any_of(on, [](int64_t mesh) { return mesh != kNoMesh; }))
        op->setDiscardableAttr(kOnAttribute, builder.getDenseI64ArrayAttr(on));
      return isa<FuncOp, WhileOp, CaseOp>(op) ? mlir::WalkResult::advance()
                                              : mlir::WalkResult::skip();
    });

    auto settled = [&](mlir::DictionaryAttr attributes, Value value) {
      mlir::NamedAttrList list(attributes);
      const mlir::Attribute asked = list.erase(kMeshAttribute);
      const int mesh = !asked                 ? 0
                       : isa<MeshAttr>(asked) ? meshes_.numberOf(cast<MeshAttr>(asked))
                                              : seats_[graph_.nodeOf(value)].mesh;
      list.set(kOnAttribute, builder.getI64IntegerAttr(mesh));
      return list.getDictionary(builder.getContext());
    };
    SmallVector<mlir::DictionaryAttr> arguments, results;
    function_.getAllArgAttrs(arguments);
    function_.getAllResultAttrs(results);
    for (auto [attributes, value] : llvm::zip(arguments, function_.getArguments()))
      attributes = settled(attributes, value);
    for (auto [attributes, value] : llvm::zip(results, yieldedBy(function_.getBody())))
      attributes = settled(attributes, value);
    function_.setAllArgAttrs(arguments);
    function_.setAllResultAttrs(results);
    function_->setAttr(kMeshesAttribute, meshes_.toAttribute(builder.getContext()));
  }

  FuncOp function_;
  MeshTable meshes_;
  FlowGraph graph_;
  llvm::BitVector sourceless_;
  std::vector<Seat> seats_;
};

}  // namespace
}  // namespace mesh

LogicalResult assignMeshes(FuncOp function, PassContext&) {
  if (mesh::hasSeveralMeshes(function)) mesh::Assigner(function).run();
  return success();
}

}  // namespace meshwright
