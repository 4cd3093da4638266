// HLO's shardings and groups of devices: {devices=[2,1,2]<=[2,2]T(1,0) last_tile_dim_replicate}
#include "import/sharding/parser.h"

namespace meshwright::sharding {
namespace {

using enum Sharding::Kind;

int64_t deviceAt(const NamedMesh& mesh, int64_t position) {
  return mesh.listed.empty() ? withCoordinate(mesh.order, 0, position) : mesh.listed[position];
}

/// The groups of devices whose positions differ only along `axes`.
DeviceLists groupsAlong(const NamedMesh& mesh, const Axes& axes) {
  DeviceLists groups;
  for (int64_t first = 0, size = mesh.grid.size(); first < size; ++first) {
    if (coordinateOf(axes, first) != 0) continue;
    std::vector<int64_t>& group = groups.emplace_back(shardCount(axes));
    for (auto [coordinate, device] : llvm::enumerate(group))
      device = deviceAt(mesh, withCoordinate(axes, first, static_cast<int64_t>(coordinate)));
  }
  return groups;
}

}  // namespace

void Parser::skipComment() {
  if (!in_.accept("/*")) return;
  in_.seek(std::min(in_.source().find("*/", in_.offset()), in_.source().size()));
  in_.expect("*/");
}

// That of a tuple lists those of all its arrays.
std::vector<Sharding> Parser::hloShardings() {
  const size_t start = in_.offset();
  in_.expect("{");
  const bool isTuple = !llvm::isAlpha(in_.peek());
  in_.seek(start);
  if (!isTuple) return {hloSharding()};
  std::vector<Sharding> shardings;
  in_.list("{", "}", [&] {
    skipComment();
    shardings.push_back(hloSharding());
  });
  return shardings;
}

Sharding Parser::hloSharding() {
  Sharding sharding{.kind = Whole};
  in_.expect("{");
  if (in_.acceptWord("mesh")) namedSharding(sharding);
  while (in_.ok() && !in_.accept("}")) {
    if (!sharding.mesh && in_.acceptWord("devices")) {
      tiles(sharding);
    } else if (in_.acceptWord("manual")) {
      sharding.kind = Manual;
    } else if (in_.acceptWord("unreduced")) {
      sharding.kind = Unreduced;
    } else if (in_.acceptWord("unknown")) {
      sharding.kind = Unknown;
    } else if (in_.acceptWord("shard_as") || in_.acceptWord("shard_like")) {
      sharding.group = in_.digits();
    } else if (in_.acceptWord("metadata")) {
      in_.expect("=");
      in_.skipGroup();
    } else if (in_.acceptWord("device")) {
      in_.expect("=");
      in_.integer();
    } else if (!in_.acceptWord("replicated") && !in_.acceptWord("maximal")) {
      in_.expected("a sharding");
    }
  }
  return sharding;
}

// ['x'=2,'y'=2], device_ids=([2,2]T(1,0))
NamedMesh Parser::hloMesh() {
  NamedMesh mesh = meshAxes();
  in_.accept(",");
  if (in_.acceptWord("device_ids")) {
    in_.expect("=");
    in_.expect("(");
    in_.peek() == '[' ? iotaOrder(mesh) : listedOrder(mesh, numbers());
    in_.expect(")");
    in_.accept(",");
  }
  return mesh;
}

void Parser::namedSharding(Sharding& sharding) {
  sharding.mesh = std::make_shared<NamedMesh>(hloMesh());
  if (in_.peek() != '[') return;
  sharding.kind = Tiled;
  dimensionsAndAxes(sharding);
}

void Parser::tiles(Sharding& sharding) {
  NamedMesh mesh;
  std::vector<MeshAxis>& counts = mesh.grid.axes;
  in_.expect("=");
  in_.list("[", "]", [&] {
    if (std::ssize(counts) > 2 * kMaxRank) in_.fail("too many dimensions");
    counts.push_back({"", count(kMaxDevices / mesh.grid.size())});
  });
  std::vector<int64_t> devices;
  in_.accept("<=") ? iotaOrder(mesh) : void(devices = numbers());

  // What each of the last dimensions of the tiles stands for.
  SmallVector<StringRef, 3> roles;
  if (in_.acceptWord("last_tile_dim_replicate")) {
    roles.push_back("replicated");
  } else if (in_.acceptWord("last_tile_dims")) {
    in_.expect("=");
    in_.list("{", "}", [&] {
      if (!llvm::is_contained<StringRef>({"manual", "replicated", "unreduced"}, in_.peekWord()))
        in_.expected("'manual', 'replicated' or 'unreduced'");
      roles.push_back(in_.word());
    });
  }
  if (roles.size() > counts.size()) in_.fail("the tiles have too few dimensions");
  if (!in_.ok()) return;
  if (std::ssize(devices) == mesh.grid.size() && !roles.empty() && roles.back() == "replicated") {
    // The order of those who hold the same tile says nothing.
    for (auto tile = devices.begin(); tile != devices.end(); tile += counts.back().size)
      std::sort(tile, tile + counts.back().size);
  }
  if (!devices.empty()) listedOrder(mesh, std::move(devices));
  if (!in_.ok()) return;

  const size_t rank = counts.size() - roles.size();
  int64_t stride = mesh.grid.size();
  for (auto [d, tiles] : llvm::enumerate(counts)) {
    stride /= tiles.size;
    const Axes axes = mesh.digitsOf({stride, tiles.size}).value_or(Axes());
    if (d < rank) {
      sharding.layout.dimensions.push_back({axes});
    } else if (roles[d - rank] != "replicated") {
      Axes& set = roles[d - rank] == "manual" ? sharding.manual : sharding.layout.unreduced;
      set = asSet(joined(set, axes));
    }
  }
  sharding.kind = Tiled;
  sharding.mesh = std::make_shared<NamedMesh>(std::move(mesh));
}

// {{0,1},{2,3}}, [2,2]<=[4], mesh['x'=2,'y'=2] {'y'}, or @mesh {"y"}
DeviceLists Parser::deviceLists(const Meshes& meshes) {
  DeviceLists lists;
  if (in_.peek() == '{') {
    in_.list("{", "}", [&] {
      std::vector<int64_t>& list = lists.emplace_back();
      in_.list("{", "}", [&] { list.push_back(in_.digits()); });
    });
    return lists;
  }
  NamedMesh mesh;
  Axes along;
  if (in_.peek() != '[') {
    if (in_.acceptWord("mesh")) {
      mesh = hloMesh();
    } else if (const auto named = meshOrSymbol(meshes)) {
      mesh = *named;
    }
    in_.list("{", "}", [&] { along = joined(along, {axis(mesh)}); });
  } else {
    in_.expect("[");
    const int64_t groups = count(kMaxDevices);
    in_.expect(",");
    along = canonical({{1, count(kMaxDevices / groups)}});
    in_.expect("]");
    in_.expect("<=");
    mesh.grid.axes = {{"", groups * shardCount(along)}};
    iotaOrder(mesh);
  }
  return in_.ok() ? groupsAlong(mesh, along) : lists;
}

}  // namespace meshwright::sharding
