#include "testing/random_program.h"

#include <cmath>
#include <set>

#include <gtest/gtest.h>
#include <mlir/IR/Verifier.h>

#include "ir/device_ops.h"
#include "layout/text.h"
#include "testing/oracle/expectation.h"
#include "testing/random_layouts.h"
#include "testing/shrink.h"

namespace meshwright::testing {
namespace {

class RandomProgramTest : public ::testing::Test {
 protected:
  mlir::MLIRContext context{mlir::MLIRContext::Threading::DISABLED};
};

TEST_F(RandomProgramTest, DependsOnTheSeedAlone) {
  EXPECT_EQ(randomProgram(7, context).toString(), randomProgram(7, context).toString());
  EXPECT_NE(randomProgram(7, context).toString(), randomProgram(8, context).toString());
}

TEST_F(RandomProgramTest, IsValidAndReachesEveryOpTypeAndRank) {
  std::set<StringRef> names;
  std::set<PointwiseKind> functions;
  std::set<ElementType> types;
  std::set<int64_t> ranks;
  for (uint64_t seed = 0; seed < 600; ++seed) {
    TestProgram program = randomProgram(seed, context);
    ASSERT_TRUE(succeeded(mlir::verify(*program.module))) << "seed " << seed;
    program.module->walk([&](Operation* op) {
      names.insert(op->getName().getStringRef());
      if (auto pointwise = dyn_cast<PointwiseOp>(op)) functions.insert(pointwise.getKind());
      for (Value result : op->getResults()) {
        types.insert(toShape(result.getType()).type);
        ranks.insert(rankOf(result));
      }
    });
  }
  const std::set<StringRef> madeElsewhere = {
      "mw.fusion",       "mw.tiled",     "mw.uninitialized", "mw.constrain",
      "mw.manual",       "mw.device_id", "mw.all_reduce",    "mw.reduce_scatter",
      "mw.exchange",     "mw.permute",   "mw.start",         "mw.send",
      "mw.receive",      "mw.place",     "mw.store",         "mw.prefetch",
      "mw.load",         "mw.blank",     "mw.attention",     "mw.attention_gradient",
      "mw.external_call"};
  for (mlir::RegisteredOperationName op : context.getRegisteredOperationsByDialect("mw")) {
    StringRef name = op.getStringRef();
    EXPECT_NE(names.contains(name), madeElsewhere.contains(name)) << name.str();
  }
  EXPECT_EQ(functions.size(), getMaxEnumValForPointwiseKind() + 1);
  EXPECT_EQ(types.size(), kElementTypeCount);
  EXPECT_EQ(ranks, (std::set<int64_t>{0, 1, 2, 3, 4, 5, 6, 7, 8}));
}

TEST_F(RandomProgramTest, MostResultsAreKnownExactly) {
  double results = 0, exact = 0, unknown = 0;
  for (uint64_t seed = 0; seed < 60; ++seed) {
    TestProgram program = randomProgram(seed, context);
    auto expected = expectResults(program.main(), program.arguments);
    ASSERT_TRUE(expected.ok()) << "seed " << seed;
    for (const Expectation& result : *expected) {
      auto share = [&](auto accept) {
        return static_cast<double>(llvm::count_if(result.errors, accept)) /
               static_cast<double>(std::max<size_t>(result.errors.size(), 1));
      };
      results += 1;
      exact += 1 - share([](double error) { return error > 0; });
      unknown += share([](double error) { return std::isinf(error); });
    }
  }
  EXPECT_GT(exact / results, 0.6);
  EXPECT_LT(unknown / results, 0.1);
}

TEST_F(RandomProgramTest, ShrinksToTheOpThatFails) {
  auto hasGather = [](const TestProgram& program) {
    EXPECT_TRUE(succeeded(mlir::verify(program.module.get())));
    return program.main()
        .walk([](GatherOp) { return mlir::WalkResult::interrupt(); })
        .wasInterrupted();
  };
  int shrunk = 0;
  for (uint64_t seed = 0; shrunk < 4; ++seed) {
    TestProgram program = randomProgram(seed, context);
    if (!hasGather(program)) continue;
    TestProgram small = shrink(std::move(program), hasGather);
    EXPECT_EQ(small.main().front().getOperations().size(), 2) << small.toString();
    EXPECT_EQ(small.arguments.size(), small.main().getNumArguments());
    ++shrunk;
  }
}

TEST_F(RandomProgramTest, ShardedOnesAreValidAndReachEveryKindOfLayout) {
  std::set<int64_t> deviceCounts;
  std::set<std::string> kinds;
  for (uint64_t seed = 0; seed < 200; ++seed) {
    TestProgram program = randomShardedProgram(seed, context);
    ASSERT_TRUE(succeeded(mlir::verify(*program.module))) << "seed " << seed;
    deviceCounts.insert(deviceCountOf(program.main()));
    program.module->walk([&](ConstrainOp op) {
      auto note = [&](bool found, const char* kind) {
        if (found) kinds.insert(kind);
      };
      const Layout& layout = op.getLayout().getValue();
      note(isa<WhileOp>(op->getParentOp()), "in a loop");
      note(isa<CaseOp>(op->getParentOp()), "in a branch");
      note(op.getGroup().has_value(), "in a group");
      note(op.getLayout().getMesh() != meshOf(program.main()), "on another mesh");
      note(!layout.replicated.empty(), "replicated");
      note(toString(layout, op.getLayout().getMesh().getValue()).find(":(") != std::string::npos,
           "sub-axis");
      for (auto [dimension, size] : llvm::zip(layout.dimensions, shapeOf(op))) {
        note(dimension.axes.size() > 1, "several axes");
        note(dimension.open, "open");
        note(dimension.priority > 0, "priority");
        note(size % shardCount(dimension.axes) != 0, "uneven");
        note(size < shardCount(dimension.axes), "all padding");
      }
    });
  }
  EXPECT_EQ(deviceCounts, (std::set<int64_t>{2, 3, 4, 5, 6, 7, 8}));
  EXPECT_EQ(kinds.size(), 11) << ::testing::PrintToString(kinds);
}

TEST_F(RandomProgramTest, ShrinksToTheAxisThatFails) {
  auto shardedResult = [](const TestProgram& program) -> LayoutAttr {
    EXPECT_TRUE(succeeded(mlir::verify(program.module.get())));
    for (unsigned i = 0; i < program.main().getNumResults(); ++i) {
      auto layout = program.main().getResultAttrOfType<LayoutAttr>(i, kLayoutAttribute);
      if (layout && !layout.getValue().shardingAxes().empty()) return layout;
    }
    return {};
  };
  auto fails = [&](const TestProgram& program) { return shardedResult(program) != nullptr; };
  int shrunk = 0;
  for (uint64_t seed = 0; shrunk < 4; ++seed) {
    TestProgram program = randomShardedProgram(seed, context);
    if (!fails(program)) continue;
    TestProgram small = shrink(std::move(program), fails);
    const Layout& layout = shardedResult(small).getValue();
    EXPECT_EQ(StringRef(small.toString()).count("#mw.layout"), 1) << small.toString();
    EXPECT_EQ(layout, layout.settled());
    EXPECT_EQ(layout.shardingAxes().size(), 1);
    ++shrunk;
  }
}

}  // namespace
}  // namespace meshwright::testing
