#include "tensorflow/model/model.h"

#include <algorithm>

#include "tensorflow/formats/graph_codec.h"
#include "tensorflow/formats/graph_def.h"
#include "tensorflow/formats/graph_file.h"
#include "tensorflow/formats/values.h"

// After the magic come the version, the size of a header, the header, and the elements of each
// variable in turn. These follow the header since a protocol buffer holds at most 2 GiB.

namespace meshwright::tf {
namespace {

using protobuf::bytesIn;
using protobuf::Malformed;
using protobuf::Message;
using protobuf::repeatedIn;

constexpr std::string_view kMagic = "\x7FMWTF\r\n\x1A";
constexpr uint64_t kVersion = 1;
constexpr int kVersionBytes = 4, kSizeBytes = 8;

/// The graph is a GraphDef whose library has the entry function and those that it calls.
enum HeaderField : uint32_t { Inputs = 1, Variables = 2, Outputs = 3, Entry = 4, GraphDef = 5 };
/// Of an input or a variable: a string, a `DataType` and a `TensorShapeProto`.
enum TensorField : uint32_t { Name = 1, Type = 2, Dimensions = 3 };

Message describe(const std::string& name, DataType type, const PartialShape& shape) {
  return Message()
      .bytes(Name, name)
      .integer(Type, static_cast<int>(type))
      .message(Dimensions, encodeShape(shape));
}

ElementType typeIn(std::string_view tensor) {
  const auto type = elementTypeOf(static_cast<DataType>(protobuf::integerIn(tensor, Type)));
  if (!type) throw Malformed("a tensor is not numeric", tensor);
  return *type;
}

std::string_view take(std::string_view& rest, uint64_t size) {
  if (size > rest.size()) throw Malformed("it is truncated", rest);
  const std::string_view front = rest.substr(0, size);
  rest.remove_prefix(size);
  return front;
}

std::string_view takeHeader(std::string_view& rest) {
  take(rest, kMagic.size());
  const uint64_t version = loadLittleEndian(take(rest, kVersionBytes), 0, kVersionBytes);
  if (version != kVersion) {
    throw Malformed("its version is " + std::to_string(version) + ", which needs a later release");
  }
  return take(rest, loadLittleEndian(take(rest, kSizeBytes), 0, kSizeBytes));
}

Model interfaceIn(std::string_view header) {
  Model model;
  for (const std::string_view input : repeatedIn(header, Inputs)) {
    model.inputs.push_back({std::string(bytesIn(input, Name)), typeIn(input),
                            decodeShape(bytesIn(input, Dimensions))});
  }
  for (const std::string_view name : repeatedIn(header, Outputs)) model.outputs.emplace_back(name);
  return model;
}

constexpr char kWhat[] = "the TensorFlow model";

}  // namespace

bool admits(const PartialShape& shape, std::span<const int64_t> dimensions) {
  const auto agree = [](int64_t wanted, int64_t actual) { return wanted < 0 || wanted == actual; };
  return !shape.dimensions || std::ranges::equal(*shape.dimensions, dimensions, agree);
}

Result<std::string> encodeModel(const Model& model) {
  Message header;
  for (const Model::Input& input : model.inputs) {
    header.message(Inputs, describe(input.name, dataTypeOf(input.type), input.shape));
  }
  size_t elementBytes = 0;
  for (const auto& [name, value] : model.variables) {
    header.message(Variables, describe(name, value.type, {value.dimensions}));
    elementBytes += value.bytes->size();
  }
  for (const std::string& name : model.outputs) header.bytes(Outputs, name);
  Module module = {.library = model.library};
  module.library[model.function.name] = model.function;
  const Result<std::string> graph = writeGraphDef(module);
  if (!graph.ok()) return graph.status();
  header.bytes(Entry, model.function.name).bytes(GraphDef, *graph);

  std::string source(kMagic);
  appendLittleEndian(source, kVersion, kVersionBytes);
  appendLittleEndian(source, header.view().size(), kSizeBytes);
  source.reserve(source.size() + header.view().size() + elementBytes);
  source += header.view();
  for (const Model::Variable& variable : model.variables) source += *variable.value.bytes;
  return source;
}

bool isEncodedModel(std::string_view source) { return source.starts_with(kMagic); }

Result<Model> decodeInterface(std::string_view source) {
  return catchMalformed(kWhat, source, [&] {
    std::string_view rest = source;
    return interfaceIn(takeHeader(rest));
  });
}

Result<Model> decodeModel(std::string_view source) {
  return catchMalformed(kWhat, source, [&] {
    std::string_view rest = source;
    const std::string_view header = takeHeader(rest);
    Model model = interfaceIn(header);
    for (const std::string_view variable : repeatedIn(header, Variables)) {
      const Shape shape = {typeIn(variable), decodeDimensions(bytesIn(variable, Dimensions))};
      model.variables.push_back({std::string(bytesIn(variable, Name)),
                                 Tensor::ofBytes(shape, std::string(take(rest, shape.bytes())))});
    }
    model.library = decodeGraph(bytesIn(header, GraphDef), {}).library;
    auto entry = model.library.extract(std::string(bytesIn(header, Entry)));
    if (!entry || entry.mapped().results.size() != model.outputs.size() ||
        entry.mapped().arguments.size() != model.inputs.size() + model.variables.size()) {
      throw Malformed("no function has its inputs and outputs");
    }
    model.function = std::move(entry.mapped());
    return model;
  });
}

}  // namespace meshwright::tf
