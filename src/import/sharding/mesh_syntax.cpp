// Meshes, the order of their devices, and their axes.
#include "import/sharding/parser.h"
#include "layout/route.h"

namespace meshwright::sharding {
namespace {

using llvm::Twine;

Axes defaultOrder(const Mesh& grid) { return canonical({{1, grid.size()}}); }

void setOrder(NamedMesh& mesh, const std::optional<Axes>& order) {
  mesh.order = order.value_or(Axes());
  int64_t stride = 1;
  mesh.isIrregular = !order;
  for (const MeshAxis& axis : llvm::reverse(mesh.grid.axes)) {
    mesh.isIrregular |= !mesh.digitsOf({stride, axis.size});
    stride *= axis.size;
  }
  if (mesh.isIrregular) mesh.order = defaultOrder(mesh.grid);
}

bool isPermutation(ArrayRef<int64_t> numbers, size_t count) {
  return llvm::equal(llvm::seq<int64_t>(count), [&] {
    std::vector<int64_t> sorted = numbers.vec();
    llvm::sort(sorted);
    return sorted;
  }());
}

}  // namespace

std::optional<Axes> NamedMesh::digitsOf(Axis axis) const {
  if (axis.size == 1) return Axes();
  const int64_t above = grid.size() / axis.span();
  const Axes major = prefixDividing(order, above);
  Axes digits = prefixDividing(without(order, major), axis.size);
  if (shardCount(major) != above || shardCount(digits) != axis.size) return std::nullopt;
  return digits;
}

std::string Parser::name() {
  if (!in_.accept("'")) return in_.wordOrString();
  StringRef source = in_.source();
  const size_t start = source.rfind('\'', in_.offset()) + 1, end = source.find('\'', start);
  in_.seek(std::min(end, source.size()));
  in_.expect("'");
  return source.slice(start, end).str();
}

int64_t Parser::count(int64_t most) {
  const int64_t number = in_.digits();
  if (number >= 1 && number <= most) return number;
  in_.fail("expected a size from 1 to " + Twine(most) + ", but found " + Twine(number));
  return 1;
}

std::vector<int64_t> Parser::numbers() {
  std::vector<int64_t> list = {in_.digits()};
  while (in_.accept(",")) list.push_back(in_.digits());
  return list;
}

// ["x"=2, "y"=4]
NamedMesh Parser::meshAxes() {
  NamedMesh mesh;
  in_.list("[", "]", [&] {
    std::string axis = name();
    if (mesh.grid.find(axis)) in_.fail("the mesh repeats the axis '" + axis + "'");
    if (std::ssize(mesh.grid.axes) == kMaxRank)
      in_.fail("a mesh has at most " + Twine(kMaxRank) + " axes");
    in_.expect("=");
    mesh.grid.axes.push_back({axis, count(kMaxDevices / mesh.grid.size())});
  });
  mesh.order = defaultOrder(mesh.grid);
  return mesh;
}

// [2,4]T(1,0): all numbers in an array of that shape, transposed.
void Parser::iotaOrder(NamedMesh& mesh) {
  Axes digits;
  int64_t total = 1;
  in_.list("[", "]", [&] { total *= digits.emplace_back(1, count(kMaxDevices / total)).size; });
  if (total != mesh.grid.size())
    return in_.fail("expected " + Twine(mesh.grid.size()) + " devices, but found " + Twine(total));
  for (Axis& digit : digits) digit.stride = total /= digit.size;
  if (in_.accept("T(")) {
    const std::vector<int64_t> permutation = numbers();
    in_.expect(")");
    if (!isPermutation(permutation, digits.size())) return in_.fail("'T' needs a permutation");
    const Axes original = digits;
    for (auto [digit, d] : llvm::zip(digits, permutation)) digit = original[d];
  }
  digits = canonical(digits);
  setOrder(mesh, digits);
  if (!mesh.isIrregular) return;
  for (int64_t position = 0; position < mesh.grid.size(); ++position)
    mesh.listed.push_back(withCoordinate(digits, 0, position));
}

void Parser::listedOrder(NamedMesh& mesh, std::vector<int64_t> devices) {
  const int64_t size = mesh.grid.size();
  // A mesh of one may be any device.
  if (size == 1 && devices.size() == 1) {
    if (mesh.grid.axes.empty()) mesh.listed = std::move(devices);
    return;
  }
  if (std::ssize(devices) != size || !isPermutation(devices, size))
    return in_.fail("expected each of " + Twine(size) + " devices once");
  DeviceGroups all = DeviceGroups::fromLists({devices}, size);
  setOrder(mesh, all.lists.empty() ? std::optional(all.axes) : std::nullopt);
  mesh.listed = std::move(devices);
}

// #sdy.mesh<["x"=2], device_ids=[1, 0]>
NamedMesh Parser::shardyMesh() {
  in_.accept("#sdy.");
  in_.acceptWord("mesh");
  in_.expect("<");
  NamedMesh mesh = in_.peek() == '[' ? meshAxes() : NamedMesh();
  in_.accept(",");
  if (in_.acceptWord("device_ids")) {
    in_.expect("=");
    std::vector<int64_t> devices;
    in_.list("[", "]", [&] { devices.push_back(in_.digits()); });
    if (!devices.empty()) listedOrder(mesh, std::move(devices));
  }
  in_.expect(">");
  return mesh;
}

std::shared_ptr<const NamedMesh> Parser::meshOrSymbol(const Meshes& meshes) {
  if (in_.peek() != '@') return std::make_shared<NamedMesh>(shardyMesh());
  const std::string symbol = in_.symbol();
  if (!meshes.contains(symbol)) in_.fail("there is no mesh named '" + symbol + "'");
  return meshes.lookup(symbol);
}

Meshes Parser::meshes(StringRef name) {
  Meshes meshes;
  auto define = [&](StringRef key) { meshes[key] = std::make_shared<NamedMesh>(shardyMesh()); };
  if (in_.peek() != '{') {
    define(name);
    return meshes;
  }
  in_.list("{", "}", [&] {
    const std::string key = in_.wordOrString();
    in_.expect("=");
    define(key);
  });
  return meshes;
}

// "x" or "x":(2)4, as digits of the position.
Axis Parser::axis(const NamedMesh& mesh) {
  const std::string named = name();
  const std::optional<Axis> whole = mesh.grid.find(named);
  if (!whole) {
    const auto known = llvm::map_range(mesh.grid.axes, std::mem_fn(&MeshAxis::name));
    in_.fail("unknown axis '" + named + "': the mesh has [" + llvm::join(known, ", ") + "]");
    return {};
  }
  Axis axis = *whole;
  if (in_.accept(":")) {
    in_.expect("(");
    const int64_t above = count(kMaxDevices);
    in_.expect(")");
    const int64_t size = count(kMaxDevices);
    if (whole->size % (above * size) != 0) in_.fail("a sub-axis does not divide '" + named + "'");
    axis = {whole->span() / above / size, size};
  }
  if (!in_.ok()) return {};
  const bool isNewName = usedNames_.insert(named).second;
  if (axis.size == 1 ? !isNewName : !independent(usedAxes_, {axis})) {
    in_.fail("repeated axis '" + named + "'");
    return {};
  }
  usedAxes_ = joined(usedAxes_, {axis});
  return axis;
}

Axes Parser::axes(const NamedMesh& mesh, bool* open) {
  Axes positions;
  in_.list("{", "}", [&] {
    if (open && in_.accept("?")) {
      *open = true;
    } else {
      positions.push_back(axis(mesh));
    }
  });
  Axes all;
  for (Axis each : canonical(positions)) {
    std::optional<Axes> digits = mesh.digitsOf(each);
    if (!digits) in_.fail("unsupported sub-axis: it cuts across the order of the mesh's devices");
    all = joined(all, digits.value_or(Axes()));
  }
  return all;
}

// #sdy<manual_axes{"x"}>, or just the list.
Axes Parser::manualAxes(const NamedMesh& mesh) {
  const bool isWrapped = in_.accept("#sdy<manual_axes");
  Axes manual = asSet(axes(mesh));
  if (isWrapped) in_.expect(">");
  return manual;
}

}  // namespace meshwright::sharding
