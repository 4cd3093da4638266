// Every rule, on inputs and attributes drawn at random: it gives a program that runs, or an error.
#include <random>

#include <gtest/gtest.h>
#include <llvm/ADT/StringExtras.h>

#include "interpreter/interpreter.h"
#include "tensorflow/lowering/rules.h"
#include "tensorflow/lowering/support.h"
#include "tests/tensorflow_ops/sketch.h"

namespace meshwright::tf {
namespace {

/// Mostly plausible, so that it gets past the first checks.
class RandomNode {
 public:
  RandomNode(const Rule& rule, uint32_t seed) : random_(seed), shared_(shape()) {
    std::optional<std::string> letters;
    while (!letters) letters = rule.lettersFor(below(13));
    std::vector<Output> inputs;
    for (char letter : *letters) inputs.push_back(input(letter));
    sketch.returning({sketch.node(std::string(rule.op), inputs, attributes())});
  }

  Sketch sketch;

 private:
  int64_t below(int64_t limit) { return static_cast<int64_t>(random_() % limit); }
  bool rarely() { return below(12) == 0; }
  template <typename T>
  T oneOf(std::initializer_list<T> options) {
    return options.begin()[below(std::ssize(options))];
  }

  int64_t number() {
    return rarely() ? oneOf<int64_t>({INT64_MIN, INT64_MAX, INT32_MAX, int64_t{1} << 49, -2, -7})
                    : oneOf<int64_t>({-1, 0, 0, 1, 1, 1, 2, 2, 3});
  }
  std::vector<int64_t> numbers(int64_t count) {
    std::vector<int64_t> list(count);
    for (int64_t& each : list) each = number();
    return list;
  }
  DataType type() {
    using enum DataType;
    return oneOf({Float, Float, Float, Float, Int32, Int64, Bool, Half, Double, UInt8, Complex64});
  }
  Shape shape() {
    Shape drawn{*elementTypeOf(type()),
                std::vector<int64_t>(oneOf({0, 1, 1, 2, 2, 3, 4, 4, 4, 5}))};
    for (int64_t& size : drawn.dimensions) size = rarely() ? 0 : 1 + below(3);
    return drawn;
  }

  Output input(char letter) {
    if (rarely()) return sketch.argument(shape());
    const int64_t rank = std::ssize(shared_.dimensions);
    if (letter == 'k') {
      const auto sizes =
          oneOf<std::vector<int64_t>>({{}, {1}, {2}, {rank}, {rank}, {rank, 2}, {2, 2}});
      const bool isShape = sizes == std::vector{rank} && below(2) == 0;
      return sketch.constant(Tensor::ofIntegers(
          DataType::Int64, sizes, isShape ? shared_.dimensions : numbers(productOf(sizes))));
    }
    Shape drawn = below(2) == 0 ? shared_ : shape();
    drawn.type = letter == 'i'   ? ElementType::I32
                 : letter == 'b' ? ElementType::Bool
                                 : shared_.type;
    return sketch.argument(drawn);
  }

  Attributes attributes() {
    Attributes drawn;
    const auto set = [&](StringRef names, const auto& draw) {
      for (StringRef name : llvm::split(names, ' ')) {
        if (!rarely()) drawn[name.str()] = draw();
      }
    };
    set("axis batch_dim batch_dims begin_mask block_size depth_radius ellipsis_mask end_mask k "
        "new_axis_mask num num_split seq_dim shrink_axis_mask",
        [&] { return number(); });
    set("adj_x align_corners exclusive half_pixel_centers is_training keep_dims reverse "
        "transpose_b Truncate",
        [&] { return below(2) == 0; });
    set("DstT dtype out_type output_type Tout", [&] { return type(); });
    set("dilations ksize ksizes rates strides", [&] {
      std::vector<int64_t> steps(shared_.dimensions.size(), 1);
      if (!steps.empty()) steps[below(std::ssize(steps))] = below(2) == 0 ? number() : 1;
      return steps;
    });
    set("explicit_paddings", [&] { return numbers(8); });
    set("squeeze_dims", [&] { return numbers(below(2)); });
    set("padding", [&] { return oneOf<std::string>({"SAME", "VALID", "EXPLICIT"}); });
    set("data_format", [&] { return oneOf<std::string>({"NHWC", "NCHW"}); });
    set("mode", [&] { return oneOf<std::string>({"REFLECT", "SYMMETRIC"}); });
    set("equation", [&] {
      return oneOf<std::string>(
          {"...a,a...->...", "aa,b->bab", "a...a->...", "ab->c", "a.,", "...->"});
    });
    set("fused_ops op_names", [&] {
      return std::vector{
          oneOf<std::string>({"BiasAdd", "FusedBatchNorm", "GeluExact", "Relu", "LRN"})};
    });
    return drawn;
  }

  std::mt19937 random_;
  Shape shared_;
};

bool isQuickToInterpret(FuncOp main) {
  return !main.walk([](Operation* op) {
                const bool isLarge =
                    isa<ReduceWindowOp, SelectAndScatterOp>(op) ||
                    llvm::any_of(op->getResults(), [](Value each) { return countOf(each) > 1000; });
                return isLarge ? mlir::WalkResult::interrupt() : mlir::WalkResult::advance();
              })
              .wasInterrupted();
}

TEST(MalformedNodes, GiveAnErrorOrAValidProgram) {
  constexpr int kTrials = 100;
  mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
  uint32_t seed = 0;
  int valid = 0, invalid = 0;
  for (std::string_view op : loweredOps()) {
    for (int trial = 0; trial < kTrials; ++trial) {
      SCOPED_TRACE(std::string(op) + " with seed " + std::to_string(++seed));
      const Sketch sketch = RandomNode(*findRule(op), seed).sketch;
      const Result<Lowered> program =
          lower(sketch.function, {}, sketch.arguments, context, {.detectFaults = true});
      ++(program.ok() ? valid : invalid);
      ASSERT_NE(program.status().code(), StatusCode::Internal) << program.status().message();
      if (!program.ok()) continue;
      auto main = program->module.get().lookupSymbol<FuncOp>("main");
      if (trial % 10 != 0 || !isQuickToInterpret(main)) continue;
      SmallVector<Literal> zeros;
      for (const Argument& each : sketch.arguments) {
        zeros.push_back({each.shape, std::vector<std::byte>(each.shape.bytes())});
      }
      ASSERT_TRUE(interpret(main, zeros).ok());
    }
  }
  EXPECT_GT(valid, invalid / 5);
}

}  // namespace
}  // namespace meshwright::tf
