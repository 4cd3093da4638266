#include "explain/vocabulary.h"

#include <llvm/ADT/StringExtras.h>

#include "layout/text.h"

namespace meshwright::explanation {

std::vector<std::string> namesOf(const Axes& axes, const Mesh& mesh) {
  if (axes.empty()) return {};
  const std::string braced = toString(axes, mesh);
  std::vector<std::string> names;
  for (StringRef name : llvm::split(StringRef(braced).drop_front().drop_back(), ", "))
    names.push_back(name.str());
  return names;
}

}  // namespace meshwright::explanation
