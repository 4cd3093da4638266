#include "explain/report_phrases.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/MathExtras.h>

#include "layout/text.h"
#include "support/byte_size.h"

namespace meshwright::explanation {
namespace {

std::string braced(const Words& axes) { return "{" + llvm::join(axes, ", ") + "}"; }

}  // namespace

std::string layoutOf(const Report::Array& array) {
  return "[" + llvm::join(llvm::map_range(array.layout, braced), ", ") + "]" +
         (array.unreduced.empty() ? "" : " unreduced=" + braced(array.unreduced));
}

std::string kindOf(const Report::Collective& collective) {
  const bool sums = collective.combiner.empty() || collective.combiner == "add";
  return collective.kind + (sums ? "" : " (" + collective.combiner + ")");
}

std::string timesOf(const Report::Occurrence& when) {
  if (!when.executions) return "?";
  if (when.conditional) return "<=" + std::to_string(*when.executions);
  return when.executions == 1 ? "" : std::to_string(*when.executions);
}

std::string meshOf(size_t mesh, const Report& report) {
  return report.meshes.empty() ? "" : std::to_string(mesh);
}

int64_t overAllExecutions(int64_t bytes, const Report::Occurrence& when) {
  return static_cast<int64_t>(std::min<uint64_t>(
      llvm::SaturatingMultiply<uint64_t>(bytes, when.executions.value_or(1)), INT64_MAX));
}

std::array<std::pair<int64_t, const char*>, 5> sharesOf(const Report::Memory& memory) {
  return {{{memory.argumentBytes, "arguments"},
           {memory.resultBytes, "results"},
           {memory.temporaryBytes, "temporaries"},
           {memory.constantBytes, "constants"},
           {memory.stagingBytes, "file transfers"}}};
}

std::string describeDevices(const Report& report) {
  if (report.devices() <= 1) return "one device";
  const std::string grid = report.meshes.size() > 1
                               ? std::to_string(report.meshes.size()) + " meshes"
                               : toString(Mesh{.axes = report.mesh.axes});
  return counted(report.devices(), "device") + " (" + grid + ")";
}

std::string describeTraffic(const Report& report) {
  int64_t bytes = 0;
  bool inOpenLoop = false, inBranch = false;
  for (const Report::Collective& collective : report.collectives) {
    bytes += std::min(overAllExecutions(collective.bytes, collective), INT64_MAX - bytes);
    inOpenLoop |= !collective.executions;
    inBranch |= collective.conditional;
  }
  return std::string("in which a device receives ") + (inBranch ? "up to " : "") +
         formatBytes(bytes) + " a run" +
         (inOpenLoop ? ", counting loops of unknown length once" : "");
}

std::string describeFallbacks(const Report& report) {
  const size_t count = std::ranges::count_if(report.collectives, &Report::Collective::isFallback);
  return count == 0 ? "" : counted(count, "fall-back") + " to replication: devices repeat work";
}

std::string describeFiles(const Report::Memory& memory) {
  return "On file " + formatBytes(memory.filedBytes) + " arguments and results, " +
         formatBytes(memory.spillBytes) + " temporaries; a run loads " +
         formatBytes(memory.loadedBytes) + " and stores " + formatBytes(memory.storedBytes);
}

}  // namespace meshwright::explanation
