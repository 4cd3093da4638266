// The report as a summary and tables.
#include <map>

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/StringExtras.h>

#include "explain/render.h"
#include "explain/report_phrases.h"
#include "explain/table.h"
#include "layout/mesh_devices.h"
#include "support/byte_size.h"

namespace meshwright {
namespace {

using namespace explanation;

constexpr size_t kBriefRows = 16, kBriefBuffers = 5, kBriefOrder = 240;

int64_t bytesOf(const std::vector<Shape>& shapes) {
  int64_t bytes = 0;
  for (const Shape& shape : shapes) bytes += shape.bytes();
  return bytes;
}

/// One line of bars, each the highest of its share of the steps.
std::string plot(llvm::ArrayRef<int64_t> timeline) {
  constexpr size_t kMostBars = 60;
  constexpr const char* kBars[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  const int64_t peak = *llvm::max_element(timeline);
  if (peak == 0) return "none";
  std::string text;
  for (size_t bars = std::min(kMostBars, timeline.size()); bars > 0; --bars) {
    const size_t steps = timeline.size() / bars;
    const int64_t bytes = *llvm::max_element(timeline.take_front(steps));
    text += kBars[llvm::divideCeil(bytes * (std::size(kBars) - 1), peak)];
    timeline = timeline.drop_front(steps);
  }
  return text + "  up to " + formatBytes(peak);
}

class TextWriter {
 public:
  TextWriter(const Report& report, bool complete)
      : report_(report), complete_(complete), sharded_(report.devices() > 1) {}

  std::string write() const {
    return summary() + section("Meshes", meshes(), SIZE_MAX) +
           section("Schedule", schedule(), SIZE_MAX) +
           section("Transfers", transfers(), kBriefRows) +
           section("Collectives", collectives(), SIZE_MAX) +
           section("Arguments", interface(report_.arguments), kBriefRows) +
           section("Results", interface(report_.results), kBriefRows) +
           section("Values", values(), kBriefRows) + section("Kernels", kernels(), kBriefRows) +
           section("Largest buffers at the peak", buffers(), kBriefBuffers);
  }

 private:
  size_t most(size_t briefly) const { return complete_ ? SIZE_MAX : briefly; }

  std::string section(const std::string& title, const Table& table, size_t rows) const {
    const std::string text = table.toString(most(rows));
    return text.empty() ? "" : "\n" + title + "\n" + text;
  }

  std::string files() const {
    const Report::Memory& memory = report_.memory;
    return "  " + describeFiles(memory) + "\n  Temporaries over time\n    in RAM   " +
           plot(memory.timeline) + "\n    on file  " + plot(memory.spillTimeline) + "\n";
  }

  std::string summary() const {
    const Report::Memory& memory = report_.memory;
    std::string text = report_.name + " on " + describeDevices(report_) + "\n";
    text += "  " + counted(report_.kernels.size(), "kernel");
    if (sharded_) text += " and " + counted(report_.collectives.size(), "collective");
    if (!report_.collectives.empty()) text += ", " + describeTraffic(report_);
    if (report_.meshes.size() > 1) text += "; " + counted(report_.transfers.size(), "transfer");

    Words parts;
    for (auto [bytes, name] : sharesOf(memory)) {
      if (bytes > 0) parts.push_back(formatBytes(bytes) + " " + name);
    }
    text += "\n  Peak memory " + formatBytes(memory.peakBytes()) + (sharded_ ? " per device" : "") +
            (parts.empty() ? "" : ": " + llvm::join(parts, ", ")) + "\n";
    if (!memory.spillTimeline.empty()) text += files();
    if (const std::string fallbacks = describeFallbacks(report_); !fallbacks.empty())
      text += "  ! " + fallbacks + "\n";
    return text;
  }

  std::string meshOf(size_t mesh) const { return explanation::meshOf(mesh, report_); }

  Table meshes() const {
    Table table({"mesh", "grid", ">arguments", ">temporaries", ">peak"});
    for (auto [number, part] : llvm::enumerate(report_.meshes)) {
      table.add({meshOf(number), describeWithDevices(part.mesh),
                 formatBytes(part.memory.argumentBytes), formatBytes(part.memory.temporaryBytes),
                 formatBytes(part.memory.peakBytes())});
    }
    return table;
  }

  Table schedule() const {
    Table table({"mesh", "order"});
    for (auto [number, part] : llvm::enumerate(report_.meshes)) {
      for (const std::string& order : part.schedules) table.add({meshOf(number), order});
    }
    for (auto [number, part] : llvm::enumerate(report_.meshes)) {
      const size_t length = most(kBriefOrder);
      table.add({meshOf(number),
                 part.order.substr(0, length) + (part.order.size() > length ? "..." : "")});
    }
    return table;
  }

  Table transfers() const {
    Table table({"from", "to", "shape", "layouts", ">received", ">times", "source", "reason"});
    for (const Report::Transfer& each : report_.transfers) {
      table.add(
          {meshOf(each.from), meshOf(each.to), each.shape.toString(),
           layoutOf({.layout = each.sentLayout}) + " -> " +
               layoutOf({.layout = each.receivedLayout}),
           formatBytes(each.bytes), timesOf(each), describe(each.cause.source), each.cause.reason},
          overAllExecutions(each.bytes, each));
    }
    return table;
  }

  /// A collective with several causes has a row for each.
  Table collectives() const {
    Table table({"", "mesh", "kind", "axes", "shapes", ">received", ">times", "source", "reason"});
    for (const Report::Collective& each : report_.collectives) {
      std::string shapes = summarize(each.inputs, most(2));
      if (each.results != each.inputs && (complete_ || each.inputs.size() == 1))
        shapes += " -> " + summarize(each.results, most(2));
      Table::Cells cells = {
          "",     meshOf(each.mesh),       kindOf(each), llvm::join(each.axes, ", "),
          shapes, formatBytes(each.bytes), timesOf(each)};
      llvm::MapVector<Words, int, std::map<Words, unsigned>> causes;
      for (const Report::Cause& cause : each.causes)
        ++causes[{cause.fallback ? "!" : "", describe(cause.source), cause.reason}];
      for (const auto& [cause, count] : causes) {
        cells.front() = cause[0];
        cells.push_back(cause[1]);
        cells.push_back((cause[0].empty() ? "" : "FALLBACK: ") + cause[2] +
                        (count > 1 ? " (" + std::to_string(count) + " arrays)" : ""));
        table.add(std::exchange(cells, Table::Cells(cells.size() - 2)));
      }
    }
    return table;
  }

  Table interface(const std::vector<Report::Array>& arrays) const {
    Table table({"name", "mesh", "shape", "layout", "shard", ">size", ""});
    for (const Report::Array& array : arrays) {
      table.add({array.name, meshOf(array.mesh), array.shape.toString(),
                 sharded_ ? layoutOf(array) : "", sharded_ ? array.shard.toString() : "",
                 formatBytes(array.shard.bytes()), array.donated ? "donated" : ""},
                array.shard.bytes());
    }
    return table;
  }

  Table values() const {
    Table table({"source", "mesh", "shape", "layout", "shard", "ops"});
    for (const Report::Array& value : report_.values) {
      table.add({describe(value.source), meshOf(value.mesh), value.shape.toString(),
                 layoutOf(value), value.shard.toString(), value.name},
                value.shard.bytes());
    }
    return table;
  }

  /// Kernels that read alike, as those of repeated layers do, share a row.
  Table kernels() const {
    struct Total {
      int count = 0;
      int64_t weight = 0;
    };
    llvm::MapVector<Words, Total, std::map<Words, unsigned>> rows;
    for (const Report::Kernel& each : report_.kernels) {
      Total& total =
          rows[{each.kind, meshOf(each.mesh), summarize(each.results, most(2)), timesOf(each),
                describe(each.sources, most(3)), summarize(each.ops, most(5))}];
      ++total.count;
      total.weight = std::max(
          total.weight, overAllExecutions(bytesOf(each.inputs) + bytesOf(each.results), each));
    }
    Table table({"kind", "mesh", "results", ">times", "source", "ops"});
    for (auto [cells, total] : rows) {
      cells.front() = repeated(total.count, cells.front());
      table.add(cells, total.weight);
    }
    return table;
  }

  Table buffers() const {
    Table table({">size", "shape", "role", "name", "source"});
    for (const Report::Buffer& buffer :
         llvm::ArrayRef(report_.memory.largestBuffers).take_front(most(kBriefBuffers))) {
      table.add({formatBytes(buffer.shape.bytes()), buffer.shape.toString(), buffer.role,
                 buffer.name, describe(buffer.source)});
    }
    return table;
  }

  const Report& report_;
  bool complete_, sharded_;
};

}  // namespace

std::string toText(const Report& report, bool complete) {
  return TextWriter(report, complete).write();
}

}  // namespace meshwright
