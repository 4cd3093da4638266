// What a device holds, over the steps of a run.
#include <llvm/ADT/STLExtras.h>

#include "explain/html/parts.h"
#include "explain/report_phrases.h"
#include "support/byte_size.h"

namespace meshwright::explanation {
namespace {

constexpr double kWidth = 1040, kMargin = 76, kTop = 22, kPlotHeight = 130, kFoot = 30;
constexpr size_t kMostBars = 240, kMostMeshes = 16;

Html composition(const Report::Memory& memory) {
  Html stack, keys;
  for (auto [hue, share] : llvm::enumerate(sharesOf(memory))) {
    const auto& [bytes, name] = share;
    if (bytes == 0) continue;
    const std::string style = "hue" + std::to_string(hue);
    stack +=
        element("span", {{"class", "mw-" + style}, {"style", "flex:" + std::to_string(bytes)}});
    keys += styled("span", "key", styled("span", style) + formatBytes(bytes) + " " + name);
  }
  return styled("div", "stack", stack) + element("div", {}, keys);
}

struct Step {
  std::string description;
  bool communicates = false;
};

std::vector<Step> stepsOf(const Report& report, size_t mesh, size_t count) {
  std::vector<Step> steps(count);
  const auto note = [&](const Report::Occurrence& when, const std::string& kind,
                        const std::string& place, bool communicates) {
    if (when.mesh == mesh && when.step < std::ssize(steps))
      steps[when.step] = {": " + kind + (place.empty() ? "" : " at " + place), communicates};
  };
  for (const Report::Kernel& each : report.kernels)
    note(each, each.kind, describe(each.sources, 2), false);
  for (const Report::Collective& each : report.collectives)
    note(each, each.kind, each.causes.empty() ? "" : describe(each.causes[0].source), true);
  for (const Report::Transfer& each : report.transfers)
    note(each, "transfer", describe(each.cause.source), true);
  return steps;
}

/// Each bar is the highest of its share of the steps.
Html plot(llvm::ArrayRef<int64_t> timeline, const std::vector<Step>& steps, const char* place) {
  if (timeline.empty() || *llvm::max_element(timeline) == 0) return {};
  const size_t peakStep = llvm::max_element(timeline) - timeline.begin();
  const int64_t peak = timeline[peakStep];
  const auto describeStep = [&](size_t step) {
    return formatBytes(timeline[step]) + " " + place + " in step " + std::to_string(step) +
           steps[step].description;
  };
  const double base = kTop + kPlotHeight;
  Html axes, marks;
  for (const int64_t halves : {0, 1, 2}) {
    const double y = base - kPlotHeight * static_cast<double>(halves) / 2;
    axes += rectangle({kMargin, y, kWidth - kMargin, 1}, "rule") +
            label(kMargin - 8, y, "end", formatBytes(halves == 2 ? peak : peak / 2 * halves));
  }
  axes += label(kMargin, base + 20, "start", "step 0") +
          label(kWidth, base + 20, "end", "step " + std::to_string(timeline.size() - 1));

  const size_t bars = std::min(kMostBars, timeline.size());
  const double width = (kWidth - kMargin) / static_cast<double>(bars);
  std::string outline = "M" + number(kMargin) + " " + number(base);
  for (size_t i = 0; i < bars; ++i) {
    const size_t first = i * timeline.size() / bars, end = (i + 1) * timeline.size() / bars;
    const size_t highest = llvm::max_element(timeline.slice(first, end - first)) - timeline.begin();
    const double x = kMargin + width * static_cast<double>(i);
    const double share = static_cast<double>(timeline[highest]) / static_cast<double>(peak);
    outline += "V" + number(base - kPlotHeight * share) + "H" + number(x + width);
    if (llvm::any_of(llvm::ArrayRef(steps).slice(first, end - first),
                     std::mem_fn(&Step::communicates))) {
      marks += rectangle({x, base + 3, std::max(width - 1, 2.0), 6}, "hue4");
    }
    if (highest == peakStep) {
      const double middle = x + width / 2;
      const bool isLeft = middle < kWidth / 2;
      marks +=
          rectangle({middle - 0.5, 2, 1, kTop - 2}, "ink") +
          label(middle + (isLeft ? 6 : -6), 9, isLeft ? "start" : "end", describeStep(highest));
    }
    marks += rectangle({x, kTop, width, kPlotHeight + 9}, "probe", describeStep(highest));
  }
  const Html area =
      element("path", {{"class", "mw-hue2"}, {"d", outline + "V" + number(base) + "Z"}});
  return element("p", {}) +
         drawing(kWidth, base + kFoot, "Temporaries over time", axes + area + marks);
}

Html memoryOf(const Report::Memory& memory, size_t mesh, const Report& report) {
  const std::vector<Step> steps = stepsOf(report, mesh, memory.timeline.size());
  HtmlTable buffers({">size", "", "shape", "role", "~name", "source"});
  for (const Report::Buffer& buffer : memory.largestBuffers) {
    const auto bytes = static_cast<double>(buffer.shape.bytes());
    buffers.add({formatBytes(buffer.shape.bytes()),
                 bar(bytes / std::max(1.0, static_cast<double>(memory.peakBytes())), "hue0"),
                 buffer.shape.toString(), buffer.role, buffer.name, describe(buffer.source)},
                bytes);
  }
  Html content = composition(memory) + plot(memory.timeline, steps, "of temporaries");
  if (!memory.spillTimeline.empty()) {
    content += styled("p", "note", describeFiles(memory) + ".") +
               plot(memory.spillTimeline, steps, "on file");
  }
  return content + folded("Largest buffers at the peak", buffers.toHtml(SIZE_MAX));
}

}  // namespace

Html memorySection(const Report& report) {
  if (report.memory.peakBytes() == 0) return {};
  Html content = report.meshes.empty() ? memoryOf(report.memory, 0, report) : Html();
  for (auto [mesh, part] : llvm::enumerate(report.meshes)) {
    if (mesh >= kMostMeshes && part.memory.peakBytes() < report.memory.peakBytes()) continue;
    content +=
        element("h3", {},
                "Mesh " + meshOf(mesh, report) + ": " + formatBytes(part.memory.peakBytes())) +
        memoryOf(part.memory, mesh, report);
    if (mesh >= kMostMeshes) break;
  }
  return section("Memory",
                 std::string("What a device holds during a run, and its live temporaries at each "
                             "step. A loop's steps appear once.") +
                     (report.devices() > 1 ? " Marks under the axis are communication." : ""),
                 content);
}

}  // namespace meshwright::explanation
