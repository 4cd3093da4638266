#include "tensorflow/plugin/launch_inputs.h"

#include <algorithm>
#include <cstring>
#include <unordered_set>

namespace meshwright::tf {
namespace {

/// TensorFlow's callback has no argument of ours.
thread_local int64_t copiesMade = 0;

void copyVariable(c::Context*, c::Tensor* from, c::Tensor* to) {
  const c::Owned<c::Tensor> source(from), destination(to);
  if (const size_t bytes = c::bytesOf(from)) std::memcpy(c::dataOf(to), c::dataOf(from), bytes);
  ++copiesMade;
}

}  // namespace

InputLayout::InputLayout(const LaunchPlan& plan)
    : parameters(plan.parameters), firstFlag(static_cast<int>(parameters.size())) {
  const bool writes = plan.writesVariables();
  for (int i = 0; i < std::ssize(parameters); ++i) {
    const Passing passing = parameters[i].passing;
    if (passing == Passing::Locked) locked.push_back(i);
    if (passing == Passing::Tensor || !writes) continue;
    (parameters[i].result ? writtenHandles : otherHandles)
        .push_back(passing == Passing::Read ? firstFlag++ : i);
  }
}

c::Owned<c::Tensor> LaunchInputs::input(int position) const {
  c::Tensor* tensor = nullptr;
  c::input(context_, position, &tensor, outcome_);
  return c::Owned<c::Tensor>(tensor);
}

c::Owned<c::Tensor> LaunchInputs::variable(int position) const {
  c::Tensor* tensor = nullptr;
  c::variable(context_, position, /*isLocked=*/locks_ != nullptr, /*isVariant=*/false,
              layout_.parameters[position].isSparse, copyVariable, &tensor, outcome_);
  return c::Owned<c::Tensor>(tensor);
}

bool LaunchInputs::areInitialised() const {
  for (int position = layout_.firstFlag; position < c::inputCount(context_); ++position) {
    const c::Owned<c::Tensor> flag = input(position);
    if (!flag || !*static_cast<const bool*>(c::dataOf(flag.get()))) return false;
  }
  return true;
}

bool LaunchInputs::areDistinct() const {
  const auto identityOf = [&](int position) {
    const c::Owned<c::Buffer> handle(c::newBuffer());
    c::encodeHandle(context_, position, handle.get(), outcome_);
    return handle->data ? std::string(static_cast<const char*>(handle->data), handle->size) : "";
  };
  std::unordered_set<std::string> written;
  const auto isNew = [&](int position) { return written.insert(identityOf(position)).second; };
  const auto isWritten = [&](int position) { return written.contains(identityOf(position)); };
  return std::ranges::all_of(layout_.writtenHandles, isNew) &&
         std::ranges::none_of(layout_.otherHandles, isWritten);
}

const char* LaunchInputs::acquire() {
  constexpr const char* kUninitialised = "a variable is empty or not initialised";
  if (!areInitialised()) return kUninitialised;
  const std::vector<Parameter>& parameters = layout_.parameters;
  const int64_t copiesBefore = copiesMade;
  if (!layout_.locked.empty()) {
    // The first sparse access takes the variable's lock by itself.
    for (const int position : layout_.locked) {
      if (parameters[position].isSparse && !variable(position)) return kUninitialised;
    }
    c::Locks* locks = nullptr;
    c::lockVariables(context_, /*isExclusive=*/!layout_.writtenHandles.empty(), /*isSparse=*/false,
                     layout_.locked.data(), layout_.locked.size(), copyVariable, &locks, outcome_);
    locks_.reset(locks);
  }

  // Comparing handles is slow, and seldom needed: a dense variable that comes twice has a second
  // reference to its memory by the time that we ask to write it, and so gets copied.
  bool mayAlias = false;
  tensors_.resize(parameters.size());
  for (int i = 0; i < std::ssize(parameters); ++i) {
    const Parameter& parameter = parameters[i];
    mayAlias |= parameter.isSparse || parameter.passing == Passing::Overwritten;
    if (parameter.passing == Passing::Overwritten) continue;
    const bool isLocked = parameter.passing == Passing::Locked;
    tensors_[i] = isLocked ? variable(i) : input(i);
    if (!tensors_[i]) return kUninitialised;
    if (!isLocked) continue;
    if (c::bytesOf(tensors_[i].get()) == 0) return kUninitialised;
    if (c::typeOf(tensors_[i].get()) != parameter.type) return "a variable has another type";
  }
  if ((mayAlias || copiesMade != copiesBefore) && !areDistinct())
    return "a variable that it writes is passed twice";
  return nullptr;
}

}  // namespace meshwright::tf
