#include "cli/inputs.h"

#include <iostream>
#include <map>

#include <llvm/ADT/StringExtras.h>

#include "arrays/array_file.h"
#include "arrays/elements.h"
#include "cli/progress.h"
#include "support/binary.h"
#include "support/files.h"

namespace meshwright::cli {
namespace {

struct Source {
  std::string path;
  std::optional<std::string> member;
  std::string argument;
};

/// Both a path and a name may have colons, so the longest path that exists wins.
Source splitSource(const std::string& text) {
  std::error_code error;
  if (std::filesystem::exists(text, error)) return {text};
  for (size_t colon = text.size(); colon-- > 0;) {
    if (text[colon] == ':' && std::filesystem::exists(text.substr(0, colon), error)) {
      return {text.substr(0, colon), text.substr(colon + 1)};
    }
  }
  return {text};
}

/// A path may have an equals sign too, and wins if it exists.
Source parseSource(const std::string& text) {
  std::error_code error;
  Source whole = splitSource(text);
  const size_t equals = text.find('=');
  if (equals == std::string::npos || std::filesystem::exists(whole.path, error)) return whole;
  Source named = splitSource(text.substr(equals + 1));
  named.argument = text.substr(0, equals);
  return named;
}

Result<std::shared_ptr<const ArrayFile>> readArrayFile(const std::string& path, bool leaveOnFile) {
  const Activity activity("reading inputs");
  const Result<SharedBytes> contents = readFile(path);
  if (!contents.ok()) return contents.status();
  Result<ArrayFile> file = parseArrayFile(contents->view, leaveOnFile);
  if (!file.ok()) return within(path, file.status());
  return std::make_shared<const ArrayFile>(*std::move(file));
}

template <typename Items, typename Describe>
std::string listOf(const Items& items, Describe describe) {
  constexpr size_t kMostListed = 12;
  if (items.empty()) return "none";
  const auto first = std::span(items).first(std::min(items.size(), kMostListed));
  return llvm::join(llvm::map_range(first, describe), ", ") +
         (items.size() > kMostListed ? ", ..." : "");
}

std::string namesIn(const ArrayFile& file) {
  return listOf(file.arrays, [](const HostArray& array) { return quote(array.name); });
}

Status noSuchMember(const Source& source, const ArrayFile& file) {
  return {StatusCode::InvalidArgument,
          source.path + " has no array " + quote(*source.member) + "; it has " + namesIn(file)};
}

bool fits(const HostArray& array, const Shape& argument) {
  using enum ElementType;
  if (!array.untyped) return array.shape == argument;
  const bool numpyHasIt = argument.type == Bool || argument.type == I8 || argument.type == U8;
  return array.shape.dimensions == argument.dimensions && bytesOf(argument.type) == 1 &&
         !numpyHasIt;
}

std::string describeShape(const HostArray& array) {
  const std::string text = array.shape.toString();
  return array.untyped ? "untyped bytes" + text.substr(text.find('[')) : text;
}

}  // namespace

Result<Inputs> Inputs::read(std::span<const std::string> sources, bool leaveOnFile) {
  Inputs all;
  std::map<std::string, std::shared_ptr<const ArrayFile>> files;
  for (const std::string& text : sources) {
    const Source source = parseSource(text);
    std::shared_ptr<const ArrayFile>& file = files[source.path];
    if (!file) {
      std::error_code ignored;
      const auto parsed = readArrayFile(
          source.path, leaveOnFile && std::filesystem::is_regular_file(source.path, ignored));
      if (!parsed.ok()) return parsed.status();
      file = *parsed;
      all.files_.push_back(source.path);
    }
    Result<std::shared_ptr<File>> opened = std::shared_ptr<File>();
    if (std::ranges::any_of(file->arrays, [](const HostArray& array) { return !array.data; }))
      opened = openReadOnly(source.path);
    if (!opened.ok()) return opened.status();
    const size_t before = all.inputs_.size();
    for (const HostArray& array : file->arrays) {
      if (source.member && array.name != *source.member) continue;
      const std::string member = array.name.empty() ? "" : quote(array.name) + " in ";
      all.inputs_.push_back(
          {{file, &array}, member + source.path, *opened, nullptr, source.argument});
    }
    if (source.member && all.inputs_.size() == before) return noSuchMember(source, *file);
    if (!source.member && file->orderIsAssumed) {
      all.notes_ += "note: taking the arrays of " + source.path + " in order of name (" +
                    namesIn(*file) + "); to choose, give each as FILE:NAME\n";
    }
  }
  return all;
}

Result<Inputs> Inputs::random(std::span<const Shape> shapes, uint64_t seed) {
  const Activity activity("making inputs");
  Inputs all;
  std::mt19937_64 generator(seed);
  for (const Shape& shape : shapes) {
    Result<HostArray> array = HostArray::allocate(shape);
    if (!array.ok())
      return within("argument " + std::to_string(all.inputs_.size()), array.status());
    fillRandomly(*array, generator);
    all.inputs_.push_back({std::make_shared<HostArray>(*std::move(array))});
  }
  return all;
}

Status Inputs::arrange(std::span<const std::string> names) {
  const auto mistake = [&](const std::string& cause) {
    const std::string known = names.empty() ? "the program's arguments have no names"
                                            : "the inputs are " + listOf(names, quote);
    return Status(StatusCode::InvalidArgument, cause + "; " + known);
  };
  if (inputs_.empty()) return {};
  std::vector<Input> placed(names.size()), others;
  for (Input& input : inputs_) {
    const std::string& name = input.argument.empty() ? input.array->name : input.argument;
    const size_t position = std::ranges::find(names, name) - names.begin();
    if (position < names.size()) {
      if (placed[position].array) return mistake("two arrays are given for " + quote(name));
      placed[position] = input;
    } else if (input.argument.empty()) {
      others.push_back(input);
    } else {
      return mistake("there is no input " + quote(name));
    }
  }
  if (names.empty()) {
    std::cerr << notes_;
    return {};
  }
  if (inputs_.size() > names.size())
    return mistake("there is no input for " + others.back().origin);
  std::vector<std::string> guesses;
  for (auto [name, input] : llvm::zip(names, placed)) {
    if (input.array) continue;
    if (guesses.size() == others.size()) return mistake("no array is given for " + quote(name));
    input = others[guesses.size()];
    guesses.push_back(quote(name) + " from " + input.origin);
  }
  if (guesses.size() > 1) {
    std::cerr << "note: taking " << listOf(guesses, std::identity())
              << "; to choose, give each as NAME=FILE\n";
  }
  inputs_ = std::move(placed);
  return {};
}

Status Inputs::checkAgainst(std::span<const Shape> arguments) const {
  if (inputs_.size() != arguments.size()) {
    const auto counted = [](size_t count, const std::string& noun) {
      return std::to_string(count) + " " + noun + (count == 1 ? " (" : "s (");
    };
    return {StatusCode::InvalidArgument,
            "the program takes " + counted(arguments.size(), "argument") +
                listOf(arguments, std::mem_fn(&Shape::toString)) + "), but the inputs hold " +
                counted(inputs_.size(), "array") +
                listOf(inputs_, [](const Input& input) { return describeShape(*input.array); }) +
                ")"};
  }
  for (size_t i = 0; i < arguments.size(); ++i) {
    const HostArray& array = *inputs_[i].array;
    if (fits(array, arguments[i])) continue;
    const bool onlyType = array.shape.dimensions == arguments[i].dimensions;
    return {StatusCode::InvalidArgument,
            "argument " + std::to_string(i) + " must be " + arguments[i].toString() + ", but " +
                inputs_[i].origin + " is " + describeShape(array) +
                (onlyType ? "; convert it before saving, as NumPy's astype does" : "")};
  }
  return {};
}

Status Inputs::fetch(const std::shared_ptr<BlockCache>& cache, FunctionRef<bool(size_t)> mayStay) {
  for (auto [number, input] : llvm::enumerate(inputs_)) {
    if (!input.array->fileOffset) continue;
    const int64_t bytes = input.array->shape.bytes();
    input.filed = std::make_shared<FiledArray>(cache, bytes, input.file, *input.array->fileOffset);
    if (mayStay(number)) continue;
    Result<HostArray> array = HostArray::allocate(input.array->shape);
    if (!array.ok()) return within(input.origin, array.status());
    input.filed->prefetch(0, bytes);
    if (Status status = input.filed->read(0, bytes, array->data.get()); !status.ok()) return status;
    input = {std::make_shared<HostArray>(*std::move(array)), input.origin};
  }
  return {};
}

std::vector<FiledArray*> Inputs::filedArrays() const {
  std::vector<FiledArray*> arrays(inputs_.size());
  std::ranges::transform(inputs_, arrays.begin(),
                         [](const Input& input) { return input.filed.get(); });
  return arrays;
}

std::vector<Shape> Inputs::shapes() const {
  std::vector<Shape> shapes(inputs_.size());
  std::ranges::transform(inputs_, shapes.begin(),
                         [](const Input& input) { return input.array->shape; });
  return shapes;
}

std::vector<const void*> Inputs::addresses() const {
  std::vector<const void*> addresses(inputs_.size());
  std::ranges::transform(inputs_, addresses.begin(),
                         [](const Input& input) { return input.array->data.get(); });
  return addresses;
}

}  // namespace meshwright::cli
