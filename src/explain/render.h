#pragma once

#include <string>

#include "explain/report.h"

namespace meshwright {

/// Tables for people. Unless it is `complete`, long ones keep only their largest rows.
std::string toText(const Report& report, bool complete);

/// docs/explain.md describes the format. Later versions may add fields.
std::string toJson(const Report& report);

/// One element with its own styles, which change nothing else in the page that holds it.
std::string toHtmlFragment(const Report& report);
/// A whole page that needs no other file.
std::string toHtmlPage(const Report& report);

}  // namespace meshwright
