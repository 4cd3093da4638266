// What each mesh must compute, mirror and receive, for the results and effects of a function whose
// meshes are assigned. Nothing else is kept, so nothing unused is ever sent.
#pragma once

#include "mesh/mesh_table.h"

namespace meshwright::mesh {

/// What `mw.on` says.
int assignedMeshOf(Value value);
int assignedMeshOfResult(FuncOp function, unsigned number);

struct Transfer {
  int from, to;
  /// Why the receiver needs it; see `ir/causes.h`.
  mlir::Location location;
  int64_t channel = 0;
};

class Demand {
 public:
  explicit Demand(FuncOp function);

  /// Whether the mesh has any argument, result or work.
  bool involves(int mesh) const { return involved_.contains(mesh); }
  /// Any name of a loop's slot stands for all.
  bool makes(int mesh, Value value) const;
  /// Whether the mesh has a copy of a loop or a branch, or performs an effect.
  bool mirrors(int mesh, Operation* construct) const {
    return mirrored_.contains({construct, mesh});
  }
  ArrayRef<Transfer> transfersOf(Value value) const;

 private:
  struct Need {
    Value value;
    int mesh;
    Operation* user;
  };

  /// Has one mesh run an op that has effects, whether or not its results are needed.
  void perform(Operation* effect, const MeshTable& meshes);
  void meet(const Need& need);
  /// With the loops and branches around it.
  void mirror(Operation* construct, int mesh);
  void numberChannels(mlir::Block& block);

  std::vector<Need> pending_;
  llvm::DenseSet<int> involved_;
  llvm::DenseSet<std::pair<Value, int>> met_, made_;
  llvm::DenseSet<std::pair<Operation*, int>> mirrored_;
  llvm::DenseMap<Value, SmallVector<Transfer, 1>> transfers_;
  int64_t channels_ = 0;
};

}  // namespace meshwright::mesh
