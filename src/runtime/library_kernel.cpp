#include "runtime/library_kernel.h"

namespace meshwright {
namespace {

struct Call {
  kernels::Comparator comparator;
  std::span<const void* const> inputs;
  std::span<void* const> results;
  std::byte* workspace;
  Workers& workers;

  void operator()(const kernels::Sort& sort) const {
    kernels::run(sort, comparator, inputs, results, workspace, workers);
  }
  void operator()(const kernels::SortByKey& sort) const {
    kernels::run(sort, inputs[0], inputs.subspan(1), results, workspace, workers);
  }
  void operator()(const kernels::Attention& attention) const {
    kernels::run(attention, inputs, results[0], workspace, workers);
  }
  void operator()(const kernels::AttentionGradient& gradient) const {
    kernels::run(gradient, inputs, results, workspace, workers);
  }
  void operator()(const kernels::TopK& topK) const {
    kernels::run(topK, inputs[0], results[0], static_cast<int32_t*>(results[1]), workspace,
                 workers);
  }
  template <typename Kernel>
  void operator()(const Kernel& kernel) const {
    if constexpr (requires { kernels::run(kernel, inputs[0], results[0], workspace, workers); }) {
      kernels::run(kernel, inputs[0], results[0], workspace, workers);
    } else {
      kernels::run(kernel, inputs[0], inputs[1], results[0], workspace, workers);
    }
  }
};

}  // namespace

int64_t workspaceBytes(const LibraryKernel& kernel, int workers) {
  return std::visit([&](const auto& each) { return kernels::workspaceBytes(each, workers); },
                    kernel);
}

void run(const LibraryKernel& kernel, kernels::Comparator comparator,
         std::span<const void* const> inputs, std::span<void* const> results, std::byte* workspace,
         Workers& workers) {
  std::visit(Call{comparator, inputs, results, workspace, workers}, kernel);
}

}  // namespace meshwright
