#include "cli/program_file.h"

#include <iostream>

#include "arrays/array_file.h"
#include "cli/progress.h"
#include "driver/tensorflow_frontend.h"
#include "import/bytecode/codes.h"
#include "support/binary.h"
#include "support/shape_text.h"
#include "tensorflow/model/load_model.h"

namespace meshwright::cli {
namespace {

Result<PortableProgram> loadRefining(const ProgramFile& file, std::vector<Shape> inputShapes) {
  const Activity activity("compiling");
  CompileOptions options = file.options;
  Result<PortableProgram> loaded =
      PortableProgram::load(file.contents.view, options, file.sharding);
  // Trying the program as it stands first lets a mismatch be told with the input's file name.
  if (loaded.ok() || loaded.status().code() == StatusCode::Internal || inputShapes.empty() ||
      !options.argumentShapes.empty()) {
    return loaded;
  }
  options.argumentShapes = std::move(inputShapes);
  return PortableProgram::load(file.contents.view, options, file.sharding);
}

Flag signatureFlag() {
  return {"signature", 0, "NAME",
          "The signature of a SavedModel, or one of its tf.functions; by default, serving_default "
          "or the only one"};
}

Flag feedFlag() {
  return {"feed", 0, "TENSOR",
          "Makes a tensor of a TensorFlow graph an argument, before the placeholders that are "
          "still needed",
          /*repeats=*/true};
}

Flag fetchFlag() {
  return {"fetch", 0, "TENSOR",
          "Makes a tensor of a TensorFlow graph a result, as in --fetch logits or --fetch top:1; "
          "by default, those that nothing uses",
          /*repeats=*/true};
}

Status takeModel(Result<tf::SavedModel> saved, const Invocation& invocation, ProgramFile& file) {
  if (!saved.ok()) return saved.status();
  file.files = saved->paths();
  const auto all = [&](const Flag& flag) {
    const std::span<const std::string> values = invocation.valuesOf(flag);
    return std::vector(values.begin(), values.end());
  };
  tf::EntryChoice choice = {.feeds = all(feedFlag()), .fetches = all(fetchFlag())};
  if (invocation.has(signatureFlag())) choice.signature = all(signatureFlag()).front();
  const Result<tf::Model> model = tf::loadModel(*std::move(saved), choice);
  if (!model.ok()) return model.status();
  Result<std::string> source = tf::encodeModel(*model);
  if (!source.ok()) return within(file.options.fileName, source.status());
  file.contents = SharedBytes::own(*std::move(source));
  file.options.frontend = tensorFlowFrontendFor(file.contents.view);
  return {};
}

Status readContents(const Invocation& invocation, ProgramFile& file) {
  const Activity activity("reading the program");
  const std::string& path = file.options.fileName;
  const Result<SharedBytes> contents = readFile(path);
  if (!contents.ok()) {
    if (tf::isTensorFlowPath(path)) return takeModel(tf::readSavedModel(path), invocation, file);
    std::error_code ignored;
    const bool isFolder = std::filesystem::is_directory(path, ignored);
    return {contents.status().code(),
            contents.status().message() + (isFolder ? ", and has no saved_model.pb" : "")};
  }
  if (formatOfContents(contents->view)) {
    return {StatusCode::InvalidArgument,
            path + " holds arrays, not a program; name the program first"};
  }
  if (isGraphFile(path, contents->view))
    return takeModel(tf::readSavedModel(path, contents->view), invocation, file);
  for (const Flag& flag : withModelFlags({})) {
    if (!invocation.has(flag)) continue;
    return {StatusCode::InvalidArgument,
            "--" + flag.name + " is for a SavedModel or a GraphDef, and " + path + " is neither"};
  }
  file.contents = *contents;
  file.files = {path};
  return {};
}

}  // namespace

std::vector<Flag> withModelFlags(std::vector<Flag> flags) {
  flags.insert(flags.end(), {signatureFlag(), feedFlag(), fetchFlag()});
  return flags;
}

Flag shapeFlag() {
  return {.name = "shape",
          .value = "SHAPE",
          .help =
              "Fixes a program's dynamic dimensions. Give it once for each argument, in order, "
              "as in --shape 'f32[8,128]'",
          .repeats = true};
}

Flag meshFlag() {
  return {"mesh", 0, "MESH",
          "Shards the program over a mesh of devices, such as x=2,y=4. DTensor's spellings work "
          "too"};
}

Flag layoutFlag() {
  return {.name = "layout",
          .value = "LAYOUT",
          .help =
              "Says which axes divide each dimension of an argument or a result, as in 0=x+y,- or "
              "result0=-,y. DTensor's spellings work too. With no number, it is for the next "
              "argument",
          .repeats = true};
}

Result<ProgramFile> ProgramFile::read(const Invocation& invocation) {
  CompileOptions options = toCompileOptions(invocation.settings);
  options.fileName = invocation.operands.front();
  const std::span<const std::string> shapes = invocation.valuesOf(shapeFlag());
  for (const std::string& text : shapes) {
    Result<Shape> shape = parseShape(text);
    if (!shape.ok()) return within("--shape", shape.status());
    options.argumentShapes.push_back(*std::move(shape));
  }
  const std::span<const std::string> layouts = invocation.valuesOf(layoutFlag());
  ShardingText sharding = {.layouts = {layouts.begin(), layouts.end()}};
  if (invocation.has(meshFlag())) sharding.mesh = invocation.valuesOf(meshFlag()).front();
  ProgramFile file = {.options = std::move(options), .sharding = std::move(sharding)};
  if (Status status = readContents(invocation, file); !status.ok()) return status;
  return file;
}

Result<std::vector<std::string>> ProgramFile::argumentNames() const {
  const Result<Recipe> recipe = Recipe::from(contents.view, options, sharding);
  if (!recipe.ok()) return advise(recipe.status());
  const Result<Recipe::Names> names = recipe->names();
  if (!names.ok()) return advise(names.status());
  return names->arguments;
}

Status ProgramFile::advise(const Status& failure) const {
  const bool needsShapes = failure.message().find("actual shapes") != std::string::npos;
  return {failure.code(), inFile(options.fileName, failure).message() +
                              (needsShapes ? "; give --shape once for each argument" : "")};
}

Result<PortableProgram> ProgramFile::load(std::vector<Shape> inputShapes) const {
  Result<PortableProgram> loaded = loadRefining(*this, std::move(inputShapes));
  if (!loaded.ok()) return advise(loaded.status());
  if (!loaded->whyRecompiled().empty()) {
    std::cerr << "note: " << options.fileName << " was compiled again, because "
              << loaded->whyRecompiled() << "\n";
  }
  return loaded;
}

bool isGraphFile(const std::string& path, std::string_view contents) {
  if (isContainer(contents) || contents.starts_with(bytecode::kMagic) || formatOfContents(contents))
    return false;
  // A graph file may be too damaged for its contents to tell.
  return tf::startsLikeGraph(contents) || tf::isTensorFlowPath(path);
}

Result<std::unique_ptr<AtomicFile>> createOutput(const std::string& path,
                                                 std::span<const std::string> inputs) {
  for (const std::string& input : inputs) {
    if (!isSameFile(path, input)) continue;
    return Status(StatusCode::InvalidArgument, std::string(path)
                                                   .append(": writing it would replace the input ")
                                                   .append(input)
                                                   .append("; choose another name"));
  }
  return AtomicFile::create(path);
}

}  // namespace meshwright::cli
