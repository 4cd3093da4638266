// Pipelines as charts of time, and what passes between meshes.
#include <map>
#include <optional>

#include <llvm/ADT/StringExtras.h>

#include "explain/html/parts.h"
#include "explain/report_phrases.h"
#include "layout/mesh_devices.h"
#include "support/byte_size.h"

namespace meshwright::explanation {
namespace {

constexpr double kWidth = 1040, kMargin = 64, kRowHeight = 26;
constexpr size_t kMostPasses = 4096, kMostCharacters = 240;

/// One microbatch's way through a stage.
struct Pass {
  bool backward;
  int64_t microbatch;
  int64_t start = 0;

  /// A backward pass has about twice the arithmetic.
  int64_t length() const { return backward ? 2 : 1; }
  std::string name() const { return (backward ? "B" : "F") + std::to_string(microbatch); }
};

struct Row {
  size_t mesh;
  std::vector<Pass> passes;

  auto warmUp() const { return std::ranges::find(passes, true, &Pass::backward) - passes.begin(); }
};

using Pipeline = std::vector<Row>;

/// Reads `F0 F1 B0 B1`. A program may have written anything else.
std::optional<Row> rowOf(const Report::Stage& stage) {
  Row row = {stage.mesh};
  for (llvm::StringRef word : llvm::split(stage.order, ' ')) {
    Pass& pass = row.passes.emplace_back(Pass{word.consume_front("B")});
    if (!(pass.backward || word.consume_front("F")) || word.getAsInteger(10, pass.microbatch))
      return std::nullopt;
  }
  return row;
}

/// Within a pipeline, no stage runs further ahead than the one before it.
std::vector<Pipeline> pipelinesOf(const Report& report) {
  std::vector<Pipeline> pipelines;
  for (const Report::Stage& stage : report.stages) {
    std::optional<Row> row = rowOf(stage);
    if (!row) continue;
    const Row* last = pipelines.empty() ? nullptr : &pipelines.back().back();
    if (!last || last->passes.size() != row->passes.size() || last->warmUp() < row->warmUp())
      pipelines.emplace_back();
    pipelines.back().push_back(*std::move(row));
  }
  return pipelines;
}

/// Starts each pass once its mesh is free and its input is made. Returns when the last one ends, or
/// nothing if some could never start.
std::optional<int64_t> simulate(Pipeline& rows) {
  std::map<std::tuple<size_t, bool, int64_t>, int64_t> ends;
  std::map<size_t, int64_t> freeAt;
  std::vector<size_t> next(rows.size());
  const auto earliest = [&](size_t stage) -> std::optional<int64_t> {
    if (next[stage] == rows[stage].passes.size()) return std::nullopt;
    const Pass& pass = rows[stage].passes[next[stage]];
    const size_t source = pass.backward ? stage + 1 : stage - 1;
    if (source >= rows.size()) return freeAt[rows[stage].mesh];
    const auto input = ends.find({source, pass.backward, pass.microbatch});
    if (input == ends.end()) return std::nullopt;
    return std::max(input->second, freeAt[rows[stage].mesh]);
  };
  int64_t total = 0;
  for (size_t left = rows.size() * rows.front().passes.size(); left > 0; --left) {
    std::optional<std::pair<int64_t, size_t>> first;
    for (size_t stage = 0; stage < rows.size(); ++stage) {
      if (const auto start = earliest(stage); start && (!first || *start < first->first))
        first = {*start, stage};
    }
    if (!first) return std::nullopt;
    const auto [start, stage] = *first;
    Pass& pass = rows[stage].passes[next[stage]++];
    pass.start = start;
    const int64_t end = start + pass.length();
    ends[{stage, pass.backward, pass.microbatch}] = freeAt[rows[stage].mesh] = end;
    total = std::max(total, end);
  }
  return total;
}

Html chart(Pipeline rows) {
  if (rows.size() * rows.front().passes.size() > kMostPasses) return {};
  const std::optional<int64_t> total = simulate(rows);
  if (!total) return {};
  const double unit = (kWidth - kMargin) / static_cast<double>(*total);
  std::map<size_t, int64_t> busy;
  Html content;
  double y = 0;
  for (const Row& row : rows) {
    content += label(0, y + kRowHeight / 2, "start", "mesh " + std::to_string(row.mesh));
    for (const Pass& pass : row.passes) {
      const Box box = {kMargin + unit * static_cast<double>(pass.start), y + 1,
                       unit * static_cast<double>(pass.length()) - std::min(1.5, unit / 4),
                       kRowHeight - 2};
      content += rectangle(box, pass.backward ? "hue1" : "hue0", pass.name()) +
                 labelInside(box, pass.name());
      busy[row.mesh] += pass.length();
    }
    y += kRowHeight;
  }
  int64_t idle = 0;
  for (const auto& [mesh, time] : busy) idle += *total - time;
  return drawing(kWidth, y, "When each stage works on each microbatch", content) +
         styled("p", "note",
                "Forward (F) and backward (B) passes of each microbatch. If the stages are equal, "
                "a backward pass takes twice as long and transfers take no time, the meshes are "
                "idle for " +
                    std::to_string(100 * idle / (*total * std::ssize(busy))) + "% of the step.");
}

std::string shortened(const std::string& text) {
  return text.size() > kMostCharacters ? text.substr(0, kMostCharacters) + "..." : text;
}

Html meshes(const Report& report) {
  HtmlTable table({"mesh", "grid", ">peak memory", "~order"});
  for (auto [number, part] : llvm::enumerate(report.meshes)) {
    Html orders;
    for (const std::string& order : part.schedules) orders += element("div", {}, shortened(order));
    table.add(
        {meshOf(number, report), shortened(describeWithDevices(part.mesh)),
         formatBytes(part.memory.peakBytes()), orders.empty() ? shortened(part.order) : orders},
        0);
  }
  return table.toHtml(16);
}

Html transfers(const Report& report) {
  HtmlTable table({"meshes", "shape", "layouts", ">received", ">times", "source", "~reason"});
  for (const Report::Transfer& each : report.transfers) {
    table.add(
        {meshOf(each.from, report) + " → " + meshOf(each.to, report), each.shape.toString(),
         layoutOf({.layout = each.sentLayout}) + " → " + layoutOf({.layout = each.receivedLayout}),
         formatBytes(each.bytes), timesOf(each), describe(each.cause.source), each.cause.reason},
        static_cast<double>(overAllExecutions(each.bytes, each)));
  }
  return report.transfers.empty() ? Html() : element("h3", {}, "Transfers") + table.toHtml(8);
}

}  // namespace

Html scheduleSection(const Report& report) {
  Html charts;
  for (const Pipeline& pipeline : pipelinesOf(report)) charts += chart(pipeline);
  return section(report.stages.empty() ? "Meshes" : "Pipeline schedule",
                 "Each mesh runs its own part of the program, and waits only for what it receives.",
                 charts + meshes(report) + transfers(report));
}

}  // namespace meshwright::explanation
