// The tensors that one launch works on, where TensorFlow keeps them.
#pragma once

#include <vector>

#include "tensorflow/plugin/c_api.h"
#include "tensorflow/plugin/launch_op.h"

namespace meshwright::tf {

/// Where a launch op has which inputs.
struct InputLayout {
  explicit InputLayout(const LaunchPlan& plan);

  const std::vector<Parameter>& parameters;
  std::vector<int> locked;
  /// The inputs that are handles of written variables, and of the others.
  std::vector<int> writtenHandles, otherHandles;
  int firstFlag = 0;
};

/// Holds the locks of the `Locked` variables while it lives. Nobody else sees the memory of those
/// that are written: TensorFlow has copied any that an earlier read still refers to.
class LaunchInputs {
 public:
  LaunchInputs(c::Context* context, const InputLayout& layout, const c::Outcome& outcome)
      : context_(context), layout_(layout), outcome_(outcome) {}

  /// Returns why the compiled program may not run, if so. Check the outcome first.
  const char* acquire();

  /// Null for a variable that is `Overwritten`.
  const c::Tensor* operator[](size_t argument) const { return tensors_[argument].get(); }

 private:
  c::Owned<c::Tensor> input(int position) const;
  c::Owned<c::Tensor> variable(int position) const;
  bool areInitialised() const;
  bool areDistinct() const;

  c::Context* context_;
  const InputLayout& layout_;
  const c::Outcome& outcome_;
  c::Owned<c::Locks> locks_;
  /// Released before the locks, so that the next writer finds no reference to copy for.
  std::vector<c::Owned<c::Tensor>> tensors_;
};

}  // namespace meshwright::tf
