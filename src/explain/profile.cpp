#include "explain/profile.h"

#include <map>
#include <set>

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/JSON.h>

#include "explain/phrases.h"
#include "explain/table.h"
#include "runtime/schedule.h"

namespace meshwright {
namespace {

using namespace explanation;

constexpr size_t kBriefKernels = 25;
/// Rises when a field is removed or changes its meaning.
constexpr int kProfileVersion = 1;

std::string identityOf(const StepNote& note) {
  return llvm::join_items('\n', note.kind, llvm::join(note.ops, ","),
                          summarize(note.inputs, SIZE_MAX), summarize(note.results, SIZE_MAX),
                          note.source.file, std::to_string(note.source.line),
                          std::to_string(note.operations));
}

std::string billions(double rate) {
  return rate > 0 ? llvm::formatv("{0:f1}", rate / 1e9).str() : "";
}

std::string percent(double share) { return llvm::formatv("{0:f0}%", 100 * share); }

llvm::json::Array namesOf(const std::vector<Shape>& shapes) {
  return llvm::json::Array(llvm::map_range(shapes, std::mem_fn(&Shape::toString)));
}

llvm::json::Value asJson(const SourceLine& source) {
  if (source.file.empty()) return nullptr;
  return llvm::json::Object{{"file", validText(source.file)},
                            {"line", source.line},
                            {"column", source.column},
                            {"function", validText(source.function)}};
}

}  // namespace

Profile Profile::of(const Recording& recording) {
  Profile profile;
  std::map<int, MachineLimits> limits;
  for (const auto& [schedule, totals] : recording.programs) {
    if (!limits.contains(totals.workers))
      limits[totals.workers] = measureMachineLimits(totals.workers);
    profile.runs += totals.runs;
    std::map<std::string, size_t> rows;
    for (const auto& [note, total] : llvm::zip(schedule->notes, totals.steps)) {
      if (total.calls == 0) continue;
      const auto [row, isNew] = rows.try_emplace(identityOf(note), profile.kernels.size());
      if (isNew) profile.kernels.push_back({totals.name, note, limits[totals.workers]});
      const double seconds = 1e-9 * static_cast<double>(total.ownNanoseconds);
      profile.kernels[row->second].calls += total.calls;
      profile.kernels[row->second].seconds += seconds;
      profile.seconds += seconds;
    }
  }
  std::ranges::sort(profile.kernels, std::greater(), &Kernel::seconds);
  return profile;
}

std::string toText(const Profile& profile, bool complete) {
  if (profile.kernels.empty()) return "No kernel ran.\n";
  const Profile::Kernel& slowest = profile.kernels.front();
  const bool isOneProgram = llvm::all_of(
      profile.kernels, [&](const auto& kernel) { return kernel.program == slowest.program; });
  Table table({">ms", ">share", ">calls", ">GFLOP/s", ">GB/s", ">limit", "bound", "program", "kind",
               "results", "inputs", "ops", "source"});
  for (const Profile::Kernel& kernel : profile.kernels) {
    const StepNote& note = kernel.note;
    const bool hasLimit = kernel.shareOfLimit() > 0;
    const size_t most = complete ? SIZE_MAX : 2;
    table.add({llvm::formatv("{0:f3}", 1e3 * kernel.seconds),
               percent(profile.seconds > 0 ? kernel.seconds / profile.seconds : 0),
               std::to_string(kernel.calls), billions(kernel.operationsPerSecond()),
               billions(kernel.bytesPerSecond()), hasLimit ? percent(kernel.shareOfLimit()) : "",
               hasLimit ? (kernel.isBoundByArithmetic() ? "arithmetic" : "memory") : "",
               isOneProgram ? "" : kernel.program, note.kind, summarize(note.results, most),
               summarize(note.inputs, most), summarize(note.ops, complete ? SIZE_MAX : 4),
               describe(note.source)});
  }
  return llvm::formatv("{0:f3} ms in {1}. The limits are {2} GFLOP/s in f32, and {3} GB/s.\n\n",
                       1e3 * profile.seconds, counted(profile.runs, "run"),
                       billions(slowest.limits.operations), billions(slowest.limits.bytes))
             .str() +
         table.toString(complete ? SIZE_MAX : kBriefKernels);
}

std::string toJson(const Profile& profile) {
  llvm::json::Array kernels;
  for (const Profile::Kernel& kernel : profile.kernels) {
    kernels.push_back(llvm::json::Object{
        {"program", validText(kernel.program)},
        {"kind", kernel.note.kind},
        {"ops", kernel.note.ops},
        {"inputs", namesOf(kernel.note.inputs)},
        {"results", namesOf(kernel.note.results)},
        {"source", asJson(kernel.note.source)},
        {"calls", kernel.calls},
        {"seconds", kernel.seconds},
        {"operations", kernel.note.operations},
        {"bytes", kernel.note.bytes},
        {"gflops", kernel.operationsPerSecond() / 1e9},
        {"gigabytes_per_second", kernel.bytesPerSecond() / 1e9},
        {"share_of_limit", kernel.shareOfLimit()},
        {"bound", kernel.isBoundByArithmetic() ? "arithmetic" : "memory"},
    });
  }
  return llvm::formatv("{0}\n",
                       llvm::json::Value(llvm::json::Object{{"version", kProfileVersion},
                                                            {"runs", profile.runs},
                                                            {"seconds", profile.seconds},
                                                            {"kernels", std::move(kernels)}}));
}

std::string toTrace(const Recording& recording) {
  int64_t origin = INT64_MAX;
  for (const Recording::Span& span : recording.spans)
    origin = std::min(origin, span.startNanoseconds);
  std::string text;
  llvm::raw_string_ostream stream(text);
  llvm::json::OStream out(stream);
  std::set<int> named;
  out.object([&] {
    out.attribute("droppedEvents", recording.droppedSpans);
    out.attributeArray("traceEvents", [&] {
      for (const Recording::Span& span : recording.spans) {
        if (named.insert(span.device).second) {
          out.value(llvm::json::Object{
              {"ph", "M"},
              {"name", "thread_name"},
              {"pid", 1},
              {"tid", span.device + 1},
              {"args", llvm::json::Object{{"name", "device " + std::to_string(span.device)}}}});
        }
        const StepNote& note = span.schedule->notes[span.step];
        const std::string place = validText(describe(note.source));
        out.value(llvm::json::Object{
            {"ph", "X"},
            {"name", place.empty() ? note.kind : note.kind + " " + place},
            {"pid", 1},
            {"tid", span.device + 1},
            {"ts", 1e-3 * static_cast<double>(span.startNanoseconds - origin)},
            {"dur", 1e-3 * static_cast<double>(span.nanoseconds)},
            {"args", llvm::json::Object{{"ops", summarize(note.ops, 8)},
                                        {"results", summarize(note.results, 4)}}}});
      }
    });
  });
  return text + "\n";
}

std::vector<std::string> finishProfile() {
  const Recording recording = stopRecording();
  const Profile profile = Profile::of(recording);
  return {toJson(profile), toText(profile, /*complete=*/false), toText(profile, /*complete=*/true),
          toTrace(recording)};
}

}  // namespace meshwright
