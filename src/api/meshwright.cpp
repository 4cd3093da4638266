#include "meshwright/meshwright.h"

#include <algorithm>

#include "driver/build_identity.h"
#include "driver/portable_program.h"
#include "driver/program_runner.h"
#include "support/binary.h"
#include "support/catch_all.h"
#include "support/shape_text.h"

namespace meshwright {
namespace {

// The two enums convert by number, and callers have compiled in the public one's.
static_assert(static_cast<int>(DataType::C128) == static_cast<int>(ElementType::C128));

Shape toShape(const ArrayType& type) {
  return {static_cast<ElementType>(type.element), type.dimensions};
}

std::vector<ArrayType> toArrayTypes(const std::vector<Shape>& shapes) {
  std::vector<ArrayType> types(shapes.size());
  std::ranges::transform(shapes, types.begin(), [](const Shape& shape) {
    return ArrayType{static_cast<DataType>(shape.type), shape.dimensions};
  });
  return types;
}

Error toError(const Status& status) {
  switch (status.code()) {
    case StatusCode::Unimplemented:
      return {Error::Kind::Unsupported, status.message()};
    case StatusCode::ResourceExhausted:
      return {Error::Kind::OutOfResources, status.message()};
    case StatusCode::Internal:
      return {Error::Kind::Bug, status.message()};
    default:
      return {Error::Kind::BadInput, status.message()};
  }
}

template <typename Body>
Expected<void> guarded(const Body& body) {
  const Status status = catchAll(body);
  return status.ok() ? Expected<void>() : toError(status);
}

Result<CompileOptions> resolve(const Options& given, const Settings& settings) {
  CompileOptions options = toCompileOptions(settings);
  for (const ArrayType& type : given.argumentTypes) {
    const Status status = static_cast<int>(type.element) < kElementTypeCount
                              ? checkLimits(toShape(type))
                              : Status(StatusCode::InvalidArgument, "its element type is unknown");
    if (!status.ok()) {
      return within("argument " + std::to_string(options.argumentShapes.size()), status);
    }
    options.argumentShapes.push_back(toShape(type));
  }
  return options;
}

template <typename Void>
Result<std::vector<Void*>> addressesOf(const std::vector<BufferView<Void>>& buffers,
                                       const std::vector<Shape>& shapes, const std::string& role) {
  if (buffers.size() != shapes.size()) {
    return Status(StatusCode::InvalidArgument, "the number of " + role + "s is " +
                                                   std::to_string(shapes.size()) + ", not " +
                                                   std::to_string(buffers.size()));
  }
  std::vector<Void*> addresses(buffers.size());
  for (size_t i = 0; i < buffers.size(); ++i) {
    const auto [data, bytes] = buffers[i];
    if (std::cmp_not_equal(data ? bytes : 0, shapes[i].bytes())) {
      return Status(StatusCode::InvalidArgument,
                    role + " " + std::to_string(i) + " is " + shapes[i].toString() +
                        ", which takes " + std::to_string(shapes[i].bytes()) +
                        " bytes, but its buffer " +
                        (data ? "has " + std::to_string(bytes) : "is null"));
    }
    addresses[i] = data;
  }
  return addresses;
}

Status checkApart(const std::vector<Input>& inputs, const std::vector<Output>& outputs) {
  struct Extent {
    uintptr_t begin, end;
    bool written;
    size_t number;

    std::string name() const {
      return (written ? "result " : "argument ") + std::to_string(number);
    }
  };
  std::vector<Extent> extents;
  const auto add = [&](const auto& buffers, bool written) {
    for (size_t i = 0; i < buffers.size(); ++i) {
      const auto begin = reinterpret_cast<uintptr_t>(buffers[i].data);
      if (begin != 0 && buffers[i].bytes > 0)
        extents.push_back({begin, begin + buffers[i].bytes, written, i});
    }
  };
  add(inputs, false);
  add(outputs, true);
  std::ranges::sort(extents, {},
                    [](const Extent& each) { return std::pair(each.begin, each.written); });

  Extent furthest = {};
  for (const Extent& extent : extents) {
    if (extent.begin < furthest.end && (extent.written || furthest.written)) {
      return {StatusCode::InvalidArgument, "the buffers of " + furthest.name() + " and " +
                                               extent.name() +
                                               " overlap; give each result its own"};
    }
    if (extent.end > furthest.end) furthest = extent;
  }
  return {};
}

}  // namespace

struct __attribute__((visibility("hidden"))) Executable::State {
  State(PortableProgram program, const Settings& settings)
      : loaded(std::move(program)),
        runner(loaded.program(), settings.devices, Denormals::Flush,
               MemoryBudget::create(settings)) {}

  /// `path` is empty unless that is where `contents` are from.
  static Status create(std::string_view contents, const std::string& path, const Options& given,
                       const Sharding& sharding, std::shared_ptr<const State>& state) {
    const Result<Settings> settings =
        Settings::fromEnvironment({given.settings.begin(), given.settings.end()});
    if (!settings.ok()) return settings.status();
    Result<CompileOptions> options = resolve(given, *settings);
    if (!options.ok()) return options.status();
    options->fileName = path.empty() ? "<source>" : path;
    Result<PortableProgram> loaded =
        PortableProgram::load(contents, *options, {sharding.mesh, sharding.layouts});
    if (!loaded.ok()) return loaded.status();
    state = std::make_shared<State>(*std::move(loaded), *settings);
    return {};
  }

  PortableProgram loaded;
  std::vector<Shape> argumentShapes = loaded.arguments(), resultShapes = loaded.results();
  std::vector<ArrayType> arguments = toArrayTypes(argumentShapes);
  std::vector<ArrayType> results = toArrayTypes(resultShapes);
  mutable ProgramRunner runner;
};

const char* version() { return releaseVersion(); }

std::size_t ArrayType::bytes() const { return toShape(*this).bytes(); }
std::string ArrayType::toString() const { return toShape(*this).toString(); }

Expected<Executable> Executable::load(const std::string& path, const Options& options) {
  return load(path, options, {});
}

Expected<Executable> Executable::load(const std::string& path, const Options& options,
                                      const Sharding& sharding) {
  std::shared_ptr<const State> state;
  const Expected<void> outcome = guarded([&] {
    const Result<SharedBytes> file = readFile(path);
    return file.ok() ? State::create(file->view, path, options, sharding, state) : file.status();
  });
  if (!outcome) return outcome.error();
  return Executable(state);
}

Expected<Executable> Executable::compile(std::string_view source, const Options& options) {
  return compile(source, options, {});
}

Expected<Executable> Executable::compile(std::string_view source, const Options& options,
                                         const Sharding& sharding) {
  std::shared_ptr<const State> state;
  const Expected<void> outcome =
      guarded([&] { return State::create(source, "", options, sharding, state); });
  if (!outcome) return outcome.error();
  return Executable(state);
}

std::int64_t Executable::devices() const { return state_->loaded.program().partitioning.devices; }
const std::vector<ArrayType>& Executable::arguments() const { return state_->arguments; }
const std::vector<ArrayType>& Executable::results() const { return state_->results; }

Expected<void> Executable::run(const std::vector<Input>& inputs,
                               const std::vector<Output>& outputs) const {
  return guarded([&] {
    const auto arguments = addressesOf(inputs, state_->argumentShapes, "argument");
    if (!arguments.ok()) return arguments.status();
    const auto results = addressesOf(outputs, state_->resultShapes, "result");
    if (!results.ok()) return results.status();
    if (Status status = checkApart(inputs, outputs); !status.ok()) return status;
    return state_->loaded.run(state_->runner, *arguments, *results);
  });
}

Expected<void> Executable::save(const std::string& path) const {
  return guarded([&] {
    const Result<std::unique_ptr<AtomicFile>> file = AtomicFile::create(path);
    if (!file.ok()) return file.status();
    state_->loaded.save(**file);
    return (*file)->commit();
  });
}

}  // namespace meshwright
