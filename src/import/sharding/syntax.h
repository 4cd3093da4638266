// What Shardy's and HLO's annotations say. Readers keep them as text, which is parsed here.
#pragma once

#include <memory>

#include <llvm/ADT/StringMap.h>

#include "import/source_program.h"
#include "layout/layout.h"

namespace meshwright::sharding {

using DeviceLists = std::vector<std::vector<int64_t>>;

struct NamedMesh {
  /// Without devices. That of an empty or a maximal mesh has no axes.
  Mesh grid;
  /// The digits of a device's number that make up its position. Where the mesh's axes are no such
  /// digits, the mesh is irregular, and this is the default order instead.
  Axes order;
  bool isIrregular = false;
  /// The device at each position, if the text lists them or the mesh is irregular.
  std::vector<int64_t> listed;

  /// An axis of positions, as digits of a device's number, if it is any.
  std::optional<Axes> digitsOf(Axis axis) const;
};

using Meshes = llvm::StringMap<std::shared_ptr<const NamedMesh>>;

struct Sharding {
  enum class Kind : uint8_t {
    Tiled,      ///< Only this kind has dimensions in its layout.
    Whole,      ///< Replicated, or on one device.
    Manual,     ///< Along all axes.
    Unreduced,  ///< Along all axes.
    Unknown,
  };

  Kind kind = Kind::Tiled;
  Layout layout;
  /// HLO's tiles make a mesh without names. Null if the text implies none.
  std::shared_ptr<const NamedMesh> mesh;
  /// In HLO, the axes along which the tensor is already a shard.
  Axes manual;
  /// In HLO, a number that it shares with those that it should be sharded like.
  std::optional<int64_t> group;
};

/// One of Shardy's or HLO's shardings, or a list of them.
Result<std::vector<Sharding>> parseShardings(StringRef text, const Meshes& meshes);
Result<Meshes> parseMeshes(const SourceMesh& source);
Result<Axes> parseManualAxes(StringRef text, const NamedMesh& mesh);
/// HLO's `replica_groups` or `source_target_pairs`, or one of Shardy's meshes and some of its axes.
Result<DeviceLists> parseDeviceLists(StringRef text, const Meshes& meshes);

/// The dimensions that `unspecified_dims=[0,1]` leaves open, in the configuration of a custom call.
Dimensions unspecifiedDimensionsIn(StringRef configuration);

}  // namespace meshwright::sharding
