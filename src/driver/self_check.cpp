#include "driver/self_check.h"

#include <llvm/Support/FormatVariadic.h>

#include "driver/compile_module.h"
#include "driver/diagnostics.h"
#include "driver/self_check_comparison.h"
#include "import/bytecode/reader.h"
#include "import/import.h"
#include "runtime/allocator.h"
#include "runtime/sharded_runner.h"
#include "support/denormals.h"

namespace meshwright {
namespace {

using Verdict = CaseOutcome::Verdict;

struct Case {
  StringRef text;
  /// That of the text, and that of the first line which is not blank or a comment; or zero.
  unsigned firstLine, codeLine;
};

/// Leaves out what holds only comments, unless the whole file does.
std::vector<Case> splitCases(StringRef source) {
  if (isBytecode(source)) return {{source, 1, 1}};
  std::vector<Case> cases;
  Case current{source, 1, 0};
  unsigned number = 1;
  const char lineEnd = source.contains('\n') ? '\n' : '\r';
  for (StringRef rest = source; !rest.empty(); ++number) {
    auto [line, after] = rest.split(lineEnd);
    rest = after;
    StringRef content = line.trim();
    content.consume_front("\xEF\xBB\xBF");
    if (content.starts_with("//") && content.ends_with("// -----")) {
      current.text = current.text.take_front(line.data() - current.text.data());
      if (current.codeLine) cases.push_back(current);
      current = {rest, number + 1, 0};
    } else if (!current.codeLine && !content.empty() && !content.starts_with("//")) {
      current.codeLine = number;
    }
  }
  if (current.codeLine) cases.push_back(current);
  if (cases.empty()) cases.push_back({source, 1, 1});
  return cases;
}

Status runOnDevices(const Program& program, std::span<void* const> results) {
  Result<std::unique_ptr<ShardedRunner>> runner = ShardedRunner::create(program, Denormals::Keep);
  return runner.ok() ? (*runner)->run({}, results) : runner.status();
}

Status runAndCompare(const Program& program, ArrayRef<SelfCheck> checks, Allocator& allocator,
                     Workers& workers, mlir::MLIRContext& context) {
  if (!program.arguments.empty()) {
    return {StatusCode::InvalidArgument, "a self-checking program takes no arguments"};
  }
  std::vector<Block> blocks;
  std::vector<void*> addresses;
  const bool isSharded = program.partitioning.devices > 1;
  std::vector<Shape> shapes = program.results;
  for (auto [shape, sharded] : llvm::zip(shapes, program.partitioning.results))
    shape = sharded.global;
  auto sizes = llvm::map_to_vector(shapes, std::mem_fn(&Shape::bytes));
  sizes.push_back(isSharded ? 0 : program.arenaBytes);
  for (int64_t bytes : sizes) {
    Result<Block> block = allocator.allocate(bytes);
    if (!block.ok()) return block.status();
    addresses.push_back(blocks.emplace_back(*std::move(block)).get());
    // A result that nothing writes must not pass by equalling another such result.
    std::fill_n(blocks.back().get(), bytes, static_cast<std::byte>(0x3D + blocks.size() % 2));
  }
  addresses.pop_back();
  DenormalScope ieee(Denormals::Keep);
  Status ran = isSharded ? runOnDevices(program, addresses)
                         : execute(program, {{}, addresses, blocks.back().get()}, workers, false);
  if (!ran.ok()) return ran;

  size_t next = addresses.size() - 2 * checks.size();
  for (const SelfCheck& check : checks) {
    std::optional<std::string> mismatch =
        findMismatch(check, shapes[next], blocks[next].get(), blocks[next + 1].get(), context);
    if (mismatch) {
      return {StatusCode::FailedPrecondition, describeLocation(check.location) + ": " + *mismatch};
    }
    next += 2;
  }
  return {};
}

CaseOutcome runCase(const Case& test, const std::string& fileName, const CompileOptions& options,
                    Allocator& allocator, Workers& workers) {
  std::string place = llvm::formatv("{0}:{1}", fileName, test.codeLine);
  mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
  FirstError error(context);
  SelfChecks found;
  mlir::OwningOpRef<mlir::ModuleOp> module = importProgram(
      test.text, context, {.fileName = fileName, .firstLine = test.firstLine, .checks = &found});
  if (!module) {
    return {place, Verdict::Failed, error.toStatus(StatusCode::InvalidArgument).message()};
  }
  Result<std::shared_ptr<const Program>> program = compileModule(*module, options);
  Status status = program.ok() ? runAndCompare(**program, found.checks, allocator, workers, context)
                               : program.status();
  return {place, status.ok() ? Verdict::Passed : Verdict::Failed, status.message()};
}

}  // namespace

std::vector<CaseOutcome> runSelfChecks(std::string_view source, const std::string& fileName,
                                       const CompileOptions& options, Workers& workers) {
  CompileOptions unfolded = options;
  unfolded.foldConstants = false;
  Allocator allocator;
  std::vector<CaseOutcome> outcomes;
  for (const Case& test : splitCases(source)) {
    outcomes.push_back(runCase(test, fileName, unfolded, allocator, workers));
  }
  return outcomes;
}

std::vector<IsolatedCase> isolateCases(std::string_view source, const std::string& fileName) {
  std::vector<IsolatedCase> isolated;
  for (const Case& test : splitCases(source)) {
    isolated.push_back({llvm::formatv("{0}:{1}", fileName, test.codeLine),
                        std::string(test.firstLine - 1, '\n').append(test.text)});
  }
  return isolated;
}

}  // namespace meshwright
