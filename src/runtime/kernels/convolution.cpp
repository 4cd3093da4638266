// Shares the phases of a convolution among the workers. correlation_plan.h explains the method.
#include "runtime/kernels/convolution.h"

#include <algorithm>
#include <span>

#include "runtime/kernels/copy.h"
#include "runtime/kernels/correlation_task.h"
#include "runtime/kernels/tasks.h"
#include "runtime/kernels/winograd.h"

namespace meshwright::kernels {
namespace {

int64_t resultCount(const Correlation& c) {
  return productOf(c.all(&WindowAxis::outputs)) * c.features;
}

int64_t resultCount(const Convolution& c) {
  int64_t count = c.resultBatch.size * c.resultFeature.size;
  for (const SpatialAxis& axis : c.spatial) count *= axis.result.size;
  return count;
}

int64_t partialCount(const Correlation& c, const CorrelationPlan& plan) {
  return (ceilDiv(plan.whole.depth, plan.part.depth) - 1) * resultCount(c);
}

/// The same correlation with its result packed into an array of its own, lanes innermost.
Correlation withDenseResult(Correlation c, const CorrelationPlan& plan) {
  int64_t stride = 1;
  const auto place = [&](int64_t size, int64_t& resultStride) {
    resultStride = stride;
    stride *= size;
  };
  if (plan.lanewise()) place(c.axes[plan.laneAxis].outputs, c.axes[plan.laneAxis].resultStride);
  place(c.features, c.featureResultStride);
  for (auto axis = plan.rowOrder.rbegin(); axis != plan.rowOrder.rend(); ++axis) {
    if (*axis != plan.laneAxis) place(c.axes[*axis].outputs, c.axes[*axis].resultStride);
  }
  return c;
}

template <typename T, typename Weight>
void correlate(const Correlation& c, const T* input, const Weight* kernel, T* result,
               std::byte* workspace, Workers& workers) {
  const CorrelationPlan plan = planCorrelation<T>(c, workers.count());
  const Extents counts = partCounts(plan.whole, plan.part);
  const Correlation partial = withDenseResult(c, plan);
  T* partials = takeArray<T>(workspace, partialCount(c, plan));
  const auto runTask = [&](int64_t task, int worker) {
    const int64_t row = task % counts.rows;
    const int64_t column = (task /= counts.rows) % counts.columns;
    const int64_t slice = (task /= counts.columns) % counts.depth;
    correlatePart(slice == 0 ? c : partial, plan, task / counts.depth,
                  {row * plan.part.rows, column * plan.part.columns, slice * plan.part.depth},
                  input, kernel, slice == 0 ? result : partials + (slice - 1) * resultCount(c),
                  workspace + worker * scratchBytes<T>(plan));
  };
  CallingThread caller;
  (plan.workers == 1 ? caller : workers)
      .forEach(plan.groupBoxes * counts.rows * counts.columns * counts.depth, runTask);

  for (int64_t slice = 1; slice < counts.depth; ++slice, partials += resultCount(c)) {
    std::array<CopyAxis, kMaxWindowAxes + 1> axes;
    for (int axis = 0; axis < c.rank; ++axis) {
      axes[axis] = {c.axes[axis].outputs, partial.axes[axis].resultStride,
                    c.axes[axis].resultStride};
    }
    axes.back() = {c.features, partial.featureResultStride, c.featureResultStride};
    copyArray<T>(axes, partials, result, Update::Add);
  }
}

template <typename T, typename Weight>
void convolveInPhases(const Convolution& c, const T* input, const Weight* kernel, T* result,
                      std::byte* workspace, Workers& workers) {
  int64_t covered = 0;
  forEachPhase(c, [&](const Correlation& phase) { covered += resultCount(phase); });
  if (covered < resultCount(c)) std::fill_n(result, resultCount(c), T{0});
  forEachPhase(c, [&](const Correlation& phase) {
    correlate(phase, input, kernel + phase.kernelOffset, result + phase.resultOffset, workspace,
              workers);
  });
}

template <typename T>
int64_t phaseWorkspaceBytes(const Convolution& c, int workers) {
  int64_t bytes = 0;
  forEachPhase(c, [&](const Correlation& phase) {
    const CorrelationPlan plan = planCorrelation<T>(phase, workers);
    bytes = std::max(
        bytes, arrayBytes<T>(partialCount(phase, plan)) + plan.workers * scratchBytes<T>(plan));
  });
  return bytes;
}

/// The sum for result element number `position` of `axes`, counted with the first axis minor.
template <typename T>
T windowSum(const Convolution& c, std::span<const SpatialAxis> axes, int64_t position,
            const T* input, const T* kernel) {
  T sum = 0;
  if (axes.empty()) {
    for (int64_t i = 0; i < c.kernelInput.size; ++i)
      sum += input[i * c.inputFeature.stride] * kernel[i * c.kernelInput.stride];
    return sum;
  }
  const SpatialAxis& axis = axes.front();
  int64_t coordinate = position % axis.result.size * axis.windowStride - axis.padLow;
  for (int64_t tap = 0; tap < axis.kernel.size; ++tap, coordinate += axis.kernelDilation) {
    const int64_t index = coordinate / axis.inputDilation;
    if (coordinate < 0 || coordinate % axis.inputDilation != 0 || index >= axis.input.size)
      continue;
    sum += windowSum(
        c, axes.subspan(1), position / axis.result.size, input + index * axis.input.stride,
        kernel + (axis.reversed ? axis.kernel.size - 1 - tap : tap) * axis.kernel.stride);
  }
  return sum;
}

/// For integers, and for more dimensions than a `Correlation` has room for.
template <typename T>
void convolvePlainly(const Convolution& c, const void* input, const void* kernel, void* result,
                     Workers& workers) {
  const int64_t features = c.kernelOutput.size / (c.featureGroups * c.batchGroups);
  const int64_t groupStride = c.batchGroups > 1 ? c.resultBatch.size * c.inputBatch.stride
                                                : c.kernelInput.size * c.inputFeature.stride;
  auto cycles = static_cast<double>(resultCount(c) * c.kernelInput.size);
  for (const SpatialAxis& axis : c.spatial) cycles *= static_cast<double>(axis.kernel.size);
  forEachRange(workers, usefulWorkers(4 * cycles, workers.count()), resultCount(c),
               [&](int64_t begin, int64_t end, int) {
                 for (int64_t element = begin; element < end; ++element) {
                   const int64_t feature = element % c.resultFeature.size;
                   const int64_t batch = element / c.resultFeature.size % c.resultBatch.size;
                   const int64_t position = element / c.resultFeature.size / c.resultBatch.size;
                   int64_t offset = batch * c.resultBatch.stride + feature * c.resultFeature.stride;
                   int64_t rest = position;
                   for (const SpatialAxis& axis : c.spatial) {
                     offset += rest % axis.result.size * axis.result.stride;
                     rest /= axis.result.size;
                   }
                   static_cast<T*>(result)[offset] = windowSum<T>(
                       c, c.spatial, position,
                       static_cast<const T*>(input) + batch * c.inputBatch.stride +
                           feature / features * groupStride,
                       static_cast<const T*>(kernel) + feature * c.kernelOutput.stride);
                 }
               });
}

bool hasNormalForm(const Convolution& c) {
  return kFirstSpatialAxis + c.spatial.size() <= kMaxWindowAxes;
}

template <typename T>
void convolveFloats(const Convolution& c, const void* input, const void* kernel, void* result,
                    std::byte* workspace, Workers& workers) {
  if (!hasNormalForm(c)) return convolvePlainly<T>(c, input, kernel, result, workers);
  convolveInPhases(c, static_cast<const T*>(input), static_cast<const T*>(kernel),
                   static_cast<T*>(result), workspace, workers);
}

}  // namespace

int64_t workspaceBytes(const Convolution& convolution, int workers) {
  return workspaceForUpTo(workers, [&](int count) -> int64_t {
    if (!hasNormalForm(convolution)) return 0;
    if (convolution.type == ElementType::F32) {
      return std::max(phaseWorkspaceBytes<float>(convolution, count),
                      suitsWinograd(convolution) ? winogradWorkspaceBytes(convolution, count) : 0);
    }
    if (convolution.type == ElementType::F64)
      return phaseWorkspaceBytes<double>(convolution, count);
    return 0;
  });
}

void run(const Convolution& convolution, const void* input, const void* kernel, void* result,
         std::byte* workspace, Workers& workers) {
  if (suitsWinograd(convolution) &&
      convolveByWinograd(convolution, static_cast<const float*>(input), kernel,
                         static_cast<float*>(result), workspace, workers)) {
    return;
  }
  if (convolution.int8Kernel) {
    return convolveInPhases(convolution, static_cast<const float*>(input),
                            static_cast<const int8_t*>(kernel), static_cast<float*>(result),
                            workspace, workers);
  }
  switch (convolution.type) {
    case ElementType::F32:
      return convolveFloats<float>(convolution, input, kernel, result, workspace, workers);
    case ElementType::F64:
      return convolveFloats<double>(convolution, input, kernel, result, workspace, workers);
    case ElementType::I32:
      return convolvePlainly<uint32_t>(convolution, input, kernel, result, workers);
    default:
      return convolvePlainly<uint64_t>(convolution, input, kernel, result, workers);
  }
}

}  // namespace meshwright::kernels
