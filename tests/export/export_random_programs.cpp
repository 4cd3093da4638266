// export-random-programs FIRST COUNT prints a line of JSON for each seed: the program in both
// forms, its arguments, and the results that it should give. Bytes are in hexadecimal.
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/JSON.h>

#include "export/export.h"
#include "testing/oracle/expectation.h"
#include "testing/random_program.h"

namespace meshwright {
namespace {

namespace json = llvm::json;

template <typename T>
std::string toHex(const std::vector<T>& items) {
  return llvm::toHex(
      StringRef(reinterpret_cast<const char*>(items.data()), items.size() * sizeof(T)));
}

json::Object describe(const Literal& array) {
  return json::Object{{"type", std::string(nameOf(array.shape.type))},
                      {"shape", json::Array(array.shape.dimensions)},
                      {"bytes", toHex(array.bytes)}};
}

void printProgram(int64_t seed) {
  mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
  context.loadDialect<MwDialect, mlir::func::FuncDialect>();
  const testing::TestProgram program = testing::randomProgram(seed, context);
  const auto expected = testing::expectResults(program.main(), program.arguments);
  if (!expected.ok()) return;
  json::Array arguments, results;
  for (const Literal& argument : program.arguments) arguments.push_back(describe(argument));
  for (const testing::Expectation& result : *expected) {
    json::Object described = describe(result.value);
    described["errors"] = toHex(result.errors);
    results.push_back(std::move(described));
  }
  llvm::outs() << json::Value(json::Object{
                      {"seed", seed},
                      {"text", *exportStablehlo(*program.module, StablehloForm::Text)},
                      {"bytecode",
                       llvm::toHex(*exportStablehlo(*program.module, StablehloForm::Bytecode))},
                      {"arguments", std::move(arguments)},
                      {"results", std::move(results)}})
               << "\n";
}

}  // namespace
}  // namespace meshwright

int main(int argc, char** argv) {
  int64_t first = 0, count = 0;
  if (argc != 3 || !llvm::to_integer(argv[1], first) || !llvm::to_integer(argv[2], count)) return 1;
  for (int64_t seed = first; seed < first + count; ++seed) meshwright::printProgram(seed);
}
