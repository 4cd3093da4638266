#include "cli/weight_arguments.h"

#include "cli/progress.h"
#include "support/binary.h"
#include "support/files.h"
#include "weights/bound_arrays.h"

namespace meshwright::cli {

Flag WeightArguments::fileFlag() {
  return {"weights", 0, "FILE",
          "An array file with the values of the first arguments, or of the last, in order"};
}

Flag WeightArguments::positionFlag() {
  return {"weights-at", 0, "N", "The argument that the first of those arrays is, counted from 0"};
}

Result<WeightArguments> WeightArguments::read(const Invocation& invocation) {
  WeightArguments weights;
  if (invocation.has(positionFlag())) {
    if (!invocation.has(fileFlag()))
      return Status(StatusCode::InvalidArgument, "--weights-at needs --weights");
    const Result<int64_t> first = invocation.integer(positionFlag(), 0, INT32_MAX, 0);
    if (!first.ok()) return first.status();
    weights.first_ = *first;
  }
  if (!invocation.has(fileFlag())) return weights;
  const Activity activity("reading weights");
  weights.path_ = invocation.valuesOf(fileFlag()).front();
  const Result<SharedBytes> contents = readFile(weights.path_);
  if (!contents.ok()) return contents.status();
  Result<ArrayFile> file = parseArrayFile(contents->view);
  if (!file.ok()) return within(weights.path_, file.status());
  weights.arrays_ = std::move(file->arrays);
  weights.extension_ =
      formatOfContents(contents->view) == ArrayFormat::Safetensors ? ".safetensors" : ".npz";
  return weights;
}

std::vector<Shape> WeightArguments::among(std::vector<Shape> others) const {
  const auto shapes = llvm::map_to_vector(arrays_, std::mem_fn(&HostArray::shape));
  others.insert(others.begin() + std::min(first_.value_or(0), others.size()), shapes.begin(),
                shapes.end());
  return others;
}

Status WeightArguments::checkFitAt(FuncOp main, size_t first) const {
  if (first + arrays_.size() > main.getNumArguments()) {
    return {StatusCode::InvalidArgument,
            path_ + " holds " + std::to_string(arrays_.size()) + " arrays, which is more than " +
                "the program takes" + (first > 0 ? " from argument " + std::to_string(first) : "")};
  }
  for (auto [number, array] : llvm::enumerate(arrays_)) {
    const Shape wanted = toShape(main.getArgumentTypes()[first + number]);
    if (array.shape == wanted) continue;
    return {StatusCode::InvalidArgument,
            "argument " + std::to_string(first + number) + " must be " + wanted.toString() +
                ", but " + quote(array.name) + " in " + path_ + " is " + array.shape.toString()};
  }
  return {};
}

Status WeightArguments::findPosition(FuncOp main) {
  Status status = checkFitAt(main, first_.value_or(0));
  if (first_ || arrays_.size() >= main.getNumArguments() || arrays_.empty()) return status;
  const size_t last = main.getNumArguments() - arrays_.size();
  if (!checkFitAt(main, last).ok()) return status;
  if (status.ok()) {
    return {StatusCode::InvalidArgument,
            "the arrays of " + path_ + " fit both the first arguments and the last; give " +
                "--weights-at 0 or --weights-at " + std::to_string(last)};
  }
  first_ = last;
  return {};
}

Status WeightArguments::bind(FuncOp main) {
  if (Status status = findPosition(main); !status.ok()) return status;
  for (HostArray& array : arrays_) {
    bindArgument(main, first_.value_or(0), array.name.empty() ? "weight" : array.name,
                 ArrayRef(array.data.get(), array.shape.bytes()));
    array.data = {};
  }
  return {};
}

Result<std::vector<HostArray>> WeightArguments::unbind(FuncOp main, ArrayFormat format) const {
  auto constants = boundArraysOf(main);
  std::vector<HostArray> arrays;
  for (auto [name, constant] : constants) {
    const std::vector<std::byte> bytes = toBytes(constant.getElements());
    Result<HostArray> array = HostArray::copyOf(
        toShape(constant.getType()), {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
    if (!array.ok()) return array.status();
    array->name = name;
    arrays.push_back(*std::move(array));
  }
  sortAsRead(format, arrays);
  for (auto [number, array] : llvm::enumerate(arrays))
    unbindArgument(main, first_.value_or(0) + number, constants[array.name]);
  return arrays;
}

}  // namespace meshwright::cli
