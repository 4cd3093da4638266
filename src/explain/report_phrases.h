// What the text and the HTML both say about the parts of a report.
#pragma once

#include <array>
#include <string>
#include <utility>

#include "explain/phrases.h"
#include "explain/report.h"

namespace meshwright::explanation {

/// As reasons spell it, and `--layout` takes it.
std::string layoutOf(const Report::Array& array);
/// With its combiner, unless it sums.
std::string kindOf(const Report::Collective& collective);
/// Empty for once.
std::string timesOf(const Report::Occurrence& when);
/// Empty for one mesh, so that its column is left out.
std::string meshOf(size_t mesh, const Report& report);

int64_t overAllExecutions(int64_t bytes, const Report::Occurrence& when);
/// The terms of the peak, with their names.
std::array<std::pair<int64_t, const char*>, 5> sharesOf(const Report::Memory& memory);

std::string describeDevices(const Report& report);
std::string describeTraffic(const Report& report);
/// Empty if there are none.
std::string describeFallbacks(const Report& report);
std::string describeFiles(const Report::Memory& memory);

}  // namespace meshwright::explanation
