#include "runtime/kernels/correlation_task.h"

#include <algorithm>
#include <array>
#include <span>

#include "runtime/kernels/copy.h"
#include "runtime/kernels/tasks.h"

namespace meshwright::kernels {
namespace {

struct Box {
  PerAxis origin{};
  PerAxis size{};
};

/// Finds box number `index` among those that tile all axes but that of the groups.
Box boxAt(int64_t index, const PerAxis& sizes, const PerAxis& full, const AxisOrder& order) {
  Box box{.size = full};
  for (auto axis = order.rbegin(); axis != order.rend(); ++axis) {
    if (*axis == kGroupAxis || full[*axis] >= sizes[*axis]) continue;
    const int64_t count = ceilDiv(sizes[*axis], full[*axis]);
    box.origin[*axis] = index % count * full[*axis];
    box.size[*axis] = std::min(full[*axis], sizes[*axis] - box.origin[*axis]);
    index /= count;
  }
  return box;
}

int64_t offsetOf(const PerAxis& position, const PerAxis& strides) {
  int64_t offset = 0;
  for (int axis = 0; axis < kMaxWindowAxes; ++axis) offset += position[axis] * strides[axis];
  return offset;
}

/// Lists the offset of every position in a box.
void listOffsets(const PerAxis& sizes, const PerAxis& strides, const AxisOrder& order,
                 int64_t* offsets) {
  offsets[0] = 0;
  int64_t count = 1;
  for (auto axis = order.rbegin(); axis != order.rend(); count *= sizes[*axis], ++axis) {
    for (int64_t i = 1; i < sizes[*axis]; ++i) {
      for (int64_t j = 0; j < count; ++j) offsets[i * count + j] = offsets[j] + i * strides[*axis];
    }
  }
}

/// The strides that put a box's positions in `order`, `minor` apart.
PerAxis denseStrides(const PerAxis& sizes, const AxisOrder& order, int64_t minor) {
  PerAxis strides;
  for (auto axis = order.rbegin(); axis != order.rend(); minor *= sizes[*axis], ++axis)
    strides[*axis] = minor;
  return strides;
}

template <typename T, typename From>
void copyBox(const PerAxis& sizes, const PerAxis& fromStrides, const PerAxis& toStrides,
             CopyAxis lanes, const From* from, T* to, Update update = Update::Assign) {
  std::array<CopyAxis, kMaxWindowAxes + 1> axes;
  for (int axis = 0; axis < kMaxWindowAxes; ++axis)
    axes[axis] = {sizes[axis], fromStrides[axis], toStrides[axis]};
  axes.back() = lanes;
  copyArray<T>(axes, from, to, update);
}

int64_t stagedElements(const CorrelationPlan& plan) {
  return plan.stageResult ? plan.boxRows() * roundUp(plan.boxColumns(), plan.geometry.lanes) : 0;
}

template <typename T>
class CorrelationTask {
 public:
  CorrelationTask(const Correlation& correlation, const CorrelationPlan& plan, std::byte* scratch)
      : c_(correlation),
        plan_(plan),
        resultStrides_(correlation.all(&WindowAxis::resultStride)),
        weights_(takeArray<T>(scratch, plan.weightElements())),
        patch_(takeArray<T>(scratch, plan.patchElements + plan.geometry.lanes)),
        staged_(takeArray<T>(scratch, stagedElements(plan))),
        rowOffsets_(takeArray<int64_t>(scratch, plan.boxRows())),
        resultOffsets_(takeArray<int64_t>(scratch, plan.boxRows())),
        depthOffsets_(takeArray<int64_t>(scratch, plan.boxDepth())) {}

  template <typename Weight>
  void run(int64_t groupBox, const Extents& origin, const T* input, const Weight* kernel,
           T* result) {
    const PerAxis outputs = c_.all(&WindowAxis::outputs), taps = c_.all(&WindowAxis::taps);
    const int64_t group = groupBox * plan_.outputBox[kGroupAxis];
    const int64_t groups = std::min(plan_.outputBox[kGroupAxis], outputs[kGroupAxis] - group);
    const Extents end{std::min(plan_.whole.rows, origin.rows + plan_.part.rows),
                      std::min(plan_.whole.columns, origin.columns + plan_.part.columns),
                      std::min(plan_.whole.depth, origin.depth + plan_.part.depth)};
    for (int64_t feature = origin.columns; feature < end.columns; feature += plan_.featureBlock) {
      features_ = std::min(plan_.featureBlock, end.columns - feature);
      for (int64_t depth = origin.depth; depth < end.depth; ++depth) {
        selectTaps(boxAt(depth, taps, plan_.tapBox, plan_.depthOrder));
        packWeights(groups,
                    kernel + group * c_.groupKernelStride + feature * c_.featureKernelStride);
        for (int64_t row = origin.rows; row < end.rows; ++row) {
          Box box = boxAt(row, outputs, plan_.outputBox, plan_.rowOrder);
          box.origin[kGroupAxis] = group;
          box.size[kGroupAxis] = groups;
          selectOutputs(box);
          fillPatch(input);
          multiplyBox(
              result + offsetOf(box.origin, resultStrides_) + feature * c_.featureResultStride,
              depth == origin.depth ? Update::Assign : Update::Add);
        }
      }
    }
  }

 private:
  PerAxis patchStrides(int64_t PatchAxis::* steps) const {
    PerAxis strides;
    for (int axis = 0; axis < kMaxWindowAxes; ++axis)
      strides[axis] = plan_.patch[axis].*steps * plan_.patch[axis].stride;
    return strides;
  }

  void selectTaps(const Box& box) {
    if (box.size != taps_.size)
      listOffsets(box.size, patchStrides(&PatchAxis::tapSteps), plan_.depthOrder, depthOffsets_);
    taps_ = box;
  }

  void selectOutputs(const Box& box) {
    if (box.size != outputs_.size) {
      rowSizes_ = box.size;
      if (plan_.lanewise()) rowSizes_[plan_.laneAxis] = 1;
      tileStrides_ = plan_.stageResult
                         ? denseStrides(rowSizes_, plan_.rowOrder,
                                        roundUp(plan_.boxColumns(), plan_.geometry.lanes))
                         : resultStrides_;
      listOffsets(rowSizes_, patchStrides(&PatchAxis::outputSteps), plan_.rowOrder, rowOffsets_);
      listOffsets(rowSizes_, tileStrides_, plan_.rowOrder, resultOffsets_);
    }
    outputs_ = box;
  }

  /// Packs panels of features; or for each feature, a panel of groups or a single column.
  template <typename Weight>
  void packWeights(int64_t groups, const Weight* kernel) const {
    const PerAxis kernelStrides = c_.all(&WindowAxis::kernelStride);
    kernel += offsetOf(taps_.origin, kernelStrides);
    const int64_t width = plan_.weightWidth();
    const int64_t panelElements = productOf(taps_.size) * width;
    const PerAxis packedStrides = denseStrides(taps_.size, plan_.depthOrder, width);
    T* panel = weights_;
    const int64_t step = plan_.lanewise() ? 1 : width;
    for (int64_t feature = 0; feature < features_; feature += step, panel += panelElements) {
      const CopyAxis lanes = plan_.lanewise() ? CopyAxis{groups, c_.groupKernelStride, 1}
                                              : CopyAxis{std::min(width, features_ - feature),
                                                         c_.featureKernelStride, 1};
      if (lanes.size < width) std::fill_n(panel, panelElements, T{0});
      copyBox(taps_.size, kernelStrides, packedStrides, lanes,
              kernel + feature * c_.featureKernelStride, panel);
    }
  }

  int64_t firstCoordinate(int axis) const {
    const WindowAxis& window = c_.axes[axis];
    return window.start + outputs_.origin[axis] * window.step +
           taps_.origin[axis] * window.dilation;
  }

  void fillPatch(const T* input) const {
    for (int axis = kFirstSpatialAxis; axis < c_.rank; ++axis) {
      const WindowAxis& window = c_.axes[axis];
      const int64_t first = firstCoordinate(axis);
      const int64_t span =
          (outputs_.size[axis] - 1) * window.step + (taps_.size[axis] - 1) * window.dilation;
      if (first < 0 || first + span >= window.inputSize) {
        std::fill_n(patch_, plan_.patchElements, T{0});
        break;
      }
    }
    std::array<CopyAxis, kMaxWindowAxes> axes;
    copyInside(0, axes, input, patch_);
  }

  /// Copies what lies inside the input, given how the axes before `axis` are to be copied.
  void copyInside(int axis, std::array<CopyAxis, kMaxWindowAxes>& axes, const T* from,
                  T* to) const {
    if (axis == c_.rank) {
      std::array<CopyAxis, kMaxWindowAxes> consumed = axes;
      return copyArray<T>(consumed, from, to);
    }
    const WindowAxis& window = c_.axes[axis];
    const PatchAxis& patch = plan_.patch[axis];
    const int64_t runs = patch.unfolded ? taps_.size[axis] : 1;
    const int64_t length = (outputs_.size[axis] - 1) * patch.outputSteps +
                           (taps_.size[axis] - runs) * patch.tapSteps + 1;
    for (int64_t run = 0; run < runs; ++run) {
      const int64_t first = firstCoordinate(axis) + run * window.dilation;
      const int64_t begin = first < 0 ? ceilDiv(-first, patch.pitch) : 0;
      const int64_t end =
          std::min(length, ceilDiv(std::max<int64_t>(window.inputSize - first, 0), patch.pitch));
      if (begin >= end) continue;
      axes[axis] = {end - begin, patch.pitch * window.inputStride, patch.stride};
      copyInside(axis + 1, axes, from + (first + begin * patch.pitch) * window.inputStride,
                 to + (run * patch.tapSteps + begin) * patch.stride);
    }
  }

  void multiplyBox(T* result, Update update) const {
    const int64_t depth = productOf(taps_.size);
    const int64_t width = plan_.weightWidth();
    const bool lanewise = plan_.lanewise();
    WindowProduct<T> product{
        .rows = productOf(rowSizes_),
        .columns = lanewise ? outputs_.size[plan_.laneAxis] : features_,
        .depth = depth,
        .lhs = patch_,
        .rowOffsets = rowOffsets_,
        .depthOffsets = depthOffsets_,
        .rhs = weights_,
        .rhsDepthStride = width,
        .rhsPanelStride = depth * width,
        .resultOffsets = resultOffsets_,
        .update = plan_.stageResult ? Update::Assign : update,
    };
    const CopyAxis lanes{product.columns, 1,
                         lanewise ? resultStrides_[plan_.laneAxis] : c_.featureResultStride};
    for (int64_t pass = 0; pass < (lanewise ? features_ : 1); ++pass) {
      product.result = plan_.stageResult ? staged_ : result;
      if (lanewise) {
        multiplyLanewise(product, plan_.laneAxis != kGroupAxis);
      } else {
        multiply(product);
      }
      if (plan_.stageResult)
        copyBox<T>(rowSizes_, tileStrides_, resultStrides_, lanes, staged_, result, update);
      product.rhs += product.rhsPanelStride;
      result += c_.featureResultStride;
    }
  }

  const Correlation& c_;
  const CorrelationPlan& plan_;
  const PerAxis resultStrides_;

  T* const weights_;
  T* const patch_;
  T* const staged_;
  int64_t* const rowOffsets_;
  int64_t* const resultOffsets_;
  int64_t* const depthOffsets_;

  // What is being multiplied. The lists of offsets follow the sizes of the boxes.
  int64_t features_ = 0;
  Box taps_, outputs_;
  PerAxis rowSizes_{};     ///< Those of `outputs_`, without the lanes.
  PerAxis tileStrides_{};  ///< Of the rows, in the array that tiles are written to.
};

}  // namespace

template <typename T>
int64_t scratchBytes(const CorrelationPlan& plan) {
  return arrayBytes<T>(plan.weightElements()) +
         arrayBytes<T>(plan.patchElements + plan.geometry.lanes) +
         arrayBytes<T>(stagedElements(plan)) + 2 * arrayBytes<int64_t>(plan.boxRows()) +
         arrayBytes<int64_t>(plan.boxDepth());
}

template <typename T, typename Weight>
void correlatePart(const Correlation& correlation, const CorrelationPlan& plan, int64_t groupBox,
                   const Extents& origin, const T* input, const Weight* kernel, T* result,
                   std::byte* scratch) {
  CorrelationTask<T>(correlation, plan, scratch).run(groupBox, origin, input, kernel, result);
}

template int64_t scratchBytes<float>(const CorrelationPlan&);
template int64_t scratchBytes<double>(const CorrelationPlan&);
template void correlatePart(const Correlation&, const CorrelationPlan&, int64_t, const Extents&,
                            const float*, const float*, float*, std::byte*);
template void correlatePart(const Correlation&, const CorrelationPlan&, int64_t, const Extents&,
                            const float*, const int8_t*, float*, std::byte*);
template void correlatePart(const Correlation&, const CorrelationPlan&, int64_t, const Extents&,
                            const double*, const double*, double*, std::byte*);

}  // namespace meshwright::kernels
