// The counter-based generators of Salmon et al., "Parallel random numbers: as easy as 1, 2, 3", as
// integer arithmetic. StableHLO leaves their bits open; these are XLA's.
#include <array>
#include <numbers>

#include "import/lowering/rules.h"
#include "import/philox.h"
#include "ir/formula.h"

namespace meshwright {
namespace {

using enum PointwiseKind;

struct RandomBits {
  Value state, bits;
};

/// Generates `ui32` or `ui64` elements from a state of `ui64` words, the first of which is the key.
class Generator {
 public:
  Generator(OpLowering& op, Value state, RankedTensorType type)
      : op_(op),
        state_(state),
        u32_(op.ops().getIntegerType(32, /*isSigned=*/false)),
        u64_(op.ops().getIntegerType(64, /*isSigned=*/false)),
        shape_(type.getShape()),
        wide_(type.getElementTypeBitWidth() == 64) {}

  RandomBits threefry();
  RandomBits philox();

 private:
  using Halves = std::array<Value, 2>;

  Halves encryptThreefry(Halves block, Halves key);

  /// `rhs` may be a scalar.
  Value apply(PointwiseKind kind, Value lhs, Value rhs) {
    return op_.apply(kind, lhs, rankOf(rhs) == 0 ? op_.broadcast(rhs, shapeOf(lhs), {}) : rhs);
  }
  Value apply(PointwiseKind kind, Value lhs, uint64_t rhs) {
    return op_.apply(kind, lhs, op_.splatBits(typeOf(lhs), rhs));
  }
  /// The low half comes first.
  Halves split(Value word) {
    return {op_.convert(word, u32_), op_.convert(apply(ShrLogical, word, 32), u32_)};
  }
  Value join(Value low, Value high) {
    Value raised = apply(Shl, op_.convert(high, u64_), 32);
    return apply(Or, op_.convert(low, u64_), raised);
  }
  Value stateWord(int64_t index) { return op_.reshape(op_.sliceAlong(state_, 0, index, 1), {}); }
  Value countFrom(Value first, int64_t count) {
    return apply(Add, op_.iota(RankedTensorType::get({count}, u64_), 0), first);
  }
  /// Gives each of `parts` the `shape`, and stacks them along a new `dimension`.
  Value stack(ArrayRef<Value> parts, Dimensions shape, int64_t dimension) {
    shape.insert(shape.begin() + dimension, 1);
    return op_.concatenate(
        llvm::map_to_vector(parts, [&](Value part) { return op_.reshape(part, shape); }),
        dimension);
  }
  /// The state with `counter` after its key, and any further words unchanged.
  Value nextState(ArrayRef<Value> counter) {
    SmallVector<Value> words = {stateWord(0)};
    for (int64_t i = 1; i < countOf(state_); ++i) {
      words.push_back(i <= std::ssize(counter) ? counter[i - 1] : stateWord(i));
    }
    return stack(words, {}, 0);
  }

  OpLowering& op_;
  Value state_;
  Type u32_, u64_;
  ArrayRef<int64_t> shape_;
  bool wide_;
};

Generator::Halves Generator::encryptThreefry(Halves block, Halves key) {
  constexpr int kRotations[2][4] = {{13, 15, 26, 6}, {17, 29, 16, 24}};
  constexpr uint32_t kParity = 0x1BD11BDA;
  std::array<Value, 3> keys = {key[0], key[1], apply(Xor, apply(Xor, key[0], key[1]), kParity)};
  auto& [x, y] = block;
  x = apply(Add, x, keys[0]);
  y = apply(Add, y, keys[1]);
  for (int group = 0; group < 5; ++group) {
    for (int rotation : kRotations[group % 2]) {
      x = apply(Add, x, y);
      Value raised = apply(Shl, y, rotation);
      y = apply(Xor, x, apply(Or, raised, apply(ShrLogical, y, 32 - rotation)));
    }
    x = apply(Add, x, keys[(group + 1) % 3]);
    y = apply(Add, y, apply(Add, keys[(group + 2) % 3], group + 1));
  }
  return block;
}

RandomBits Generator::threefry() {
  // A block gives two narrow elements. They are neighbours along the first even dimension, or
  // else the longest.
  Dimensions shape = shape_.empty() ? Dimensions{1} : Dimensions(shape_);
  const int64_t* even = llvm::find_if(shape, [](int64_t size) { return size % 2 == 0; });
  int64_t along = (even != shape.end() ? even : llvm::max_element(shape)) - shape.begin();
  Dimensions blocks = shape;
  if (!wide_) blocks[along] = llvm::divideCeilSigned(shape[along], 2);

  Value counter = stateWord(1);
  Halves key = split(stateWord(0));
  Halves bits = encryptThreefry(split(countFrom(counter, productOf(blocks))), key);
  Value state = nextState(apply(Add, counter, productOf(blocks)));
  if (wide_) return {state, op_.reshape(join(bits[0], bits[1]), shape_)};
  Value pairs = stack(bits, blocks, along + 1);
  blocks[along] *= 2;
  Value enough = op_.sliceAlong(op_.reshape(pairs, blocks), along, 0, shape[along]);
  return {state, op_.reshape(enough, shape_)};
}

RandomBits Generator::philox() {
  int64_t count = productOf(shape_), perBlock = wide_ ? 2 : 4;
  int64_t blocks = llvm::divideCeilSigned(count, perBlock);
  // The counter has 128 bits. In a state of two words, the key is also its high half.
  Value low = stateWord(1), high = stateWord(countOf(state_) == 3 ? 2 : 0);
  std::array<Value, 4> bits = philoxBlocks(op_, stateWord(0), low, high, blocks);
  Value all = wide_ ? stack({join(bits[0], bits[1]), join(bits[2], bits[3])}, {blocks}, 1)
                    : stack(bits, {blocks}, 1);
  Value enough = op_.sliceAlong(op_.reshape(all, blocks * perBlock), 0, 0, count);
  Value nextLow = apply(Add, low, blocks);
  Value nextHigh = apply(Add, op_.convert(apply(Lt, nextLow, low), u64_), high);
  return {nextState({nextLow, nextHigh}), op_.reshape(enough, shape_)};
}

Values generateBits(OpLowering& op, RankedTensorType type) {
  StringRef algorithm = op.text("rng_algorithm");
  Value state = op.operand();
  Type element = type.getElementType();
  op.require(algorithm == "DEFAULT" || algorithm == "PHILOX" || algorithm == "THREE_FRY",
             "an algorithm of DEFAULT, PHILOX or THREE_FRY");
  op.require(elementOf(state).isUnsignedInteger(64) && rankOf(state) == 1 &&
                 (countOf(state) == 2 || countOf(state) == 3),
             "a state of two or three ui64 words");
  if (!op.require(element.isIntOrFloat() && element.getIntOrFloatBitWidth() >= 8,
                  "integer or float output of at least 8 bits")) {
    return {};
  }
  Generator generator(op, state, type);
  RandomBits random = algorithm == "THREE_FRY" ? generator.threefry() : generator.philox();
  Type bits = op.ops().getIntegerType(element.getIntOrFloatBitWidth(), /*isSigned=*/false);
  return {random.state, op.bitcast(op.convert(random.bits, bits), element)};
}

Values lowerRandomBits(OpLowering& op) { return generateBits(op, op.resultType(1)); }

Values lowerDynamicRandomBits(OpLowering& op) {
  return generateBits(op, op.resultType(1).clone(op.shapeFromOperand(1, 1)));
}

/// Words of 64 bits from a stream that nothing else in the program uses.
Term freshBits(OpLowering& op, ArrayRef<int64_t> shape) {
  Type word = op.ops().getIntegerType(64, /*isSigned=*/false);
  Value state = op.constant(mlir::DenseElementsAttr::get(
      RankedTensorType::get({2}, word), ArrayRef<uint64_t>{op.program().nextSeed(), 0}));
  return {op, Generator(op, state, RankedTensorType::get(shape, word)).threefry().bits};
}

/// StableHLO lets `rng` be deterministic, and programs have no hidden state, so every run draws the
/// same numbers.
Values lowerRandom(OpLowering& op) {
  Operation* parent = op.ops().getBlock()->getParentOp();
  while (llvm::isa_and_present<CaseOp>(parent)) parent = parent->getParentOp();
  if (!llvm::isa_and_present<FuncOp>(parent)) {
    return op.unsupported(
        "op 'rng' in a loop, which would repeat its numbers: use a generator that "
        "takes a key, such as jax.random");
  }
  Dimensions shape = op.shapeFromOperand(2);
  Type element = op.resultElement(), scalar = RankedTensorType::get({}, element);
  StringRef distribution = op.text("rng_distribution");
  bool isNormal = distribution == "NORMAL";
  op.require(op.operand(0).getType() == scalar && op.operand(1).getType() == scalar,
             "two scalars of the result's element type");
  if (!op.require(isFloat(element) ? isNormal || distribution == "UNIFORM"
                                   : element.isInteger() && distribution == "UNIFORM",
                  "UNIFORM integers, or UNIFORM or NORMAL floats")) {
    return {};
  }
  Term a(op, op.broadcast(op.operand(0), shape, {})), b(op, op.broadcast(op.operand(1), shape, {}));
  if (!isFloat(element)) {
    Term bits = freshBits(op, shape);
    Type word = elementOf(bits.value());
    return {(a.to(word) + bits.apply(Rem, b.to(word) - a.to(word))).to(element).value()};
  }
  Type f64 = op.ops().getF64Type();
  auto unit = [&] { return freshBits(op, shape).apply(ShrLogical, 11).to(f64) * 0x1p-53; };
  if (isNormal) {
    Term radius = ((-unit()).apply(Log1p) * -2).apply(Sqrt);
    Term normal = radius * (unit() * (2 * std::numbers::pi)).apply(Cos);
    return {(a.to(f64) + b.to(f64) * normal).to(element).value()};
  }
  Term drawn = (a.to(f64) + (b.to(f64) - a.to(f64)) * unit()).to(element);
  // Rounding may reach the upper end, which the interval leaves out.
  return {(drawn < b).choose(drawn, a).value()};
}

constexpr Rule kRules[] = {
    flexible({"@stablehlo.dynamic_rng_bit_generator", lowerDynamicRandomBits, 2, 2}),
    flexible({"rng", lowerRandom, 3}),
    {"rng_bit_generator", lowerRandomBits, 1, 2},
};

}  // namespace

ArrayRef<Rule> randomRules() { return kRules; }

}  // namespace meshwright
