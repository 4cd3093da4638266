#include "runtime/kernels/convolution.h"

#include "runtime/kernels/winograd.h"
#include "tests/kernels/harness.h"

namespace meshwright::kernels {
namespace {

/// Steps `index` through a box, and returns false once it has wrapped around.
bool nextIndex(std::vector<int64_t>& index, const Convolution& c,
               StridedAxis SpatialAxis::* array) {
  for (size_t i = 0; i < index.size(); ++i) {
    if (++index[i] < (c.spatial[i].*array).size) return true;
    index[i] = 0;
  }
  return false;
}

template <typename T, typename Weight>
void convolveByDefinition(const Convolution& c, const T* input, const Weight* kernel, T* result) {
  std::vector<int64_t> output(c.spatial.size()), tap(c.spatial.size());
  do {
    do {
      int64_t from = 0, weight = 0, to = 0;
      bool inside = true;
      for (size_t i = 0; i < tap.size(); ++i) {
        const SpatialAxis& axis = c.spatial[i];
        const int64_t at =
            output[i] * axis.windowStride + tap[i] * axis.kernelDilation - axis.padLow;
        inside &=
            at >= 0 && at % axis.inputDilation == 0 && at / axis.inputDilation < axis.input.size;
        from += at / axis.inputDilation * axis.input.stride;
        weight += (axis.reversed ? axis.kernel.size - 1 - tap[i] : tap[i]) * axis.kernel.stride;
        to += output[i] * axis.result.stride;
      }
      for (int64_t o = 0; inside && o < c.resultFeature.size; ++o) {
        const int64_t firstBatch = o / (c.resultFeature.size / c.batchGroups) * c.resultBatch.size;
        const int64_t firstFeature =
            o / (c.resultFeature.size / c.featureGroups) * c.kernelInput.size;
        for (int64_t b = 0; b < c.resultBatch.size; ++b) {
          T sum = 0;
          for (int64_t i = 0; i < c.kernelInput.size; ++i) {
            sum += input[from + (firstBatch + b) * c.inputBatch.stride +
                         (firstFeature + i) * c.inputFeature.stride] *
                   kernel[weight + i * c.kernelInput.stride + o * c.kernelOutput.stride];
          }
          result[to + b * c.resultBatch.stride + o * c.resultFeature.stride] += sum;
        }
      }
    } while (nextIndex(tap, c, &SpatialAxis::kernel));
  } while (nextIndex(output, c, &SpatialAxis::result));
}

SpatialAxis window(int64_t input, int64_t kernel, int64_t result, int64_t padLow,
                   int64_t stride = 1, int64_t inputDilation = 1, int64_t kernelDilation = 1) {
  return {{input}, {kernel}, {result}, stride, padLow, inputDilation, kernelDilation};
}

/// The batch and the features are those of one group. Strides are left to be chosen.
Convolution sized(int64_t batch, int64_t inputs, int64_t outputs, std::vector<SpatialAxis> spatial,
                  int64_t featureGroups = 1, int64_t batchGroups = 1) {
  const int64_t features = outputs * featureGroups * batchGroups;
  return {ElementType::F32,
          {batch * batchGroups},
          {inputs * featureGroups},
          {inputs},
          {features},
          {batch},
          {features},
          std::move(spatial),
          featureGroups,
          batchGroups};
}

class ConvolutionTest : public KernelTest {
 protected:
  void check(Convolution c) {
    c.type = oneIn(8) ? oneOf({ElementType::I32, ElementType::I64})
                      : oneOf({ElementType::F32, ElementType::F64});
    c.int8Kernel = c.type == ElementType::F32 && c.spatial.size() <= 5 && oneIn(3);
    if (c.int8Kernel) return compare<float, int8_t>(c);
    if (c.type == ElementType::F32) return compare<float>(c);
    if (c.type == ElementType::F64) return compare<double>(c);
    if (c.type == ElementType::I32) return compare<uint32_t>(c);
    compare<uint64_t>(c);
  }

  int64_t arrange(Convolution& c, StridedAxis& major, StridedAxis SpatialAxis::* array,
                  StridedAxis& minor, bool shuffled) {
    std::vector<Axis> axes{{major.size, &major.stride}};
    for (SpatialAxis& axis : c.spatial) axes.push_back({(axis.*array).size, &(axis.*array).stride});
    axes.push_back({minor.size, &minor.stride});
    return layOut(axes, shuffled);
  }

 private:
  template <typename T, typename Weight = T>
  void compare(Convolution& c) {
    const bool shuffled = !oneIn(3);
    const auto input =
        array<T>(arrange(c, c.inputBatch, &SpatialAxis::input, c.inputFeature, shuffled));
    const auto kernel =
        array<Weight>(arrange(c, c.kernelInput, &SpatialAxis::kernel, c.kernelOutput, shuffled));
    const auto result =
        array<T>(arrange(c, c.resultBatch, &SpatialAxis::result, c.resultFeature, shuffled));
    // Integers overflow, and floats are small enough for every sum to be exact.
    const auto value = [&] {
      return std::is_integral_v<T> ? static_cast<T>(random()) : static_cast<T>(between(-3, 3));
    };
    std::generate(input.begin(), input.end(), value);
    std::generate(kernel.begin(), kernel.end(), value);
    ShuffledWorkers workers(someWorkerCount());
    const auto workspace = workspaceFor(c, workers);
    run(c, input.data(), kernel.data(), result.data(), workspace.data(), workers);

    std::vector<T> expected(result.size());
    convolveByDefinition(c, input.data(), kernel.data(), expected.data());
    for (int64_t i = 0; i < result.size(); ++i) ASSERT_EQ(result[i], expected[i]) << "at " << i;
  }
};

TEST_P(ConvolutionTest, RandomWindowsGroupsAndLayouts) {
  for (int trial = 0; trial < 700 && !HasFailure(); ++trial) {
    SCOPED_TRACE(trial);
    std::vector<SpatialAxis> spatial(oneOf({0, 1, 1, 2, 2, 2, 3, 6}));
    const int64_t longest = spatial.size() > 3    ? 2
                            : spatial.size() == 3 ? 4
                            : spatial.size() == 2 ? 10
                                                  : 70;
    const auto usuallyOne = [&] { return oneOf({1, 1, 1, 2, 3, 6}); };
    for (SpatialAxis& axis : spatial) {
      axis = {{between(1, 2 * longest)},
              {between(1, std::min<int64_t>(longest, 4))},
              {between(1, longest)},
              usuallyOne(),
              between(-1, 3),
              usuallyOne(),
              usuallyOne(),
              oneIn(3)};
    }
    const int64_t groups = oneOf({1, 1, 1, 2, 3, 19});
    const auto size = [&] { return between(1, groups > 3 ? 2 : oneOf({1, 4, 24})); };
    const int64_t batch = between(1, 3), inputs = size(), outputs = size();
    check(oneIn(2) ? sized(batch, inputs, outputs, spatial, groups)
                   : sized(batch, inputs, outputs, spatial, 1, groups));
  }
}

TEST_P(ConvolutionTest, LayersThatNeedSeveralBoxes) {
  const auto square = [](const SpatialAxis& axis) { return std::vector{axis, axis}; };
  const std::pair<const char*, Convolution> layers[] = {
      {"deep", sized(1, 90, 70, square(window(6, 3, 6, 1)))},
      {"wide", sized(2, 3, 300, square(window(5, 3, 5, 1)))},
      {"stem", sized(1, 3, 20, square(window(46, 7, 23, 2, 2)))},
      {"input gradient", sized(2, 9, 17, square(window(12, 3, 24, 2, 1, 2)))},
      {"kernel gradient", sized(11, 5, 18, square(window(26, 26, 3, 1)))},
      {"strided kernel gradient", sized(5, 7, 18, square(window(30, 15, 3, 0, 1, 1, 2)))},
      {"depthwise", sized(2, 1, 1, square(window(21, 3, 21, 1)), 75)},
      {"depthwise kernel gradient", sized(1, 3, 1, square(window(25, 25, 3, 1)), 1, 70)},
      {"atrous", sized(1, 8, 16, square(window(30, 3, 30, 12, 1, 1, 12)))},
      {"filter", sized(1, 1, 1, {window(1500, 700, 1500, 350)})},
      {"strided filter", sized(1, 1, 2, {window(3000, 150, 1000, 0, 3)})},
      {"blur", sized(1, 1, 1, square(window(130, 5, 130, 2)))},
  };
  for (const auto& [name, layer] : layers) {
    SCOPED_TRACE(name);
    for (int trial = 0; trial < 3 && !HasFailure(); ++trial) check(layer);
  }
}

TEST_P(ConvolutionTest, WinogradIsExactOnIntegersAndKeepsInfinities) {
  int used = 0;
  for (int trial = 0; trial < 40 && !HasFailure(); ++trial) {
    SCOPED_TRACE(trial);
    const bool isDeep = trial % 20 == 0;
    std::vector<SpatialAxis> spatial;
    for (int axis = 0; axis < 2; ++axis) {
      const int64_t size = isDeep ? 8 : between(5, 14);
      spatial.push_back(window(size, 3, size + between(-2, 1), between(-1, 2)));
      spatial.back().reversed = oneIn(3);
    }
    Convolution c = sized(between(1, 3), isDeep ? 400 : between(16, 40),
                          between(16, isDeep ? 300 : 80), spatial);
    const auto input =
        array<float>(arrange(c, c.inputBatch, &SpatialAxis::input, c.inputFeature, false));
    const auto kernel =
        array<float>(arrange(c, c.kernelInput, &SpatialAxis::kernel, c.kernelOutput, true));
    const auto result =
        array<float>(arrange(c, c.resultBatch, &SpatialAxis::result, c.resultFeature, false));
    std::generate(input.begin(), input.end(), [&] { return between(-3, 3); });
    std::generate(kernel.begin(), kernel.end(), [&] { return oneOf({-3, -1, 2, 5}); });
    if (oneIn(4)) input[input.size() / 2] = std::numeric_limits<float>::infinity();
    used += suitsWinograd(c);
    ShuffledWorkers workers(someWorkerCount());
    const auto workspace = workspaceFor(c, workers);
    run(c, input.data(), kernel.data(), result.data(), workspace.data(), workers);

    std::vector<float> expected(result.size());
    convolveByDefinition(c, input.data(), kernel.data(), expected.data());
    for (int64_t i = 0; i < result.size(); ++i) ASSERT_EQ(result[i], expected[i]) << "at " << i;
  }
  EXPECT_GE(used, 20);
}

TEST_P(ConvolutionTest, WorkspaceDoesNotGrowWithTheImage) {
  for (const auto& [taps, mostBytes] : {std::pair(5, 3 << 19), std::pair(3, 7 << 20)}) {
    Convolution c = sized(8, 512, 512, {window(1024, taps, 1024, 1), window(1024, taps, 1024, 1)});
    arrange(c, c.inputBatch, &SpatialAxis::input, c.inputFeature, false);
    arrange(c, c.kernelInput, &SpatialAxis::kernel, c.kernelOutput, false);
    arrange(c, c.resultBatch, &SpatialAxis::result, c.resultFeature, false);
    EXPECT_LE(workspaceBytes(c, 2), mostBytes);
  }
}

MESHWRIGHT_KERNEL_SUITE(ConvolutionTest);

}  // namespace
}  // namespace meshwright::kernels
