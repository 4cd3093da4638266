// What the compiler hands the runtime: the steps of a program, with every address decided.
//
// A step is a kernel, a copy, a transfer, a communication, a call out of the program, or a piece of
// native control flow, which has its small kernels inlined and calls back for the others. Generated
// functions hold no addresses, so equal kernels share one.
#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "runtime/address.h"
#include "runtime/calls/bound_call.h"
#include "runtime/library_kernel.h"
#include "runtime/shape_free_step.h"
#include "runtime/step_note.h"
#include "runtime/transport/communication.h"

namespace meshwright {

struct Program;

struct StageOperand {
  Address address;
  /// If not zero, only the current tile's rows exist, at `address.offset` in the worker's scratch.
  int64_t scratchRowBytes = 0;
};

struct MatmulStage {
  kernels::MatmulRows rows;
  int64_t workspaceOffset = 0;  ///< In the worker's scratch.
};

struct Stage {
  std::variant<FunctionId, MatmulStage> work;
  std::vector<StageOperand> operands;
  /// How many of its own rows make one of the step's.
  int64_t rowScale = 1;
};

/// Workers take `tileRows` rows at a time through every stage.
struct TiledStep {
  int64_t rows = 1;
  int64_t tileRows = 1;
  std::vector<Stage> stages;
  Address scratch;
  int64_t scratchBytesPerWorker = 0;
};

/// Moves an input on by as many steps as the integer at `start` says, clamped from 0 to
/// `mostSteps`.
struct InputShift {
  int input = 0;
  Address start;
  bool is64Bits = false;
  int64_t mostSteps = 0, stepBytes = 0;
};

struct LibraryStep {
  LibraryKernel kernel;
  std::optional<FunctionId> comparator;
  std::vector<Address> inputs, results;
  Address workspace;
  std::vector<InputShift> shifts;
};

struct CopyStep {
  Address from, to;
  int64_t bytes = 0;
};

/// A dimension of a window. A start that is not fixed is an `int64_t`, which is clamped.
struct WindowDimension {
  int64_t whole = 1, size = 1;
  std::variant<int64_t, Address> start;
};

/// Moves a window of a table, which may be on file, to or from RAM.
struct TransferStep {
  enum class Kind : uint8_t { Prefetch, Load, Store };

  Kind kind = Kind::Load;
  Address table, window;
  std::vector<WindowDimension> dimensions;
  int64_t elementBytes = 1;
};

/// Fills with zeros.
struct ClearStep {
  Address start;
  int64_t bytes = 0;
};

struct DeviceIdStep {
  Address result;
};

struct CommunicationStep {
  /// A collective may be split into two steps, with the same operands.
  enum class Part : uint8_t { Whole, Start, Finish };

  /// A position in `Schedule::communications`.
  int operation = 0;
  Part part = Part::Whole;
  std::vector<Address> inputs, results;
};

struct CallStep {
  /// A position in `Schedule::calls`.
  int call = 0;
  /// The inputs and then the results.
  std::vector<Address> arrays;
};

/// What native control flow needs of a run. Generated code relies on this layout.
struct NativeFrame {
  std::byte* const* bases;
  const std::atomic<bool>* cancelled;
  /// Returns false if the run is to end, which only a communication, a call or a file can say.
  bool (*runStep)(NativeFrame* frame, int64_t step);
};

using NativeFunction = void (*)(NativeFrame* frame);

struct NativeStep {
  FunctionId function;
};

using Step = std::variant<TiledStep, LibraryStep, CopyStep, NativeStep, DeviceIdStep,
                          CommunicationStep, TransferStep, ClearStep, ShapeFreeStep, CallStep>;

struct Schedule {
  std::vector<Step> steps;
  /// One for each step.
  std::vector<StepNote> notes;
  /// The steps of the program itself, in order. Native steps run the others.
  std::vector<int> sequence;
  std::vector<Communication> communications;
  std::vector<ExternalCall> calls;
  std::vector<std::shared_ptr<const BoundCall>> boundCalls;
  std::vector<void*> functions;
  /// Own the memory that `functions` point into.
  std::vector<std::shared_ptr<const void>> code;
  /// Aligned to `kBufferAlignment`.
  std::shared_ptr<std::byte> constants;
};

/// Finds the target of each call by its name.
Status bindCalls(Schedule& schedule);

/// Whether it calls back the process that compiled it, and so is of no use to any other.
bool hasCallbacks(const Program& program);

}  // namespace meshwright
