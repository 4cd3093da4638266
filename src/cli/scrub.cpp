#include <iostream>
#include <set>

#include "arrays/array_file.h"
#include "cli/commands.h"
#include "cli/output_set.h"
#include "cli/program_file.h"
#include "cli/progress.h"
#include "driver/diagnostics.h"
#include "driver/recipe.h"
#include "explain/table.h"
#include "support/binary.h"
#include "support/byte_size.h"
#include "tensorflow/formats/graph_file.h"
#include "tensorflow/formats/saved_model.h"
#include "weights/scrub_graph.h"
#include "weights/scrub_program.h"

namespace meshwright::cli {
namespace {

namespace fs = std::filesystem;

Flag outputFlag() {
  return {"output", 'o', "PATH", "Where to save the copy; for a SavedModel, a new folder"};
}
Flag seedFlag() { return {"seed", 0, "N", "The seed of the new values; by default, 0"}; }

Result<std::string> scrubSource(std::string_view source, const std::string& name,
                                Scrubber& scrubber) {
  if (tf::isEncodedModel(source)) {
    Result<tf::Model> model = tf::decodeModel(source);
    if (!model.ok()) return model.status();
    scrubModel(*model, scrubber);
    return tf::encodeModel(*model);
  }
  mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
  const FirstError error(context);
  std::optional<std::string> scrubbed = scrubProgram(source, name, scrubber, context);
  if (!scrubbed) return error.toStatus(StatusCode::InvalidArgument);
  return *std::move(scrubbed);
}

Status scrubExecutable(std::string_view contents, Scrubber& scrubber, ByteSink write) {
  Result<Container> saved = parseContainer(contents);
  if (!saved.ok()) return saved.status();
  const Result<std::string> source =
      scrubSource(saved->source, std::string(saved->sourceName), scrubber);
  if (!source.ok()) return source.status();
  saved->source = *source;
  saved->native = {};
  scrubber.report.dropped.push_back({"machine code", "", "it holds the constants too"});
  writeContainer(*saved, write);
  return {};
}

Status scrubArrays(std::string_view contents, Scrubber& scrubber, ByteSink write) {
  Result<ArrayFile> file = parseArrayFile(contents);
  if (!file.ok()) return file.status();
  for (HostArray& array : file->arrays) {
    if (array.untyped) {
      return {StatusCode::Unimplemented,
              "the type of " + quote(array.name) + " is not recorded; save it as .safetensors"};
    }
    if (const auto fresh = scrubber.scrubVariable(array.name, array.shape, array.bytes()))
      llvm::copy(*fresh, reinterpret_cast<char*>(array.data.get()));
  }
  writeArrayFile(*formatOfContents(contents), file->arrays, write);
  return {};
}

Status scrubFile(const std::string& path, std::string_view contents, const std::string& output,
                 Scrubber& scrubber) {
  OutputSet outputs(path, {path});
  const Result<AtomicFile*> file = outputs.add(output);
  if (!file.ok()) return file.status();
  const auto write = [&](std::string_view piece) { (*file)->write(piece); };
  Status status;
  if (formatOfContents(contents)) {
    status = scrubArrays(contents, scrubber, write);
  } else if (isContainer(contents)) {
    status = scrubExecutable(contents, scrubber, write);
  } else {
    const Result<std::string> source = scrubSource(contents, path, scrubber);
    if (source.ok()) write(*source);
    status = source.status();
  }
  return status.ok() ? outputs.commit() : inFile(path, status);
}

/// Copies the assets, without which the model does not load. Any other file may hold anything.
Status addOtherFiles(const fs::path& folder, std::span<const std::string> scrubbed,
                     std::map<std::string, SharedBytes>& files, ScrubReport& report) {
  std::error_code error;
  std::set<std::string> names;
  for (const char* part : {"", "assets/"}) {
    // The second walk is for assets behind a link, which the first does not follow.
    for (fs::recursive_directory_iterator next(folder / part, error), end; next != end;
         next.increment(error)) {
      if (next->is_regular_file(error)) names.insert(next->path().lexically_relative(folder));
    }
  }
  for (const std::string& name : names) {
    if (llvm::any_of(scrubbed, [&](const auto& path) { return isSameFile(path, folder / name); }))
      continue;
    if (!name.starts_with("assets/")) {
      report.dropped.push_back({name, "", "the model runs without it"});
      continue;
    }
    const Result<SharedBytes> contents = readFile(folder / name);
    if (!contents.ok()) return contents.status();
    files[name] = *contents;
    report.kept.push_back({name, formatBytes(std::ssize(contents->view)), "an asset"});
  }
  return {};
}

Status scrubTensorFlow(const std::string& path, Result<tf::SavedModel> model,
                       const std::string& output, Scrubber& scrubber) {
  if (!model.ok()) return model.status();
  const Result<SharedBytes> original = readFile(model->graphPath);
  if (!original.ok()) return original.status();
  scrubGraph(model->graph.module, scrubber);
  Result<std::string> graph =
      tf::replaceGraph(original->view, model->graphPath, model->graph.module, model->graph.ops);
  if (!graph.ok()) return graph.status();

  OutputSet outputs(path, model->paths());
  const bool isFolder = !outputs.modelFolder().empty();
  const std::string graphName = isFolder ? "saved_model.pb" : output;
  if (graphName.ends_with(".pbtxt")) {
    graph = tf::catchMalformed(path, {}, [&] { return tf::GraphFile(*graph).toText(); });
    if (!graph.ok()) return graph.status();
  }
  std::map<std::string, SharedBytes> files = {{graphName, SharedBytes::own(*std::move(graph))}};
  if (model->checkpoint) {
    if (!isFolder && !output.ends_with(".meta")) {
      return {StatusCode::InvalidArgument,
              output + ": the name must end in .meta, so that its checkpoint can lie beside it"};
    }
    Result<tf::Checkpoint::Files> shards = scrubCheckpoint(*model->checkpoint, scrubber);
    if (!shards.ok()) return shards.status();
    for (auto& [suffix, bytes] : *shards)
      files[tf::checkpointPrefixOf(graphName) + suffix] = SharedBytes::own(std::move(bytes));
  }
  if (isFolder) {
    Status status = addOtherFiles(outputs.modelFolder(), model->paths(), files, scrubber.report);
    return status.ok() ? outputs.writeFolder(output, files) : status;
  }
  for (const auto& [name, contents] : files) {
    const Result<AtomicFile*> file = outputs.add(name);
    if (!file.ok()) return file.status();
    (*file)->write(contents.view);
  }
  return outputs.commit();
}

Status scrubPath(const std::string& path, const std::string& output, Scrubber& scrubber) {
  const Activity activity("scrubbing");
  const Result<SharedBytes> contents = readFile(path);
  const bool isTensorFlow =
      contents.ok() ? isGraphFile(path, contents->view) : tf::isTensorFlowPath(path);
  if (isTensorFlow) return scrubTensorFlow(path, tf::readSavedModel(path), output, scrubber);
  return contents.ok() ? scrubFile(path, contents->view, output, scrubber) : contents.status();
}

void printItems(std::string_view title, std::span<const ScrubReport::Item> items) {
  explanation::Table table({"name", "content", "reason"});
  for (const auto& [name, content, reason] : items) table.add({name, content, reason});
  std::cout << title << ": " << items.size() << "\n" << table.toString(SIZE_MAX);
}

Status scrub(const Invocation& invocation) {
  if (invocation.operands.size() != 1) return usageError(scrubCommand(), "name one model");
  if (!invocation.has(outputFlag()))
    return usageError(scrubCommand(), "say where to save it, as in -o shared.mlir");
  const Result<int64_t> seed = invocation.integer(seedFlag(), 0, INT64_MAX, 0);
  if (!seed.ok()) return seed.status();
  const std::string& output = invocation.valuesOf(outputFlag()).front();
  Scrubber scrubber(*seed);
  if (Status status = scrubPath(invocation.operands.front(), output, scrubber); !status.ok())
    return status;
  const ScrubReport& report = scrubber.report;
  std::cout << "wrote " << output << "\ntensors replaced: " << report.replacedTensors << ", with "
            << report.replacedElements << " elements\n";
  printItems("kept", report.kept);
  if (!report.dropped.empty()) printItems("left out", report.dropped);
  return {};
}

}  // namespace

Command scrubCommand() {
  return {.name = "scrub",
          .summary = "Replace a model's weights with random values, for sharing it",
          .usage = "MODEL -o PATH [--seed N]",
          .description = R"(
Copies a program, SavedModel, GraphDef, saved executable or array file in its own
format, with random weights of a similar size. The copy still runs, with the same
shapes. Constants that may be shapes, axes or indices stay, as do round numbers,
strings and assets. All that stays is listed: read the list before you share.

Example:
  meshwright scrub saved_model -o for_the_report
)",
          .flags = {outputFlag(), seedFlag()},
          .run = scrub};
}

}  // namespace meshwright::cli
