// The report as HTML, with no script and nothing to fetch.
#include <map>
#include <set>

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/StringExtras.h>

#include "explain/html/parts.h"
#include "explain/render.h"
#include "explain/report_phrases.h"
#include "support/byte_size.h"

namespace meshwright {
namespace {

using namespace explanation;

/// About how many arithmetic operations a processor does in the time that it moves a byte.
constexpr double kOperationsPerByte = 8;
constexpr size_t kMostReasons = 4;

template <typename Total>
using Groups = llvm::MapVector<Words, Total, std::map<Words, unsigned>>;

Html figure(const std::string& value, const std::string& caption) {
  return styled("div", "card", styled("div", "figure", value) + styled("div", "small", caption));
}

Html summary(const Report& report) {
  const bool sharded = report.devices() > 1;
  Html figures = figure(formatBytes(report.memory.peakBytes()),
                        sharded ? "peak memory of a device" : "peak memory") +
                 figure(counted(report.kernels.size(), "kernel"), "those in loops count once");
  if (sharded) {
    figures += figure(counted(report.collectives.size(), "collective"),
                      report.collectives.empty() ? "within a mesh" : describeTraffic(report));
  }
  if (report.meshes.size() > 1)
    figures += figure(counted(report.transfers.size(), "transfer"), "between meshes");
  const std::string fallbacks = describeFallbacks(report);
  return element("h1", {}, report.name) + styled("p", "note", "On " + describeDevices(report)) +
         styled("div", "figures", figures) +
         (fallbacks.empty() ? Html() : styled("p", "warning", fallbacks)) + "\n";
}

/// Each with its line if `causes` have several.
Html reasonsOf(const std::vector<Report::Cause>& causes, bool withLines) {
  Groups<int> reasons;
  for (const Report::Cause& cause : causes)
    ++reasons[{cause.fallback ? "fall-back" : "", withLines ? describe(cause.source) : "",
               cause.reason}];
  Html list;
  for (const auto& [words, count] : reasons.getArrayRef().take_front(kMostReasons)) {
    list += element("div", {},
                    (words[0].empty() ? Html() : styled("span", "warning", words[0]) + " ") +
                        (words[1].empty() ? "" : words[1] + ": ") + words[2]);
  }
  if (reasons.size() > kMostReasons)
    list +=
        styled("div", "small", "and " + std::to_string(reasons.size() - kMostReasons) + " more");
  return list;
}

/// A collective that serves several lines has a row for them together.
Html collectives(const Report& report) {
  struct Total {
    std::vector<SourceLine> lines;
    std::vector<Report::Cause> causes;
    size_t count = 0;
    int64_t bytes = 0;
  };
  Groups<Total> rows;
  for (const Report::Collective& each : report.collectives) {
    std::set<SourceLine> distinct;
    for (const Report::Cause& cause : each.causes) {
      if (!cause.source.file.empty()) distinct.insert({cause.source.file, cause.source.line});
    }
    Words key = {meshOf(each.mesh, report), kindOf(each), llvm::join(each.axes, ", "),
                 timesOf(each)};
    for (const SourceLine& line : distinct)
      key.push_back(line.file + ":" + std::to_string(line.line));
    Total& total = rows[key];
    total.lines.assign(distinct.begin(), distinct.end());
    llvm::append_range(total.causes, each.causes);
    ++total.count;
    total.bytes += std::min(overAllExecutions(each.bytes, each), INT64_MAX - total.bytes);
  }
  double most = 1;
  for (const auto& [key, total] : rows) most = std::max(most, static_cast<double>(total.bytes));
  HtmlTable table({"source", ">received", "", "kind", "axes", "mesh", ">times", "~reason"});
  for (const auto& [key, total] : rows) {
    const auto bytes = static_cast<double>(total.bytes);
    const bool fallback = llvm::any_of(total.causes, std::mem_fn(&Report::Cause::fallback));
    table.add({describe(total.lines, 3), formatBytes(total.bytes), bar(bytes / most, "hue4"),
               repeated(total.count, key[1]), key[2], key[0], key[3],
               reasonsOf(total.causes, total.lines.size() > 1)},
              bytes + (fallback ? most : 0));
  }
  return section("Collectives by source line",
                 "What the busiest device receives in a run. Fall-backs come first.",
                 table.toHtml(12));
}

std::string formatCount(double count) {
  constexpr const char* kPrefixes[] = {"", " k", " M", " G", " T", " P", " E"};
  size_t power = 0;
  for (; count >= 1000 && power + 1 < std::size(kPrefixes); ++power) count /= 1000;
  return power == 0 ? std::to_string(static_cast<int>(count)) : number(count) + kPrefixes[power];
}

/// Kernels that read alike, as those of repeated layers do, share a row.
Html kernels(const Report& report) {
  struct Total {
    size_t count = 0;
    double operations = 0, cost = 0;
    int64_t bytes = 0;
  };
  Groups<Total> rows;
  double allCosts = 0;
  for (const Report::Kernel& each : report.kernels) {
    const auto times = static_cast<double>(each.executions.value_or(1));
    const double operations = times * static_cast<double>(each.operations);
    const double cost =
        std::max(operations, times * kOperationsPerByte * static_cast<double>(each.bytes));
    Total& total =
        rows[{each.kind, meshOf(each.mesh, report), timesOf(each), summarize(each.results, 1),
              describe(each.sources, 3), summarize(each.ops, 4)}];
    ++total.count;
    total.operations += operations;
    total.bytes += std::min(overAllExecutions(each.bytes, each), INT64_MAX - total.bytes);
    total.cost += cost;
    allCosts += cost;
  }
  double most = 1;
  for (const auto& [key, total] : rows) most = std::max(most, total.cost);
  HtmlTable table({">share", "", "kind", "mesh", ">times", ">operations", ">bytes", "results",
                   "source", "~ops"});
  for (const auto& [key, total] : rows) {
    table.add({number(100 * total.cost / std::max(allCosts, 1.0)) + "%",
               bar(total.cost / most, "hue1"), repeated(total.count, key[0]), key[1], key[2],
               total.operations > 0 ? formatCount(total.operations) : "", formatBytes(total.bytes),
               key[3], key[4], key[5]},
              total.cost);
  }
  return section("Hottest kernels",
                 "Estimated from each kernel's arithmetic and bytes over a run, counting loops of "
                 "unknown length once. meshwright.profile() measures them.",
                 table.toHtml(10));
}

}  // namespace

std::string toHtmlFragment(const Report& report) {
  // The last two classes keep a notebook from reading dollar signs as mathematics.
  return element("div", {{"class", "mw-report tex2jax_ignore mathjax_ignore"}},
                 element("style", {}, Html::verbatim(styleSheet())) + summary(report) +
                     layoutSection(report) + collectives(report) + scheduleSection(report) +
                     memorySection(report) + kernels(report))
      .markup();
}

std::string toHtmlPage(const Report& report) {
  return R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; }
body { max-width: 1040px; margin: 32px auto 64px; padding: 0 20px; background: #fff; color: #1c2026; }
@media (prefers-color-scheme: dark) { body { background: #15181d; color: #e4e7ec; } }
</style>
)" + element("title", {}, report.name + " - Meshwright").markup() +
         "\n</head>\n<body>\n" + toHtmlFragment(report) + "\n</body>\n</html>\n";
}

}  // namespace meshwright
