// Stateless random numbers, from the same bits as TensorFlow's CPU kernels use. Uniform ones are
// identical. Normal ones differ by the rounding of the logarithm, sine and cosine.
#include <numbers>

#include "import/philox.h"
#include "tensorflow/lowering/ops/axes.h"

namespace meshwright::tf {
namespace {

using enum PointwiseKind;

/// The numbers by which TensorFlow names algorithms.
constexpr int64_t kPhilox = 1, kAutomatic = 3;

Type unsignedType(NodeLowering& op, unsigned width) {
  return op.ops().getIntegerType(width, /*isSigned=*/false);
}

Term joinWords(NodeLowering& op, Term low, Term high) {
  const Type wide = unsignedType(op, 64);
  return low.to(wide) | high.to(wide).apply(Shl, 32);
}

Value wordAt(NodeLowering& op, Value words, int64_t index) {
  return op.convert(op.reshape(op.sliceAlong(words, 0, index, 1), {}), unsignedType(op, 64));
}

/// Philox's key and the halves of its counter, as `ui64` scalars.
struct State {
  Value key, low, high;
};

/// Scrambles the seed by using it as a counter once.
State stateFromSeed(NodeLowering& op, Value seed) {
  constexpr uint64_t kScramblingKey = 0x02461E29'3EC8F720;
  if (!op.require(shapeOf(seed) == ArrayRef<int64_t>(2), "a seed of two integers")) return {};
  const auto word = RankedTensorType::get({}, unsignedType(op, 64));
  const Value key = op.splatBits(word, kScramblingKey), low = wordAt(op, seed, 0);
  const std::array mixed = philoxBlocks(op, key, low, wordAt(op, seed, 1), 1);
  const auto join = [&](Value first, Value second) {
    return op.reshape(joinWords(op, op.term(first), op.term(second)).value(), {});
  };
  return {join(mixed[0], mixed[1]), op.splat(word, 0), join(mixed[2], mixed[3])};
}

/// From a seed after the shape or, in the second versions, a key, a counter and an algorithm.
State stateOf(NodeLowering& op) {
  if (!op.node().op.ends_with("V2")) return stateFromSeed(op, op.input(1));
  const Value key = op.input(1), counter = op.input(2);
  const int64_t algorithm = op.knownInteger(3);
  if (algorithm != kPhilox && algorithm != kAutomatic)
    op.unsupported("its algorithm is not Philox");
  if (!op.require(
          shapeOf(key) == ArrayRef<int64_t>(1) && rankOf(counter) == 1 && countOf(counter) >= 2,
          "a key of one word and a counter of two")) {
    return {};
  }
  return {wordAt(op, key, 0), wordAt(op, counter, 0), wordAt(op, counter, 1)};
}

using Terms = SmallVector<Term, 4>;

/// Fills the shape that input 0 gives. Each block of four words yields four elements, or two if
/// they are wide, which `draw` makes of them.
Values generate(NodeLowering& op, Type element, llvm::function_ref<Terms(const Terms&)> draw) {
  const Dimensions shape = op.knownVector(0);
  const State state = stateOf(op);
  if (!op.requireShape(shape)) return {};
  const int64_t count = productOf(shape), perBlock = bytesOf(element) == 8 ? 2 : 4;
  const int64_t blocks = llvm::divideCeilSigned(count, perBlock);
  Terms words;
  for (Value word : philoxBlocks(op, state.key, state.low, state.high, blocks)) {
    words.push_back(op.term(word));
  }
  const auto columns = llvm::map_to_vector(
      draw(words), [&](Term each) { return op.reshape(each.to(element).value(), {blocks, 1}); });
  const Value all = op.reshape(op.concatenate(columns, 1), blocks * perBlock);
  return {op.reshape(op.sliceAlong(all, 0, 0, count), shape)};
}

/// Floats in [0, 1), whose mantissas are the low bits of one word each, or of two.
Terms fractionsOf(NodeLowering& op, Terms words, Type element) {
  if (element.isF64())
    words = {joinWords(op, words[1], words[0]), joinWords(op, words[3], words[2])};
  const int bits = static_cast<int>(cast<mlir::FloatType>(element).getFPMantissaWidth()) - 1;
  const Type exact = element.isF64() ? element : op.ops().getF32Type();
  const Type whole = op.ops().getIntegerType(exact.getIntOrFloatBitWidth());
  for (Term& word : words) {
    word = (word & (std::ldexp(1, bits) - 1)).to(whole).to(exact) * std::ldexp(1, -bits);
  }
  return words;
}

Type floatTypeOf(NodeLowering& op) {
  const Type element = op.typeAttribute("dtype", DataType::Float);
  op.require(isFloat(element), "a float type");
  return element;
}

Values lowerUniform(NodeLowering& op) {
  const Type element = floatTypeOf(op);
  return generate(op, element, [&](const Terms& words) { return fractionsOf(op, words, element); });
}

/// The transform of Box and Muller.
Values lowerNormal(NodeLowering& op) {
  const Type element = floatTypeOf(op);
  return generate(op, element, [&](const Terms& words) {
    Terms draws = fractionsOf(op, words, element.isF64() ? element : op.ops().getF32Type());
    for (size_t i = 0; i < draws.size(); i += 2) {
      const Term radius = (draws[i].apply(Max, 1e-7).apply(Log) * -2).apply(Sqrt);
      const Term angle = draws[i + 1] * (2 * std::numbers::pi);
      draws[i] = radius * angle.apply(Sin);
      draws[i + 1] = radius * angle.apply(Cos);
    }
    return draws;
  });
}

Values uniformBits(NodeLowering& op, Type element) {
  op.require(isInteger(element) && bytesOf(element) >= 4, "integers of 32 or 64 bits");
  return generate(op, element, [&](const Terms& words) -> Terms {
    if (bytesOf(element) == 4) return words;
    return {joinWords(op, words[0], words[1]), joinWords(op, words[2], words[3])};
  });
}

Values lowerUniformFullInt(NodeLowering& op) {
  return uniformBits(op, op.typeAttribute("dtype", DataType::UInt64));
}

Values lowerUniformInt(NodeLowering& op) {
  const Value least = op.inputs().drop_back().back(), limit = op.inputs().back();
  op.require(rankOf(least) == 0 && least.getType() == limit.getType(), "scalar bounds of one type");
  const Type word = unsignedType(op, elementOf(least).getIntOrFloatBitWidth());
  const Values bits = uniformBits(op, word);
  if (!op.ok()) return {};
  if (countOf(bits[0]) > 0) op.faultIf(op.apply(Ge, least, limit), "the range is empty");
  const auto spread = [&](Value bound) {
    return op.term(broadcastTo(op, bound, shapeOf(bits[0]))).to(word);
  };
  const Term first = spread(least);
  return {
      (op.term(bits[0]).apply(Rem, spread(limit) - first) + first).to(elementOf(least)).value()};
}

Values lowerAlgorithm(NodeLowering& op) {
  return {op.integers(kPhilox, {}, op.ops().getI32Type())};
}

/// Also gives the algorithm, which only one of its ops has an output for.
Values lowerKeyCounter(NodeLowering& op) {
  const State state = stateFromSeed(op, op.input());
  if (!op.ok()) return {};
  return {op.reshape(state.key, 1),
          op.concatenate({op.reshape(state.low, 1), op.reshape(state.high, 1)}, 0),
          lowerAlgorithm(op)[0]};
}

constexpr Rule kRules[] = {
    {"StatelessRandomGetAlg", lowerAlgorithm, ""},
    {"StatelessRandomGetKeyCounter", lowerKeyCounter, "i"},
    {"StatelessRandomGetKeyCounterAlg", lowerKeyCounter, "i"},
    {"StatelessRandomNormal", lowerNormal, "ki"},
    {"StatelessRandomNormalV2", lowerNormal, "kiik"},
    {"StatelessRandomUniform", lowerUniform, "ki"},
    {"StatelessRandomUniformFullInt", lowerUniformFullInt, "ki"},
    {"StatelessRandomUniformFullIntV2", lowerUniformFullInt, "kiik"},
    {"StatelessRandomUniformInt", lowerUniformInt, "kiii"},
    {"StatelessRandomUniformIntV2", lowerUniformInt, "kiikii"},
    {"StatelessRandomUniformV2", lowerUniform, "kiik"},
};

}  // namespace

ArrayRef<Rule> randomRules() { return kRules; }

}  // namespace meshwright::tf
