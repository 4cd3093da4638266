#include "explain/phrases.h"

#include <filesystem>

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/JSON.h>

namespace meshwright::explanation {

std::string counted(size_t count, const std::string& noun) {
  return (count == 0 ? "no" : std::to_string(count)) + " " + noun + (count == 1 ? "" : "s");
}

std::string repeated(size_t count, const std::string& word) {
  return count > 1 ? std::to_string(count) + " x " + word : word;
}

std::string summarize(const Words& words, size_t most) {
  llvm::MapVector<llvm::StringRef, int> counts;
  for (const std::string& word : words) ++counts[word];
  Words parts;
  size_t left = words.size();
  for (auto [word, count] : counts.getArrayRef().take_front(most)) {
    parts.push_back(repeated(count, word.str()));
    left -= count;
  }
  return llvm::join(parts, ", ") + (left > 0 ? " +" + std::to_string(left) : "");
}

std::string summarize(const std::vector<Shape>& shapes, size_t most) {
  Words words;
  for (const Shape& shape : shapes) words.push_back(shape.toString());
  return summarize(words, most);
}

std::string describe(const SourceLine& source) {
  if (source.file.empty()) return "";
  return std::filesystem::path(source.file).filename().string() + ":" + std::to_string(source.line);
}

std::string describe(std::vector<SourceLine> sources, size_t most) {
  std::ranges::sort(sources);
  std::string text;
  for (size_t i = 0; i < std::min(sources.size(), most); ++i) {
    text += i > 0 && sources[i].file == sources[i - 1].file
                ? "," + std::to_string(sources[i].line)
                : (i > 0 ? " " : "") + describe(sources[i]);
  }
  return text + (sources.size() > most ? " +" + std::to_string(sources.size() - most) : "");
}

std::string validText(const std::string& text) {
  return llvm::json::isUTF8(text) ? text : llvm::json::fixUTF8(text);
}

}  // namespace meshwright::explanation
