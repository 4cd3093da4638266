#include "driver/portable_program.h"

#include "driver/container.h"
#include "driver/native_section.h"
#include "driver/program_cache.h"
#include "driver/tensorflow_frontend.h"
#include "runtime/host.h"
#include "support/binary.h"

namespace meshwright {
namespace {

std::vector<Shape> wholeShapes(std::vector<Shape> shapes, std::span<const ShardedShape> sharded) {
  shapes.resize(std::max(shapes.size(), sharded.size()));
  std::ranges::transform(sharded, shapes.begin(), &ShardedShape::global);
  return shapes;
}

}  // namespace

CompileOptions toCompileOptions(const Settings& settings) {
  return {.threads = settings.threads ? *settings.threads : Host().cores(),
          .devicesSharingThreads = 1,
          .dumpDirectory = settings.dumpDirectory,
          .fuel = settings.fuel,
          .memoryBudget = settings.memory,
          .cacheDirectory = settings.cacheDirectory,
          .cacheBytes = settings.cacheBytes};
}

Result<PortableProgram> PortableProgram::load(std::string_view contents,
                                              const CompileOptions& options,
                                              const ShardingText& sharding) {
  const Result<Recipe> recipe = Recipe::from(contents, options, sharding);
  if (!recipe.ok()) return within(options.fileName, recipe.status());
  const Result<Recipe::Names> names = recipe->names();
  if (!names.ok()) return within(options.fileName, names.status());
  PortableProgram loaded;
  loaded.resultNames_ = names->results;
  loaded.source_ = recipe->source;
  loaded.sourceName_ = recipe->options.fileName;
  loaded.sharding_ = recipe->sharding;
  if (recipe->saved) loaded.whyRecompiled_ = loaded.adoptNative(*recipe).message();
  Status status = loaded.program_ ? Status() : loaded.compileSource(*recipe);
  if (status.ok()) status = loaded.checkArguments(options.argumentShapes);
  if (status.ok()) return loaded;
  return inFile(options.fileName, status);
}

std::vector<Shape> PortableProgram::arguments() const {
  return wholeShapes(program_->arguments, program_->partitioning.arguments);
}

std::vector<Shape> PortableProgram::results() const {
  std::vector<Shape> shapes = wholeShapes(program_->results, program_->partitioning.results);
  if (reportsFaults()) shapes.pop_back();
  return shapes;
}

bool PortableProgram::reportsFaults() const {
  const size_t count = std::max(program_->results.size(), program_->partitioning.results.size());
  return tensorFlowFrontendFor(source_) && count > resultNames_.size();
}

Status PortableProgram::run(ProgramRunner& runner, std::span<const void* const> arguments,
                            std::span<void* const> results,
                            std::span<FiledArray* const> filed) const {
  if (!reportsFaults()) return runner.run(arguments, results, filed);
  alignas(kBufferAlignment) int32_t fault = 0;
  std::vector<void*> all(results.begin(), results.end());
  all.push_back(&fault);
  if (Status status = runner.run(arguments, all, filed); !status.ok() || fault == 0) return status;
  return within(sourceName_, describeFault(source_, this->arguments(), fault));
}

Status PortableProgram::compileSource(const Recipe& recipe) {
  Result<CompileOptions> options = recipe.resolve();
  if (!options.ok()) return options.status();
  options->objectCode = &code_;
  options->detectFaults = true;
  Result<std::shared_ptr<const Program>> program = compileThroughCache(source_, *options);
  if (program.ok()) program_ = *program;
  return program.status();
}

Status PortableProgram::adoptNative(const Recipe& recipe) {
  const CompileOptions& options = recipe.options;
  if (options.fuel || options.memoryBudget || !options.dumpDirectory.empty())
    return {StatusCode::FailedPrecondition, "a setting of the compiler was given"};
  if (recipe.sharding != recipe.saved->sharding)
    return {StatusCode::FailedPrecondition, "it was saved for another mesh or other layouts"};
  Result<NativeImage> image = decodeNativeSection(recipe.saved->native, options.threads);
  if (!image.ok()) return image.status();
  if (image->program.residency.usesFiles())
    return {StatusCode::FailedPrecondition, "it was saved for a memory budget"};
  if (wholeShapes(image->program.arguments, image->program.partitioning.arguments) !=
      options.argumentShapes) {
    return {StatusCode::FailedPrecondition, "it was saved for other shapes"};
  }
  Result<std::shared_ptr<const Program>> program = std::move(*image).link(&code_);
  if (program.ok()) program_ = *program;
  return program.status();
}

Status PortableProgram::checkArguments(std::span<const Shape> shapes) const {
  const std::vector<Shape> wanted = arguments();
  if (shapes.empty()) return {};
  if (shapes.size() != wanted.size()) {
    return {StatusCode::InvalidArgument, "the number of arguments is " +
                                             std::to_string(wanted.size()) + ", not " +
                                             std::to_string(shapes.size())};
  }
  for (size_t i = 0; i < shapes.size(); ++i) {
    if (shapes[i] == wanted[i]) continue;
    return {StatusCode::InvalidArgument, "argument " + std::to_string(i) + " must be " +
                                             wanted[i].toString() + ", not " +
                                             shapes[i].toString()};
  }
  return {};
}

void PortableProgram::save(AtomicFile& file) const {
  // The folders would tell nothing on another machine, except who made the file.
  std::string name = std::filesystem::path(sourceName_).filename();
  Program program = *program_;
  if (program.schedule) {
    auto schedule = std::make_shared<Schedule>(*program.schedule);
    for (StepNote& note : schedule->notes) {
      if (note.source.file == sourceName_) note.source.file = name;
    }
    program.schedule = std::move(schedule);
  }
  writeContainer({name, source_, arguments(), encodeNativeSection(program, code_), sharding_},
                 [&](std::string_view piece) { file.write(piece); });
}

}  // namespace meshwright
