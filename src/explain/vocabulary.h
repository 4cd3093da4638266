// What the report calls the things in the IR.
#pragma once

#include <string>
#include <vector>

#include "fuse/kernel_summary.h"
#include "layout/layout.h"

namespace meshwright::explanation {

std::vector<std::string> namesOf(const Axes& axes, const Mesh& mesh);

}  // namespace meshwright::explanation
