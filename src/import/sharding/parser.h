// The grammar behind `syntax.h`. HLO has borrowed Shardy's meshes and axes, in other quotes.
#pragma once

#include <llvm/ADT/StringSet.h>

#include "import/sharding/syntax.h"
#include "import/text/scanner.h"

namespace meshwright::sharding {

/// After a fault, every rule returns something harmless.
class Parser {
 public:
  explicit Parser(StringRef text) : in_(text) {}

  template <typename T>
  Result<T> finish(T value) {
    Status status = finish();
    return status.ok() ? Result<T>(std::move(value)) : status;
  }

  // In mesh_syntax.cpp.
  Meshes meshes(StringRef name);
  Axes manualAxes(const NamedMesh& mesh);
  // In shardy_syntax.cpp.
  std::vector<Sharding> shardyShardings(const Meshes& meshes);
  // In hlo_syntax.cpp.
  std::vector<Sharding> hloShardings();
  DeviceLists deviceLists(const Meshes& meshes);

 private:
  Status finish();
  std::string name();
  /// From 1 to `most`.
  int64_t count(int64_t most);
  std::vector<int64_t> numbers();
  NamedMesh meshAxes();
  NamedMesh shardyMesh();
  /// By its symbol, or written in place. May be null after a fault.
  std::shared_ptr<const NamedMesh> meshOrSymbol(const Meshes& meshes);
  /// Each sets the order of `mesh`, which has its axes, from what follows.
  void iotaOrder(NamedMesh& mesh);
  void listedOrder(NamedMesh& mesh, std::vector<int64_t> devices);
  Axis axis(const NamedMesh& mesh);
  /// `{"x", "y":(1)2}`. None may overlap an earlier one of the same sharding.
  Axes axes(const NamedMesh& mesh, bool* open = nullptr);

  Sharding shardySharding(const Meshes& meshes);
  void dimensionsAndAxes(Sharding& sharding);

  Sharding hloSharding();
  NamedMesh hloMesh();
  void namedSharding(Sharding& sharding);
  void tiles(Sharding& sharding);
  void skipComment();

  text::Scanner in_;
  /// What the current sharding has used.
  Axes usedAxes_;
  llvm::StringSet<> usedNames_;
};

}  // namespace meshwright::sharding
