#include "tensorflow/formats/saved_model.h"

#include <filesystem>

#include "tensorflow/formats/graph_codec.h"
#include "tensorflow/formats/graph_def.h"
#include "tensorflow/formats/graph_file.h"
#include "tensorflow/formats/schema.h"
#include "tensorflow/formats/values.h"

namespace meshwright::tf {
namespace {

namespace fs = std::filesystem;
using protobuf::bytesIn;
using protobuf::kKey;
using protobuf::kValue;
using protobuf::repeatedIn;
using schema::field;

constexpr std::string_view kGraphFiles[] = {"saved_model.pb", "saved_model.pbtxt"};

std::map<std::string, SignatureTensor> decodeTensors(std::string_view signature, uint32_t number) {
  std::map<std::string, SignatureTensor> tensors;
  for (const std::string_view entry : repeatedIn(signature, number)) {
    const std::string_view info = bytesIn(entry, kValue);
    SignatureTensor& tensor = tensors[std::string(bytesIn(entry, kKey))];
    tensor.tensorName = bytesIn(info, field("TensorInfo", "name"));
    tensor.type = static_cast<DataType>(protobuf::integerIn(info, field("TensorInfo", "dtype")));
    // A shape that is left out is unknown, whereas an empty one is a scalar's.
    for (const std::string_view shape : repeatedIn(info, field("TensorInfo", "tensor_shape"))) {
      tensor.shape = decodeShape(shape);
    }
  }
  return tensors;
}

void decodeEntryPoints(std::string_view metaGraph, MetaGraph& graph) {
  for (const auto entry : repeatedIn(metaGraph, field("MetaGraphDef", "signature_def"))) {
    const std::string name(bytesIn(entry, kKey));
    if (name == "__saved_model_init_op" || name == "__saved_model_train_op") continue;
    const std::string_view message = bytesIn(entry, kValue);
    graph.signatures[name] = {decodeTensors(message, field("SignatureDef", "inputs")),
                              decodeTensors(message, field("SignatureDef", "outputs"))};
  }
  graph.restoreNode = bytesIn(bytesIn(metaGraph, field("MetaGraphDef", "saver_def")),
                              field("SaverDef", "restore_op_name"));
}

bool isPresent(const fs::path& path) {
  std::error_code ignored;
  return exists(path, ignored);
}

bool isFolder(const fs::path& path) {
  std::error_code ignored;
  return is_directory(path, ignored);
}

std::optional<fs::path> graphFileIn(const fs::path& folder) {
  for (const std::string_view name : kGraphFiles) {
    if (isPresent(folder / name)) return folder / name;
  }
  return std::nullopt;
}

}  // namespace

Result<MetaGraph> readMetaGraph(std::string_view bytes, const std::string& fileName) {
  return catchMalformed(fileName, bytes, [&] {
    const GraphFile file(bytes);
    MetaGraph graph = {.ops = withOpsOf(file.metaGraph(), {})};
    graph.module = decodeGraph(file.graph(), graph.ops);
    graph.ops.addDefaults(graph.module);
    decodeEntryPoints(file.metaGraph(), graph);
    graph.objectGraph = bytesIn(file.metaGraph(), field("MetaGraphDef", "object_graph_def"));
    return graph;
  });
}

Result<std::string> replaceGraph(std::string_view bytes, const std::string& fileName,
                                 const Module& module, const OpSignatures& ops) {
  const Result<std::string> graph = writeGraphDef(module, ops);
  if (!graph.ok()) return within(fileName, graph.status());
  return catchMalformed(fileName, bytes, [&] { return GraphFile(bytes).withGraph(*graph); });
}

std::vector<std::string> SavedModel::paths() const {
  std::vector<std::string> all = checkpoint ? checkpoint->paths() : std::vector<std::string>();
  all.push_back(graphPath);
  return all;
}

bool isTensorFlowPath(const std::string& path) {
  if (isFolder(path)) return graphFileIn(path).has_value();
  const fs::path extension = fs::path(path).extension();
  return extension == ".pb" || extension == ".pbtxt" || extension == ".meta";
}

bool startsLikeGraph(std::string_view contents) { return GraphFile::isAtStartOf(contents); }

std::string checkpointPrefixOf(const std::string& graphPath) {
  fs::path file = graphPath;
  if (file.extension() == ".meta") return file.replace_extension();
  return file.parent_path() / "variables" / "variables";
}

Result<SavedModel> readSavedModel(const std::string& path) {
  const fs::path file = graphFileIn(path).value_or(path);
  if (isFolder(file)) {
    return Status(StatusCode::InvalidArgument,
                  path + ": this folder is not a SavedModel, since it has no saved_model.pb");
  }
  const Result<SharedBytes> contents = readFile(file);
  if (!contents.ok()) return contents.status();
  return readSavedModel(file, contents->view);
}

Result<SavedModel> readSavedModel(const std::string& path, std::string_view contents) {
  Result<MetaGraph> graph = readMetaGraph(contents, path);
  if (!graph.ok()) return graph.status();
  SavedModel model = {path, *std::move(graph)};
  const std::string prefix = checkpointPrefixOf(path);
  if (model.graph.restoreNode.empty() || !isPresent(prefix + ".index")) return model;
  Result<Checkpoint> checkpoint = Checkpoint::open(prefix);
  if (!checkpoint.ok()) return checkpoint.status();
  model.checkpoint = *std::move(checkpoint);
  return model;
}

}  // namespace meshwright::tf
