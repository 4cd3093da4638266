// The compiler's front door. It exposes no MLIR, so that its callers stay thin.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "layout/requests.h"
#include "runtime/program.h"
#include "support/status.h"

namespace meshwright {

struct Frontend;
struct ObjectCode;

struct CompileOptions {
  /// The number of workers on each device to divide kernels among.
  int threads = 1;
  /// If present, `threads` is instead the total for this many devices, or for the program's if it
  /// has more.
  std::optional<int> devicesSharingThreads;
  /// If not empty, the IR after each stage is written under this folder.
  std::string dumpDirectory;
  /// How many optional rewrites and fusions may happen; unlimited if absent.
  std::optional<int64_t> fuel;
  /// The RAM for the arrays and temporaries of all devices, which get equal shares of it.
  std::optional<int64_t> memoryBudget;
  /// How many devices that is, if more than the program's own.
  int devicesSharingBudget = 1;
  /// Off when the aim is to test kernels on constant inputs.
  bool foldConstants = true;
  /// Lower to test the code that processors with narrower vectors get.
  int mostVectorBytes = 64;
  /// A program with no more kernels than this uses code that serves all shapes, where that is about
  /// as fast. It pays in a process that compiles the same few ops for many shapes.
  int mostShapeFreeKernels = 0;
  bool verifyEachPass = false;
  /// What messages call the source.
  std::string fileName;
  /// These refine the program's dynamic dimensions, and are ignored if it has none.
  std::vector<Shape> argumentShapes;
  LayoutRequests layouts;
  /// If not null, receives the machine code, which a program does not otherwise keep.
  ObjectCode* objectCode = nullptr;
  /// For `compileThroughCache`, which keeps nothing if the folder is empty.
  std::string cacheDirectory;
  std::optional<int64_t> cacheBytes;
  /// If not null, reads the source in place of `importProgram`.
  const Frontend* frontend = nullptr;
  /// Lets a frontend add a last result, an `i32` scalar that is 0 unless the run met an error.
  bool detectFaults = false;
};

/// Compiles the program in `source`, of any format. May be called from several threads at once.
Result<std::shared_ptr<const Program>> compile(std::string_view source,
                                               const CompileOptions& options);

}  // namespace meshwright
