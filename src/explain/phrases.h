// Short forms of lists and places, for tables.
#pragma once

#include <string>
#include <vector>

#include "support/shape.h"
#include "support/source_line.h"

namespace meshwright::explanation {

using Words = std::vector<std::string>;

/// For example `no kernels` or `1 kernel`.
std::string counted(size_t count, const std::string& noun);

/// For example `dot` or `3 x dot`.
std::string repeated(size_t count, const std::string& word);

/// Equal words in one place, with their count, and no more than `most` of those.
std::string summarize(const Words& words, size_t most);
std::string summarize(const std::vector<Shape>& shapes, size_t most);

/// For example `model.py:12`, and `model.py:12,15`.
std::string describe(const SourceLine& source);
std::string describe(std::vector<SourceLine> sources, size_t most);

/// Names come from the user's program, and JSON takes only UTF-8.
std::string validText(const std::string& text);

}  // namespace meshwright::explanation
