// The devices of a program being lowered, and the layouts that it gives to its tensors.
#pragma once

#include <map>

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SetVector.h>

#include "import/lowering/program_lowering.h"
#include "import/sharding/syntax.h"
#include "ir/device_ops.h"

namespace meshwright {

/// A function for each device, as `run_parallel` names them.
struct ParallelLaunch {
  struct Channel {
    std::vector<int64_t> senders, receivers;
  };

  /// Devices that run the same function have the same number here.
  std::vector<int64_t> programs;
  std::map<int64_t, Channel> channels;
};

/// The devices as the code being lowered sees them. Each has the number
/// `replica * partitions + partition`. Code for one device may yet be sharded over several.
struct DeviceScope {
  int64_t replicas = 1, partitions = 1;
  /// The axes along which the code sees only its own shard.
  Axes manual;
  /// Zero outside manual code. No two bodies have the same.
  int64_t body = 0;
  const ParallelLaunch* launch = nullptr;

  int64_t devices() const { return replicas * partitions; }
  Axes allAxes() const { return canonical({{1, devices()}}); }
  /// Those that are left to the partitioner.
  Axes freeAxes() const { return without(allAxes(), manual); }
};

/// What a program for several meshes says, beside where its values are.
struct MeshNotes {
  /// Either is null where the compiler is to choose.
  using Home = std::pair<MeshAttr, LayoutAttr>;

  /// Those of arguments, and of the values that stand for results.
  llvm::MapVector<Value, Home> homes;
  llvm::SetVector<mlir::Attribute> schedules;
  bool namesMesh = false;
};

/// Whether the axes of `layout` are distinct ones of a mesh with so many devices.
bool fits(const Layout& layout, int64_t devices);

class Placement {
 public:
  using Layouts = std::vector<std::optional<Layout>>;

  /// In a program for several meshes, shardings may be for one of any size. While this lives, the
  /// code is for that.
  class OwnMesh {
   public:
    OwnMesh(Placement& placement, ArrayRef<sharding::Sharding> shardings);
    ~OwnMesh();
    OwnMesh(const OwnMesh&) = delete;

   private:
    Placement& placement_;
    int64_t partitions_;
    std::optional<Mesh> outer_;
  };

  Placement(ProgramLowering& lowering, const SourceProgram& program, const LayoutRequests& requests)
      : lowering_(lowering), program_(program), requests_(requests) {}

  /// Settles the number of devices and their mesh. `location` is that of `main`.
  void start(const sharding::Survey& survey, mlir::Location location);
  /// Gives `main` its mesh and layouts. Those given are the program's own.
  void finish(FuncOp main, Layouts arguments, Layouts results);

  DeviceScope& scope() { return scope_; }
  int64_t devices() const { return mesh_.size(); }
  const sharding::Meshes& namedMeshes() const { return meshes_; }
  /// Whether ops built now work on whole tensors, as opposed to the scalars of a reduction's body.
  bool atTensorLevel();
  /// Whether a sharding could have any effect here. If not, it is not even parsed.
  bool heedsShardings() {
    return (!scope_.freeAxes().empty() || mayChangeMesh()) && atTensorLevel();
  }

  /// Reads a text or a list of them, which must hold `count` shardings. Empty on failure.
  std::vector<sharding::Sharding> read(mlir::Attribute texts, size_t count,
                                       mlir::Location location);
  /// Nothing if the sharding says nothing about the free axes, or on failure.
  std::optional<Layout> layoutFor(const sharding::Sharding& sharding, RankedTensorType type,
                                  mlir::Location location);
  LayoutAttr toAttribute(const Layout& layout);

  /// These replace tensors with the same in the layouts that the program asks for.
  void constrain(Values& tensors, mlir::Attribute texts, mlir::Location location,
                 ArrayRef<int64_t> openDimensions = {});
  void constrain(Values& tensors, const Layouts& layouts, mlir::Location location);
  /// The layouts of `tensors`, which `values`, the arguments or results of `function`, flatten to.
  /// `orders`, unless it is null, gets the devices of each irregular mesh, by position.
  Layouts layoutsOf(const SourceFunction& function, ArrayRef<ValueId> values,
                    ArrayRef<SourceSharding> shardings, mlir::TypeRange tensors,
                    sharding::DeviceLists* orders = nullptr);
  void addToGroup(Value tensor, int64_t group, mlir::Location location);

  /// Builds an `mw.manual` along further `axes`, or just the body if there are none. `body` makes
  /// shards from shards, and then `resultLayouts` is asked for a layout of each.
  Values buildManual(mlir::Location location, const Axes& axes, ValueRange inputs,
                     std::vector<Layout> inputLayouts, llvm::function_ref<Values(ValueRange)> body,
                     llvm::function_ref<std::vector<Layout>(ValueRange)> resultLayouts);
  /// The same for tensors whose first dimension has an entry for each coordinate along `axes`,
  /// which `body` sees without that dimension.
  Values buildStacked(mlir::Location location, const Axes& axes, ValueRange inputs,
                      llvm::function_ref<Values(ValueRange)> body);
  Layout stackedLayout(const Axes& axes, Type tensor);

  /// The groups that collectives have used, by their attribute, mode and body.
  llvm::DenseMap<std::tuple<mlir::Attribute, int, int64_t>, GroupsAttr> knownGroups;

  MeshNotes meshNotes;

  /// One of `mw`'s channels.
  struct Link {
    int64_t number;
    Type tensor;
    bool isSent = false;
    mlir::LocationAttr receivedAt;
  };
  /// By the program's channel, the operand's position, the sender and the receiver.
  std::map<std::array<int64_t, 4>, Link> links;

 private:
  struct GroupMember {
    Value tensor;
    int64_t group;
    mlir::Location location;
  };

  bool mayChangeMesh() const { return hasSeveralMeshes_ && scope_.body == 0; }
  void finishMeshes(FuncOp main);
  void readMeshes();
  bool checkFits(const sharding::NamedMesh& mesh, mlir::Location location);
  Mesh defaultMesh(int64_t devices) const;
  void applyRequests(FuncOp main, StringRef kind, mlir::TypeRange types,
                     const std::map<int64_t, Layout>& requested, const std::vector<bool>& mayShard,
                     Layouts& layouts);
  /// The type of the shards of `whole` along manual `axes`, or the other way round.
  Type shardType(RankedTensorType whole, const Layout& layout, const Axes& axes,
                 mlir::Location location);
  Type wholeType(RankedTensorType shard, const Layout& layout, const Axes& axes,
                 mlir::Location location);
  Axes manualPrefix(const Axes& dimension, const Axes& axes, mlir::Location location);

  ProgramLowering& lowering_;
  const SourceProgram& program_;
  const LayoutRequests& requests_;
  DeviceScope scope_;
  Mesh mesh_;
  sharding::Meshes meshes_;
  /// The first that has every partition, in order.
  std::shared_ptr<const sharding::NamedMesh> firstMesh_;
  llvm::DenseMap<mlir::Attribute, std::vector<sharding::Sharding>> parsed_;
  /// Our numbers, by the program's number, the body and the shape.
  std::map<std::tuple<int64_t, int64_t, Dimensions>, int64_t> groups_;
  std::vector<GroupMember> groupMembers_;
  int64_t bodies_ = 0;
  bool hasSeveralMeshes_ = false;
};

}  // namespace meshwright
