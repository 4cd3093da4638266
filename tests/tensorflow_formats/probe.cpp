// Shows what our readers make of a file, for Python tests that compare it with TensorFlow's view.
#include <iostream>
#include <span>

#include "support/catch_all.h"
#include "tensorflow/formats/graph_def.h"
#include "tensorflow/formats/saved_model.h"
#include "tensorflow/formats/schema.h"
#include "tensorflow/formats/text_format.h"
#include "tensorflow/formats/values.h"

namespace meshwright::tf {
namespace {

Status printSchema() {
  for (const auto declarations : {std::span<const schema::Declaration>(schema::kMessages),
                                  std::span<const schema::Declaration>(schema::kEnums)}) {
    for (const auto& [name, members] : declarations) std::cout << name << " " << members << "\n";
  }
  return {};
}

/// Says of each op in an `OpList` whether the built-in table agrees.
Status compareOps(std::string_view list) {
  for (const auto opDef : protobuf::repeatedIn(list, schema::field("OpList", "op"))) {
    const std::string_view name = protobuf::bytesIn(opDef, schema::field("OpDef", "name"));
    const OpSignature* ours = OpSignatures().find(name);
    if (!ours) continue;
    const OpSignature theirs = decodeOpDef(opDef);
    Attributes defaults;
    for (const OutputSignature& output : theirs.outputs) {
      for (const std::string& attribute : {output.typeAttribute, output.countAttribute}) {
        if (theirs.defaults.contains(attribute))
          defaults[attribute] = theirs.defaults.at(attribute);
      }
    }
    const bool agrees = ours->outputs == theirs.outputs && ours->defaults == defaults &&
                        ours->isStateful == theirs.isStateful;
    std::cout << name << (agrees ? " agrees\n" : " differs\n");
  }
  return {};
}

Status rewriteGraph(std::string_view bytes, const std::string& path) {
  const Result<Module> module = readGraphDef(bytes, path);
  if (!module.ok()) return module.status();
  const Result<std::string> written = writeGraphDef(*module);
  if (written.ok()) std::cout << *written;
  return written.status();
}

/// Copies a checkpoint, with the bits of each numeric tensor inverted.
Status invertCheckpoint(const std::string& from, const std::string& to) {
  const Result<Checkpoint> checkpoint = Checkpoint::open(from);
  if (!checkpoint.ok()) return checkpoint.status();
  std::map<std::string, Tensor> inverted;
  for (const auto& [key, entry] : checkpoint->entries()) {
    if (key.starts_with('\0')) continue;
    if (entry.type == DataType::String) {
      const Result<std::vector<std::string>> strings = checkpoint->readStrings(key);
      if (!strings.ok()) return strings.status();
      for (const std::string& text : *strings) std::cout << text << "\n";
      continue;
    }
    const Result<Tensor> tensor = checkpoint->read(key);
    if (!tensor.ok()) return tensor.status();
    std::string bytes = *tensor->bytes;
    for (char& byte : bytes) byte = static_cast<char>(~byte);
    inverted[key] = Tensor::ofBytes(*tensor->shape(), std::move(bytes));
  }
  const Result<Checkpoint::Files> files = checkpoint->rewrite(inverted);
  if (!files.ok()) return files.status();
  for (const auto& [suffix, bytes] : *files) {
    const auto file = AtomicFile::create(to + suffix);
    if (!file.ok()) return file.status();
    (*file)->write(bytes);
    if (Status status = (*file)->commit(); !status.ok()) return status;
  }
  return {};
}

Status probe(const std::vector<std::string>& words) {
  const std::string& what = words.at(0);
  if (what == "schema") return printSchema();
  if (what == "invert") return invertCheckpoint(words.at(1), words.at(2));
  const Result<SharedBytes> file = readFile(words.at(1));
  if (!file.ok()) return file.status();
  if (what == "ops") return compareOps(file->view);
  if (what == "rewrite") return rewriteGraph(file->view, words[1]);
  const std::string_view type = words.at(2);
  std::cout << encodeText(file->view, {&type, 1}).bytes;
  return {};
}

}  // namespace
}  // namespace meshwright::tf

int main(int count, char** arguments) {
  const meshwright::Status status = meshwright::catchAll(
      [&] { return meshwright::tf::probe({arguments + 1, arguments + count}); });
  std::cerr << status.message();
  return status.ok() ? 0 : 1;
}
