#include "runtime/kernels/attention.h"

#include <bit>
#include <cmath>
#include <limits>

#include "tests/kernels/harness.h"

namespace meshwright::kernels {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();

struct Arrays {
  const float *query, *key, *value;
  const uint8_t* mask;
  const float* bias;
};

/// One row of one head.
std::vector<double> attendByDefinition(const Attention& a, const Arrays& in) {
  std::vector<double> scores(a.keys.size), totals(a.features.size);
  for (int64_t key = 0; key < a.keys.size; ++key) {
    for (int64_t d = 0; d < a.depth.size; ++d)
      scores[key] +=
          double{in.query[d * a.depth.query]} * in.key[key * a.keys.key + d * a.depth.key];
    scores[key] *= std::bit_cast<float>(a.scaleBits);
    if (a.keys.bias != 0) scores[key] += in.bias[key];
    if (a.keys.mask != 0 && in.mask[key] == 0) scores[key] = std::bit_cast<float>(a.fillBits);
  }
  const double greatest = std::ranges::max(scores);
  double sum = 0;
  for (double& score : scores) sum += score = std::exp(score - greatest);
  for (int64_t key = 0; key < a.keys.size; ++key) {
    for (int64_t f = 0; f < a.features.size; ++f)
      totals[f] += scores[key] / sum * in.value[key * a.keys.value + f * a.features.value];
  }
  return totals;
}

class AttentionTest : public KernelTest {
 protected:
  /// Each row sees a window of keys that moves with it, or none, or some at random.
  void drawMask(const Attention& a, const GuardedArray<uint8_t>& mask) {
    const int64_t width = oneOf<int64_t>({1, 40, 1000}), shift = between(-3, a.keys.size);
    const bool isRandom = oneIn(4);
    for (int64_t i = 0; i < mask.size(); ++i) {
      const int64_t behind = i / a.keys.size + shift - i % a.keys.size;
      mask[i] = isRandom ? oneIn(2) : behind >= 0 && behind < width;
    }
  }

  void check(Attention a) {
    AttentionAxis& heads = a.batch[0];
    const bool sharesKeys = oneIn(3);
    const auto query = array<float>(layOut({{heads.size, &heads.query},
                                            {a.rows.size, &a.rows.query},
                                            {a.depth.size, &a.depth.query}}));
    const auto key = array<float>(layOut(
        {{heads.size, &heads.key}, {a.keys.size, &a.keys.key}, {a.depth.size, &a.depth.key}}));
    const auto value = array<float>(layOut({{heads.size, &heads.value},
                                            {a.keys.size, &a.keys.value},
                                            {a.features.size, &a.features.value}}));
    const auto result = array<float>(layOut({{heads.size, &heads.result},
                                             {a.rows.size, &a.rows.result},
                                             {a.features.size, &a.features.result}}));
    const auto mask = array<uint8_t>(
        oneIn(4) ? 1 : layOut({{a.rows.size, &a.rows.mask}, {a.keys.size, &a.keys.mask}}, false));
    const auto bias = array<float>(
        oneIn(2) ? 1 : layOut({{heads.size, &heads.bias}, {a.keys.size, &a.keys.bias}}, false));
    if (sharesKeys) heads.key = heads.value = 0;
    for (const GuardedArray<float>* each : {&query, &key, &value, &bias}) {
      std::generate(each->begin(), each->end(), [&] { return 2 * uniform(); });
      if (oneIn(8)) (*each)[between(0, each->size() - 1)] = std::nanf("");
    }
    if (oneIn(4)) bias[0] = oneOf({-kInfinity, kInfinity});
    drawMask(a, mask);

    ShuffledWorkers workers(oneOf({1, 2, 3}));
    const auto workspace = workspaceFor(a, workers);
    const void* const inputs[] = {query.data(), key.data(), value.data(), mask.data(), bias.data()};
    run(a, inputs, result.data(), workspace.data(), workers);

    for (int64_t head = 0; head < heads.size; ++head) {
      for (int64_t row = 0; row < a.rows.size; ++row) {
        const std::vector<double> expected = attendByDefinition(
            a, {&query[head * heads.query + row * a.rows.query], &key[head * heads.key],
                &value[head * heads.value], &mask[row * a.rows.mask], &bias[head * heads.bias]});
        for (int64_t f = 0; f < a.features.size; ++f) {
          const float got =
              result[head * heads.result + row * a.rows.result + f * a.features.result];
          ASSERT_TRUE(std::isnan(expected[f]) ? std::isnan(got)
                                              : std::abs(got - expected[f]) < 5e-6)
              << got << " for " << expected[f] << " in row " << row;
        }
      }
    }
  }
};

TEST_P(AttentionTest, RandomMasksLayoutsAndNans) {
  for (int trial = 0; trial < 150 && !HasFailure(); ++trial) {
    SCOPED_TRACE(trial);
    check({.batch = {{between(1, 3)}},
           .rows = {between(1, 100)},
           .keys = {between(2, oneOf({20, 100, 600}))},
           .depth = {between(1, 20)},
           .features = {between(1, oneOf({10, 80}))},
           .scaleBits = std::bit_cast<uint32_t>(oneOf({0.25F, -0.3F})),
           .fillBits = std::bit_cast<uint32_t>(oneOf({-kInfinity, -1e30F, -3.0F}))});
  }
}

MESHWRIGHT_KERNEL_SUITE(AttentionTest);

}  // namespace
}  // namespace meshwright::kernels
