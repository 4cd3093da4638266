#include "import/philox.h"

namespace meshwright {

std::array<Value, 4> philoxBlocks(TensorBuilder& build, Value key, Value low, Value high,
                                  int64_t count) {
  using enum PointwiseKind;
  constexpr uint32_t kMultipliers[] = {0xD2511F53, 0xCD9E8D57};
  constexpr uint32_t kKeySteps[] = {0x9E3779B9, 0xBB67AE85};
  const Type u32 = build.ops().getIntegerType(32, /*isSigned=*/false), u64 = elementOf(key);
  const auto spread = [&](Term word) {
    return Term(build, build.broadcast(word.value(), count, {}));
  };
  // The low half comes first.
  const auto split = [&](Term word) {
    return std::array{word.to(u32), word.apply(ShrLogical, 32).to(u32)};
  };

  const Term first = spread({build, low});
  const Term lows = Term(build, build.iota(typeOf(first.value()), 0)) + first;
  const std::array front = split(lows),
                   back = split((lows < first).to(u64) + spread({build, high}));
  std::array block = {front[0], front[1], back[0], back[1]};
  std::array keys = split({build, key});
  for (int round = 0; round < 10; ++round) {
    if (round > 0) keys = {keys[0] + kKeySteps[0], keys[1] + kKeySteps[1]};
    const std::array left = split(block[0].to(u64) * kMultipliers[0]);
    const std::array right = split(block[2].to(u64) * kMultipliers[1]);
    block = {right[1].apply(Xor, block[1]).apply(Xor, spread(keys[0])), right[0],
             left[1].apply(Xor, block[3]).apply(Xor, spread(keys[1])), left[0]};
  }
  return {block[0].value(), block[1].value(), block[2].value(), block[3].value()};
}

}  // namespace meshwright
