#include "import/sharding/syntax.h"

#include "import/sharding/parser.h"

namespace meshwright::sharding {

Status Parser::finish() {
  if (!in_.atEnd()) in_.expected("no more");
  if (in_.ok()) return {};
  constexpr size_t kMostQuoted = 200;
  std::string quoted = in_.source().take_front(kMostQuoted).str();
  std::ranges::replace_if(quoted, std::not_fn(llvm::isPrint), ' ');
  if (quoted.size() < in_.source().size()) quoted += "...";
  return {StatusCode::InvalidArgument, in_.fault() + ", in " + quoted};
}

Result<std::vector<Sharding>> parseShardings(StringRef text, const Meshes& meshes) {
  Parser parser(text);
  const bool isHlo = text.ltrim().starts_with('{');
  return parser.finish(isHlo ? parser.hloShardings() : parser.shardyShardings(meshes));
}

Result<Meshes> parseMeshes(const SourceMesh& source) {
  Parser parser(source.text);
  return parser.finish(parser.meshes(source.name));
}

Result<Axes> parseManualAxes(StringRef text, const NamedMesh& mesh) {
  Parser parser(text);
  return parser.finish(parser.manualAxes(mesh));
}

Result<DeviceLists> parseDeviceLists(StringRef text, const Meshes& meshes) {
  Parser parser(text);
  return parser.finish(parser.deviceLists(meshes));
}

Dimensions unspecifiedDimensionsIn(StringRef configuration) {
  StringRef list = configuration.split("unspecified_dims=[").second;
  Dimensions dimensions;
  for (int64_t d = 0; !list.consumeInteger(10, d); list = list.ltrim(", ")) dimensions.push_back(d);
  return dimensions;
}

}  // namespace meshwright::sharding
