// Shardy's shardings: <@mesh, [{"x"}, {"y", ?}p1], replicated={"z"}, unreduced={"w"}>
#include "import/sharding/parser.h"

namespace meshwright::sharding {
namespace {

constexpr int64_t kLowestPriority = 1 << 20;

}  // namespace

std::vector<Sharding> Parser::shardyShardings(const Meshes& meshes) {
  const bool isWrapped = in_.accept("#sdy.sharding_per_value");
  if (!isWrapped && in_.peek() != '[') return {shardySharding(meshes)};
  if (isWrapped) in_.expect("<");
  std::vector<Sharding> shardings;
  in_.list("[", "]", [&] { shardings.push_back(shardySharding(meshes)); });
  if (isWrapped) in_.expect(">");
  return shardings;
}

Sharding Parser::shardySharding(const Meshes& meshes) {
  Sharding sharding;
  in_.accept("#sdy.sharding");
  in_.expect("<");
  sharding.mesh = meshOrSymbol(meshes);
  in_.expect(",");
  if (in_.ok()) dimensionsAndAxes(sharding);
  in_.expect(">");
  return sharding;
}

void Parser::dimensionsAndAxes(Sharding& sharding) {
  const NamedMesh& mesh = *sharding.mesh;
  Layout& layout = sharding.layout;
  usedAxes_.clear();
  usedNames_.clear();
  in_.list("[", "]", [&] {
    DimensionLayout& dimension = layout.dimensions.emplace_back();
    dimension.axes = axes(mesh, &dimension.open);
    if (in_.accept("p"))
      dimension.priority = static_cast<int>(std::min(in_.digits(), kLowestPriority));
  });
  while (in_.accept(",") && !in_.startsWith("metadata")) {
    Axes* set = in_.acceptWord("replicated")  ? &layout.replicated
                : in_.acceptWord("unreduced") ? &layout.unreduced
                : in_.acceptWord("manual")    ? &sharding.manual
                                              : nullptr;
    if (!set) return in_.expected("'replicated' or 'unreduced'");
    in_.expect("=");
    in_.acceptWord("sum");
    if (!in_.peekWord().empty()) in_.fail("unsupported unreduced axes: only those of a sum run");
    *set = asSet(axes(mesh));
  }
  // A maximal sharding lists no dimensions, whatever the rank.
  if (mesh.grid.axes.empty() && layout.dimensions.empty()) sharding.kind = Sharding::Kind::Whole;
}

}  // namespace meshwright::sharding
