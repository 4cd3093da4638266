// A picture of each layout, with the arrays that have it.
#include <map>
#include <optional>

#include <llvm/ADT/StringExtras.h>

#include "explain/html/parts.h"
#include "explain/report_phrases.h"
#include "layout/mesh_devices.h"
#include "support/byte_size.h"

namespace meshwright::explanation {
namespace {

constexpr size_t kMostCards = 8, kMostMembers = 4, kMostListedDevices = 16;
constexpr int64_t kMostTiles = 8, kHues = 7;
constexpr double kWidth = 224, kHeight = 112, kGap = 2;

/// The direction, down or across, along which some dimensions are drawn.
struct Side {
  /// If there are too many shards to draw, the last tile but one stands for those left out.
  int64_t tiles() const { return count() > kMostTiles ? kMostTiles / 2 : count(); }
  int64_t count() const { return shardCount(axes); }

  std::optional<int64_t> coordinateAt(int64_t tile) const {
    if (tiles() == count() || tile < tiles() - 2) return tile;
    return tile == tiles() - 1 ? std::optional(count() - 1) : std::nullopt;
  }

  Axes axes;
};

/// The last of several sharded dimensions runs across, as does the array's own last dimension.
std::pair<Side, Side> sidesOf(const Layout& layout) {
  Side down, across;
  for (auto [number, dimension] : llvm::enumerate(layout.dimensions)) {
    if (dimension.axes.empty()) continue;
    down.axes = joined(down.axes, std::exchange(across.axes, dimension.axes));
  }
  if (down.axes.empty() && !layout.dimensions.empty() && layout.dimensions.back().axes.empty())
    std::swap(down, across);
  return {down, across};
}

/// For example `0-3`, `0,4` or, beyond `most` numbers, `0,4,..`.
std::string listOf(const std::vector<int64_t>& devices, size_t most) {
  const auto isGap = [](int64_t a, int64_t b) { return b != a + 1; };
  if (devices.size() > 2 && std::ranges::adjacent_find(devices, isGap) == devices.end())
    return std::to_string(devices.front()) + "-" + std::to_string(devices.back());
  Words words;
  for (const int64_t device : llvm::ArrayRef(devices).take_front(most))
    words.push_back(std::to_string(device));
  return llvm::join(words, ",") + (devices.size() > most ? ",.." : "");
}

Html tile(const Box& box, const std::vector<int64_t>& devices, const std::string& style) {
  Html shape = rectangle(
      box, style,
      (devices.size() == 1 ? "device " : "devices ") + listOf(devices, kMostListedDevices));
  for (size_t most = 4; most > 0; --most) {
    if (const Html text = labelInside(box, listOf(devices, most)); !text.empty())
      return shape + text;
  }
  return shape;
}

Html picture(const Report::Array& array, const Mesh& mesh) {
  const auto [down, across] = sidesOf(array.placement);
  std::map<std::pair<int64_t, int64_t>, std::vector<int64_t>> holders;
  for (int64_t row = 0; row < down.tiles(); ++row) {
    for (int64_t column = 0; column < across.tiles(); ++column)
      holders[{down.coordinateAt(row).value_or(0), across.coordinateAt(column).value_or(0)}];
  }
  const std::vector<int64_t> devices = devicesOf(mesh);
  for (int64_t position = 0; position < std::ssize(devices); ++position) {
    const auto drawn =
        holders.find({coordinateOf(down.axes, position), coordinateOf(across.axes, position)});
    if (drawn != holders.end()) drawn->second.push_back(devices[position]);
  }

  const double width = (kWidth + kGap) / static_cast<double>(across.tiles());
  const double height = (kHeight + kGap) / static_cast<double>(down.tiles());
  Html tiles;
  for (int64_t row = 0; row < down.tiles(); ++row) {
    for (int64_t column = 0; column < across.tiles(); ++column) {
      const Box box = {static_cast<double>(column) * width, static_cast<double>(row) * height,
                       width - kGap, height - kGap};
      const auto y = down.coordinateAt(row), x = across.coordinateAt(column);
      const int64_t hue = (row * across.tiles() + column) % kHues;
      tiles += y && x ? tile(box, holders[{*y, *x}],
                             holders.size() == 1 ? "plain" : "hue" + std::to_string(hue))
                      : labelInside(box, "...");
    }
  }
  return drawing(kWidth, kHeight, "The devices that hold each shard", tiles);
}

struct Member {
  const Report::Array* array;
  const char* role;

  std::string name() const {
    return array->source.file.empty() ? array->name : describe(array->source) + " " + array->name;
  }
};

std::vector<Member> membersOf(const Report& report) {
  std::vector<Member> members;
  members.reserve(report.arguments.size() + report.results.size() + report.values.size());
  for (const Report::Array& each : report.arguments)
    members.push_back({&each, each.donated ? "donated argument" : "argument"});
  for (const Report::Array& each : report.results) members.push_back({&each, "result"});
  for (const Report::Array& each : report.values) members.push_back({&each, "value"});
  return members;
}

Html card(const std::vector<Member>& members, const Report& report) {
  std::multimap<int64_t, Member, std::greater<>> bySize;
  for (const Member& member : members) bySize.emplace(member.array->shape.bytes(), member);
  const Report::Array& first = *members.front().array;
  const Mesh& mesh = report.meshes.empty() ? report.mesh : report.meshes[first.mesh].mesh;
  const int64_t shards = shardCount(first.placement.shardingAxes());
  const int64_t holders = mesh.size() / shards;
  const std::string spread =
      (shards == 1 ? "whole" : counted(shards, "shard") + ", each") + " on " +
      counted(holders, "device") +
      (report.meshes.empty() ? "" : " of mesh " + meshOf(first.mesh, report));
  Html content = styled("div", "code", layoutOf(first)) + styled("div", "small", spread) +
                 picture(first, mesh);
  for (size_t listed = 0; const auto& [bytes, member] : bySize) {
    if (listed++ == kMostMembers) break;
    const std::string line = describe(member.array->source);
    content +=
        styled("div", "member",
               element("span", {{"title", member.name()}}, line.empty() ? member.name() : line) +
                   styled("span", "small", member.array->shape.toString()));
  }
  if (members.size() > kMostMembers)
    content +=
        styled("div", "small", "and " + std::to_string(members.size() - kMostMembers) + " more");
  return styled("div", "card", content) + "\n";
}

Html cards(const std::vector<Member>& members, const Report& report) {
  std::map<std::pair<size_t, std::string>, std::vector<Member>> alike;
  for (const Member& member : members) {
    if (!member.array->layout.empty())
      alike[{member.array->mesh, layoutOf(*member.array)}].push_back(member);
  }
  std::multimap<double, const std::vector<Member>*, std::greater<>> bySize;
  for (const auto& [layout, group] : alike) {
    double bytes = 0;
    for (const Member& member : group) bytes += static_cast<double>(member.array->shape.bytes());
    bySize.emplace(bytes, &group);
  }
  Html content;
  for (size_t drawn = 0; const auto& [bytes, group] : bySize) {
    if (drawn++ == kMostCards) break;
    content += card(*group, report);
  }
  return styled("div", "cards", content);
}

}  // namespace

Html layoutSection(const Report& report) {
  const std::vector<Member> members = membersOf(report);
  const bool sharded = report.devices() > 1;
  HtmlTable table({"~name", "role", "mesh", "shape", "layout", "shard", ">size"});
  for (const Member& member : members) {
    const Report::Array& array = *member.array;
    table.add({member.name(), member.role, meshOf(array.mesh, report), array.shape.toString(),
               sharded ? layoutOf(array) : "", sharded ? array.shard.toString() : "",
               formatBytes(array.shard.bytes())},
              static_cast<double>(array.shard.bytes()));
  }
  if (members.empty()) return {};
  if (!sharded) return section("Arguments and results", "Largest first.", table.toHtml(8));
  return section(
      "Layouts",
      "The layouts that hold the most data. Each picture is an array cut into its "
      "shards, with the devices that hold them.",
      cards(members, report) + folded("Every array, by size on a device", table.toHtml(0)));
}

}  // namespace meshwright::explanation
