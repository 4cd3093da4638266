#include "tensorflow/formats/graph_file.h"

#include <algorithm>

#include "tensorflow/formats/schema.h"
#include "tensorflow/formats/text_format.h"
#include "tensorflow/formats/text_scanner.h"

namespace meshwright::tf {
namespace {

using protobuf::bytesIn;
using protobuf::Field;
using protobuf::Fields;
using protobuf::Malformed;
using protobuf::Message;
using schema::field;

constexpr std::string_view kGraphDef = "GraphDef", kMetaGraphDef = "MetaGraphDef",
                           kSavedModel = "SavedModel";
constexpr std::string_view kTypes[] = {kGraphDef, kMetaGraphDef, kSavedModel};

std::string_view withoutByteOrderMark(std::string_view text) {
  constexpr std::string_view kMark = "\xEF\xBB\xBF";
  return text.substr(text.starts_with(kMark) ? kMark.size() : 0);
}

/// Most keys of the wire format are such, including that of a node's op.
bool hasControlCharacters(std::string_view bytes) {
  return std::ranges::any_of(
      bytes, [](uint8_t byte) { return byte < '\t' || (byte > '\r' && byte < ' '); });
}

bool startsAsText(std::string_view bytes) {
  TextScanner scanner(withoutByteOrderMark(bytes));
  const std::string_view word = scanner.word();
  return (scanner.peek() == '{' || scanner.peek() == ':') &&
         (word == "node" || word == "library" || word == "versions" || word == "meta_info_def" ||
          word == "saved_model_schema_version");
}

void refuseOtherFormats(std::string_view bytes) {
  if (bytes.empty()) throw Malformed("the file is empty");
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
    throw Malformed("it is text in UTF-16; save it as UTF-8");
  }
  if (bytes.starts_with("version https://git-lfs")) {
    throw Malformed("it only points to a file in Git LFS; fetch that with 'git lfs pull'");
  }
}

/// All three start with field 1: a version, or a message that has a list of ops where a node has
/// the name of one.
std::string_view typeOfBinary(std::string_view bytes) {
  const Field first = *Fields(bytes);
  if (first.number != field("GraphDef", "node")) return kGraphDef;
  if (first.type == protobuf::WireType::varint) return kSavedModel;
  const std::string_view op = bytesIn(first.bytes(), field("NodeDef", "op"));
  const bool isNamed = !bytesIn(first.bytes(), field("NodeDef", "name")).empty();
  return op.starts_with('\n') || (op.empty() && !isNamed) ? kMetaGraphDef : kGraphDef;
}

std::string_view chooseMetaGraph(std::string_view savedModel) {
  std::string_view first;
  for (const Field& each : Fields(savedModel)) {
    if (each.number != field("SavedModel", "meta_graphs")) continue;
    if (first.empty()) first = each.bytes();
    for (const Field& tag : Fields(bytesIn(each.bytes(), field("MetaGraphDef", "meta_info_def")))) {
      if (tag.number == field("MetaInfoDef", "tags") && tag.bytes() == "serve") return each.bytes();
    }
  }
  return first;
}

std::string replaceField(std::string_view message, uint32_t number, std::string_view value) {
  Message result;
  bool isReplaced = false;
  for (const Field& each : Fields(message)) {
    if (each.number != number) {
      result.append(each.encoded);
    } else if (!std::exchange(isReplaced, true)) {
      result.bytes(number, value);
    }
  }
  return result.take();
}

}  // namespace

GraphFile::GraphFile(std::string_view bytes) : binary_{bytes} {
  refuseOtherFormats(bytes);
  if (startsAsText(bytes) || !hasControlCharacters(bytes)) {
    EncodedMessage encoded = encodeText(withoutByteOrderMark(bytes), kTypes);
    type_ = encoded.type;
    binary_ = SharedBytes::own(std::move(encoded.bytes));
  } else {
    type_ = typeOfBinary(bytes);
  }
  graph_ = binary_.view;
  if (type_ == kGraphDef) return;
  metaGraph_ = type_ == kSavedModel ? chooseMetaGraph(binary_.view) : binary_.view;
  graph_ = bytesIn(metaGraph_, field("MetaGraphDef", "graph_def"));
  if (graph_.empty()) throw Malformed("this " + std::string(type_) + " has no graph");
}

bool GraphFile::isAtStartOf(std::string_view bytes) {
  // A binary file starts with the key of field 1, as a message or as the version of a SavedModel.
  return startsAsText(bytes) || bytes.starts_with("\b\1") ||
         (bytes.starts_with('\n') && hasControlCharacters(bytes.substr(0, 1 << 10)));
}

std::string GraphFile::toText() const { return printText(binary_.view, type_); }

std::string GraphFile::withGraph(std::string_view graph) const {
  if (type_ == kGraphDef) return std::string(graph);
  std::string metaGraph = replaceField(metaGraph_, field("MetaGraphDef", "graph_def"), graph);
  if (type_ == kMetaGraphDef) return metaGraph;
  return replaceField(binary_.view, field("SavedModel", "meta_graphs"), metaGraph);
}

}  // namespace meshwright::tf
