// The parts of the page that have files of their own. Each is empty if it has nothing to show.
#pragma once

#include <string_view>

#include "explain/html/markup.h"
#include "explain/report.h"

namespace meshwright::explanation {

Html layoutSection(const Report& report);
Html scheduleSection(const Report& report);
Html memorySection(const Report& report);

/// Every rule applies only inside the element of class `mw-report`.
std::string_view styleSheet();

}  // namespace meshwright::explanation
