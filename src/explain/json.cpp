#include <llvm/Support/JSON.h>

#include "explain/phrases.h"
#include "explain/render.h"
#include "layout/mesh_devices.h"

namespace meshwright {
namespace {

/// Rises when a field is removed or changes its meaning.
constexpr int kFormatVersion = 1;

class JsonWriter {
 public:
  explicit JsonWriter(llvm::raw_ostream& stream) : out_(stream) {}

  void write(const Report& report) {
    out_.object([&] {
      field("version", kFormatVersion);
      field("name", report.name);
      field("devices", report.devices());
      field("mesh", report.mesh.axes);
      field("arguments", report.arguments);
      field("results", report.results);
      field("values", report.values);
      field("kernels", report.kernels);
      field("collectives", report.collectives);
      field("meshes", report.meshes);
      field("transfers", report.transfers);
      field("peak_bytes", report.memory.peakBytes());
      field("memory", report.memory);
    });
  }

 private:
  template <typename T>
  void field(llvm::StringRef name, const T& value) {
    out_.attributeBegin(name);
    write(value);
    out_.attributeEnd();
  }

  void write(std::integral auto number) { out_.value(number); }
  void write(const std::optional<int64_t>& number) { out_.value(number); }
  void write(const std::string& text) { out_.value(explanation::validText(text)); }
  void write(const Shape& shape) { write(shape.toString()); }

  template <typename T>
  void write(const std::vector<T>& items) {
    out_.array([&] {
      for (const T& item : items) write(item);
    });
  }

  void write(const MeshAxis& axis) {
    out_.object([&] {
      field("name", axis.name);
      field("size", axis.size);
    });
  }

  void write(const SourceLine& source) {
    if (source.file.empty()) return out_.value(nullptr);
    out_.object([&] {
      field("file", source.file);
      field("line", source.line);
      field("column", source.column);
      field("function", source.function);
    });
  }

  void write(const Report::Array& array) {
    out_.object([&] {
      field("name", array.name);
      field("shape", array.shape);
      field("shard", array.shard);
      field("layout", array.layout);
      field("unreduced", array.unreduced);
      field("donated", array.donated);
      field("source", array.source);
      field("mesh", array.mesh);
    });
  }

  void writeStepFields(const auto& step) {
    field("kind", step.kind);
    field("step", step.step);
    field("executions", step.executions);
    field("conditional", step.conditional);
    field("inputs", step.inputs);
    field("results", step.results);
    field("mesh", step.mesh);
  }

  void write(const Report::Kernel& kernel) {
    out_.object([&] {
      writeStepFields(kernel);
      field("ops", kernel.ops);
      field("sources", kernel.sources);
      field("operations", kernel.operations);
      field("bytes", kernel.bytes);
    });
  }

  void write(const Report::Cause& cause) {
    out_.object([&] {
      field("source", cause.source);
      field("reason", cause.reason);
      field("fallback", cause.fallback);
    });
  }

  void write(const Report::Collective& collective) {
    out_.object([&] {
      writeStepFields(collective);
      field("combiner", collective.combiner);
      field("axes", collective.axes);
      field("group_size", collective.groupSize);
      field("bytes", collective.bytes);
      field("overlapped", collective.overlapped);
      field("fallback", collective.isFallback());
      field("causes", collective.causes);
    });
  }

  void write(const Report::Transfer& transfer) {
    out_.object([&] {
      field("sender", transfer.from);
      field("receiver", transfer.to);
      field("step", transfer.step);
      field("executions", transfer.executions);
      field("conditional", transfer.conditional);
      field("shape", transfer.shape);
      field("sent_layout", transfer.sentLayout);
      field("received_layout", transfer.receivedLayout);
      field("bytes", transfer.bytes);
      field("source", transfer.cause.source);
      field("reason", transfer.cause.reason);
    });
  }

  void write(const Report::Part& part) {
    out_.object([&] {
      field("axes", part.mesh.axes);
      field("devices", devicesOf(part.mesh));
      field("order", part.order);
      field("schedules", part.schedules);
      field("peak_bytes", part.memory.peakBytes());
      field("memory", part.memory);
    });
  }

  void write(const Report::Buffer& buffer) {
    out_.object([&] {
      field("role", buffer.role);
      field("name", buffer.name);
      field("shape", buffer.shape);
      field("bytes", buffer.shape.bytes());
      field("source", buffer.source);
    });
  }

  void write(const Report::Memory& memory) {
    out_.object([&] {
      field("argument_bytes", memory.argumentBytes);
      field("result_bytes", memory.resultBytes);
      field("constant_bytes", memory.constantBytes);
      field("temporary_bytes", memory.temporaryBytes);
      field("timeline", memory.timeline);
      field("staging_bytes", memory.stagingBytes);
      field("filed_bytes", memory.filedBytes);
      field("spill_bytes", memory.spillBytes);
      field("loaded_bytes", memory.loadedBytes);
      field("stored_bytes", memory.storedBytes);
      field("spill_timeline", memory.spillTimeline);
      field("largest_buffers", memory.largestBuffers);
    });
  }

  llvm::json::OStream out_;
};

}  // namespace

std::string toJson(const Report& report) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  JsonWriter(stream).write(report);
  return text + "\n";
}

}  // namespace meshwright
