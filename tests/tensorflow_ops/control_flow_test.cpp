#include "ir/ops.h"
#include "tensorflow/lowering/lower.h"
#include "tensorflow/passes/prepare.h"
#include "tests/tensorflow_passes/function_builder.h"

namespace meshwright::tf {
namespace {

struct Slots {
  Output counter, list, x, invariant;
};

class ListLoops : public testing::Test, public FunctionBuilder {
 protected:
  static Slots argumentsOf(FunctionBuilder& f) {
    return {f.argument(kInt), f.argument(kList), f.argument(), f.argument()};
  }

  Slots loop(const Slots& start, Output (*limit)(FunctionBuilder&, const Slots&),
             const std::function<void(FunctionBuilder&, Slots&)>& step) {
    const std::string suffix = std::to_string(library.size());
    FunctionBuilder condition("cond" + suffix), body("body" + suffix);
    const Slots tested = argumentsOf(condition);
    condition.result(condition.add("Less", {tested.counter, limit(condition, tested)}), kBool);
    condition.defineIn(library);
    Slots slots = argumentsOf(body);
    step(body, slots);
    body.result(body.add("AddV2", {slots.counter, body.constant(2)}), kInt);
    body.result(slots.list, kList).result(slots.x).result(slots.invariant).defineIn(library);
    const NodeId id = call(library, {CallSite::Kind::While, {"cond" + suffix, "body" + suffix}},
                           {start.counter, start.list, start.x, start.invariant})
                          .node;
    return {{id, 0}, {id, 1}, {id, 2}, {id, 3}};
  }

  /// Five iterations.
  static Output nine(FunctionBuilder& f, const Slots&) { return f.constant(9); }

  Slots start(int64_t mostItems = -1) {
    return {constant(0), add("EmptyTensorList", {constant(-1), constant(mostItems)}), argument(),
            argument()};
  }

  Output pop(Output list) { return {add("TensorListPopBack", {list, constant(-1)}).node, 1}; }

  Result<Lowered> lowered() {
    const Result<Prepared> prepared = prepare(function, library);
    if (!prepared.ok()) return prepared.status();
    const std::vector<Argument> arguments(2, {{ElementType::F32, {3}}});
    return lower(prepared->function, prepared->library, arguments, context_);
  }

  static Value resultOf(const Result<Lowered>& program) {
    return program->module.get().lookupSymbol<FuncOp>("main").front().back().getOperand(0);
  }

  template <typename Op>
  static int count(const Result<Lowered>& program) {
    int found = 0;
    program->module.get().walk([&](Op) { ++found; });
    return found;
  }

  Library library;

 private:
  mlir::MLIRContext context_{mlir::MLIRContext::Threading::DISABLED};
};

void pushAndChange(FunctionBuilder& f, Slots& slots) {
  slots.list = f.add("TensorListPushBack", {slots.list, slots.x});
  slots.x = f.add("Sin", {slots.x});
}

TEST_F(ListLoops, AnAccumulatorIsSizedByItsPushesAndTheTripCount) {
  const Slots end = loop(start(), nine, [](FunctionBuilder& f, Slots& slots) {
    pushAndChange(f, slots);
    pushAndChange(f, slots);
  });
  result(add("TensorListStack", {end.list, constant(-1)}));
  const Result<Lowered> program = lowered();
  ASSERT_TRUE(program.ok()) << program.status().message();
  EXPECT_THAT(shapeOf(resultOf(program)), ElementsAre(10, 3));
  EXPECT_EQ(count<WhileOp>(program), 1);
  EXPECT_EQ(count<PadOp>(program), 0);
}

TEST_F(ListLoops, AnInvariantThatIsPushedIsNotReadBack) {
  const Slots end = loop(start(), nine, [](FunctionBuilder& f, Slots& slots) {
    slots.list = f.add("TensorListPushBack", {slots.list, slots.invariant});
  });
  result(pop(end.list));
  const Result<Lowered> program = lowered();
  ASSERT_TRUE(program.ok()) << program.status().message();
  EXPECT_EQ(cast<mlir::BlockArgument>(resultOf(program)).getArgNumber(), 1);
}

TEST_F(ListLoops, AShapeThatIsPushedStaysKnown) {
  const Slots end = loop(start(), nine, [](FunctionBuilder& f, Slots& slots) {
    slots.x = f.add("Sin", {slots.x});
    slots.list = f.add("TensorListPushBack", {slots.list, f.add("Shape", {slots.x})});
  });
  result(add("Fill", {pop(end.list), constant(7)}));
  const Result<Lowered> program = lowered();
  ASSERT_TRUE(program.ok()) << program.status().message();
  EXPECT_THAT(shapeOf(resultOf(program)), ElementsAre(3));
}

TEST_F(ListLoops, WithoutATripCountTheMaximumSizeIsTheCapacity) {
  const auto byData = [](FunctionBuilder& f, const Slots& slots) {
    return f.add("Cast", {f.add("Sum", {slots.x, f.constant(0)})}, {{"DstT", kInt}});
  };
  const Slots first = start(/*mostItems=*/6);
  result(pop(loop(first, byData, pushAndChange).list));
  const Result<Lowered> program = lowered();
  ASSERT_TRUE(program.ok()) << program.status().message();
  EXPECT_THAT(shapeOf(storageOf(resultOf(program)).getDefiningOp()->getOperand(0)),
              ElementsAre(6, 3));

  const Output none = constant(-1);
  (*this)[first.list].inputs[1] = none;
  EXPECT_THAT(lowered().status().message(), HasSubstr("nothing bounds"));
}

TEST_F(ListLoops, AddingTheGradientOfOneItemTouchesOnlyThatItem) {
  const Slots first = start();
  const Output full = loop(first, nine, pushAndChange).list;
  const Output zeros = add("TensorListReserve", {constant(-1), add("TensorListLength", {full})});
  const Output sum = add("AddN", {full, add("TensorListSetItem", {zeros, constant(1), first.x})});
  result(add("TensorListStack", {sum, constant(-1)}));
  const Result<Lowered> program = lowered();
  ASSERT_TRUE(program.ok()) << program.status().message();
  auto update = resultOf(program).getDefiningOp<DynamicUpdateSliceOp>();
  ASSERT_TRUE(update);
  EXPECT_TRUE(update.getInput().getDefiningOp<WhileOp>());
}

TEST_F(ListLoops, ALoopWhoseShapesChangeIsUnrolled) {
  result(loop(start(), nine, [](FunctionBuilder& f, Slots& slots) {
           slots.x = f.add("ConcatV2", {slots.x, slots.invariant, f.constant(0)});
         }).x);
  const Result<Lowered> program = lowered();
  ASSERT_TRUE(program.ok()) << program.status().message();
  EXPECT_THAT(shapeOf(resultOf(program)), ElementsAre(18));
  EXPECT_EQ(count<WhileOp>(program), 0);
}

}  // namespace
}  // namespace meshwright::tf
