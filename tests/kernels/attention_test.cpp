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
std::vector<double> weightsByDefinition(const Attention& a, const Arrays& in) {
  std::vector<double> scores(a.keys.size);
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
  for (double& score : scores) score /= sum;
  return scores;
}

struct Sums {
  double *result, *query, *key, *value;
};

/// Adds one row's share to the result and to the gradients.
void addByDefinition(const Attention& a, const Arrays& in, const float* incoming, const Sums& to) {
  const std::vector<double> weights = weightsByDefinition(a, in);
  std::vector<double> slopes(a.keys.size);
  double mean = 0;
  for (int64_t key = 0; key < a.keys.size; ++key) {
    for (int64_t f = 0; f < a.features.size; ++f) {
      const int64_t value = key * a.keys.value + f * a.features.value;
      to.result[f * a.features.result] += weights[key] * in.value[value];
      to.value[value] += weights[key] * incoming[f * a.features.result];
      slopes[key] += double{in.value[value]} * incoming[f * a.features.result];
    }
    mean += weights[key] * slopes[key];
  }
  for (int64_t key = 0; key < a.keys.size; ++key) {
    const bool isHidden = a.keys.mask != 0 && in.mask[key] == 0;
    const double slope =
        isHidden ? 0 : std::bit_cast<float>(a.scaleBits) * weights[key] * (slopes[key] - mean);
    for (int64_t d = 0; d < a.depth.size; ++d) {
      to.query[d * a.depth.query] += slope * in.key[key * a.keys.key + d * a.depth.key];
      to.key[key * a.keys.key + d * a.depth.key] += slope * in.query[d * a.depth.query];
    }
  }
}

/// Both start as zeros, so what lies between an array's elements must still be.
void expectNear(const GuardedArray<float>& got, const std::vector<double>& expected,
                double tolerance) {
  for (int64_t i = 0; i < got.size(); ++i) {
    ASSERT_TRUE(std::isnan(expected[i]) ? std::isnan(got[i])
                                        : std::abs(got[i] - expected[i]) < tolerance)
        << got[i] << " for " << expected[i] << " at " << i;
  }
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
    const auto incoming = array<float>(result.size());
    if (sharesKeys) heads.key = heads.value = 0;
    for (const GuardedArray<float>* each : {&query, &key, &value, &bias, &incoming}) {
      std::generate(each->begin(), each->end(), [&] { return 2 * uniform(); });
      if (oneIn(8)) (*each)[between(0, each->size() - 1)] = std::nanf("");
    }
    if (oneIn(4)) bias[0] = oneOf({-kInfinity, kInfinity});
    drawMask(a, mask);

    const auto queryGradient = array<float>(query.size()), keyGradient = array<float>(key.size()),
               valueGradient = array<float>(value.size());
    for (const GuardedArray<float>* each : {&result, &queryGradient, &keyGradient, &valueGradient})
      std::fill(each->begin(), each->end(), 0.0F);
    ShuffledWorkers workers(oneOf({1, 2, 3}));
    const void* const inputs[] = {query.data(), key.data(),  value.data(),
                                  mask.data(),  bias.data(), incoming.data()};
    void* const gradients[] = {queryGradient.data(), keyGradient.data(), valueGradient.data()};
    run(a, inputs, result.data(), workspaceFor(a, workers).data(), workers);
    const AttentionGradient gradient = {a};
    run(gradient, inputs, gradients, workspaceFor(gradient, workers).data(), workers);

    std::vector<double> results(result.size()), queries(query.size()), keys(key.size()),
        values(value.size());
    for (int64_t head = 0; head < heads.size; ++head) {
      for (int64_t row = 0; row < a.rows.size; ++row) {
        const int64_t inQuery = head * heads.query + row * a.rows.query,
                      inResult = head * heads.result + row * a.rows.result;
        addByDefinition(a,
                        {&query[inQuery], &key[head * heads.key], &value[head * heads.value],
                         &mask[row * a.rows.mask], &bias[head * heads.bias]},
                        &incoming[inResult],
                        {&results[inResult], &queries[inQuery], &keys[head * heads.key],
                         &values[head * heads.value]});
      }
    }
    expectNear(result, results, 5e-6);
    // These are sums of up to 300 rows, and reach about 50.
    expectNear(queryGradient, queries, 1e-4);
    expectNear(keyGradient, keys, 1e-4);
    expectNear(valueGradient, values, 1e-4);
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
