#include <algorithm>
#include <array>

#include "runtime/program.h"
#include "runtime/recording.h"
#include "runtime/schedule.h"
#include "runtime/spill/block_cache.h"
#include "runtime/spill/sizes.h"
#include "runtime/spill/transfers.h"
#include "runtime/transport/shared_memory.h"
#include "support/binary.h"
#include "support/catch_all.h"
#include "support/rounding.h"

namespace meshwright {
namespace {

/// An array that needs the heap only when it is unusually long, since steps run inside loops.
template <typename T>
class ShortArray {
 public:
  explicit ShortArray(size_t size) : spilled_(size > kInPlace ? size : 0), size_(size) {}

  T* data() { return spilled_.empty() ? inPlace_.data() : spilled_.data(); }
  T& operator[](size_t index) { return data()[index]; }
  std::span<T> span() { return {data(), size_}; }

 private:
  static constexpr size_t kInPlace = 32;

  std::array<T, kInPlace> inPlace_;
  std::vector<T> spilled_;
  size_t size_;
};

class Run : NativeFrame {
 public:
  Run(const Program& program, const RunMemory& memory, Workers& workers,
      const std::atomic<bool>& cancelledFlag)
      : schedule_(*program.schedule),
        workers_(workers),
        seat_(memory.seat),
        devices_(static_cast<int>(program.partitioning.devices)),
        files_(memory.files),
        spill_(memory.spill),
        timer_(StepTimer::ifRecording(program, seat_.device, workers.count())),
        bases_(Address::kFirstArgument + memory.arguments.size() + memory.results.size()) {
    bases_[Address::kArena] = memory.arena;
    bases_[Address::kConstants] = schedule_.constants.get();
    size_t next = Address::kFirstArgument;
    for (void* argument : memory.arguments) bases_[next++] = static_cast<std::byte*>(argument);
    for (void* result : memory.results) bases_[next++] = static_cast<std::byte*>(result);
    bases = bases_.data();
    cancelled = &cancelledFlag;
    runStep = [](NativeFrame* frame, int64_t step) { return static_cast<Run*>(frame)->step(step); };
  }

  bool step(int64_t number) {
    if (timer_) timer_->begin();
    std::visit([this](const auto& step) { perform(step); }, schedule_.steps[number]);
    if (timer_) timer_->end(static_cast<int>(number));
    return connected_ && failure_.ok();
  }

  const Status& failure() const { return failure_; }

 private:
  std::byte* at(Address address) const { return bases[address.base] + address.offset; }

  template <typename Function>
  Function function(FunctionId id) const {
    return reinterpret_cast<Function>(schedule_.functions[id]);
  }

  void perform(const NativeStep& step) { function<NativeFunction>(step.function)(this); }

  void perform(const ShapeFreeStep& step) {
    run(step, bases, schedule_.functions.data(), workers_);
  }

  Place placeOf(Address address) const {
    if (address.base == Address::kSpill) return {nullptr, spill_, address.offset};
    const int number = address.base - Address::kFirstArgument;
    return {bases[address.base], number >= 0 && !files_.empty() ? files_[number] : nullptr,
            address.offset};
  }

  void perform(const CopyStep& step) {
    failure_ = copyBytes(step.bytes, placeOf(step.from), placeOf(step.to), workers_);
  }

  void perform(const ClearStep& step) { failure_ = clearBytes(step.bytes, placeOf(step.start)); }

  void perform(const TransferStep& step) {
    using enum TransferStep::Kind;
    ShortArray<Extent> window(step.dimensions.size() + 1);
    for (size_t d = 0; d < step.dimensions.size(); ++d) {
      const auto& [whole, size, start] = step.dimensions[d];
      const auto* moving = std::get_if<Address>(&start);
      const int64_t first =
          moving ? *reinterpret_cast<const int64_t*>(at(*moving)) : *std::get_if<int64_t>(&start);
      window[d] = {whole, size, std::clamp<int64_t>(first, 0, whole - size)};
    }
    window[step.dimensions.size()] = {step.elementBytes, step.elementBytes, 0};
    const Place table = placeOf(step.table);
    if (step.kind == Prefetch) return prefetchWindow(table, window.span());
    failure_ = step.kind == Load ? loadWindow(table, window.span(), at(step.window), workers_)
                                 : storeWindow(table, window.span(), at(step.window), workers_);
  }

  template <typename Pointer>
  std::span<Pointer> resolve(const std::vector<Address>& addresses, ShortArray<Pointer>& room) {
    std::ranges::transform(addresses, room.data(), [&](Address address) { return at(address); });
    return room.span();
  }

  void perform(const LibraryStep& step) {
    ShortArray<const void*> inputs(step.inputs.size());
    ShortArray<void*> results(step.results.size());
    auto comparator = step.comparator ? function<kernels::Comparator>(*step.comparator) : nullptr;
    const std::span<const void*> sources = resolve(step.inputs, inputs);
    for (const InputShift& shift : step.shifts) {
      const int64_t steps = shift.is64Bits ? *reinterpret_cast<const int64_t*>(at(shift.start))
                                           : *reinterpret_cast<const int32_t*>(at(shift.start));
      sources[shift.input] = at(step.inputs[shift.input]) +
                             std::clamp<int64_t>(steps, 0, shift.mostSteps) * shift.stepBytes;
    }
    run(step.kernel, comparator, sources, resolve(step.results, results), at(step.workspace),
        workers_);
  }

  void perform(const CallStep& step) {
    static std::atomic<int64_t> runs = 0;
    if (id_ == 0) id_ = ++runs;
    ShortArray<void*> arrays(step.arrays.size());
    // No exception can pass through native control flow.
    failure_ = catchAll([&] {
      return schedule_.boundCalls[step.call]->run(resolve(step.arrays, arrays),
                                                  {id_, seat_.number, devices_, workers_.count()});
    });
  }

  void perform(const DeviceIdStep& step) {
    *reinterpret_cast<int32_t*>(at(step.result)) = seat_.number;
  }

  void perform(const CommunicationStep& step) {
    ShortArray<const void*> inputs(step.inputs.size());
    ShortArray<void*> results(step.results.size());
    connected_ = communicate(step, {resolve(step.inputs, inputs), resolve(step.results, results)});
  }

  bool communicate(const CommunicationStep& step, Operands operands) {
    using enum CommunicationStep::Part;
    Transport& transport = *seat_.transport;
    switch (schedule_.communications[step.operation].kind) {
      case Communication::Kind::Send:
        return transport.send(seat_.device, step.operation, operands.inputs[0], workers_);
      case Communication::Kind::Receive:
        return transport.receive(seat_.device, step.operation, operands.results[0], workers_);
      default:
        return (step.part == Finish || transport.start(seat_.device, step.operation, operands)) &&
               (step.part == Start ||
                transport.finish(seat_.device, step.operation, operands, workers_));
    }
  }

  void perform(const TiledStep& step) {
    if (step.tileRows == step.rows) return runTile(step, 0, 0, /*resume=*/false);
    struct alignas(kBufferAlignment) WorkerState {
      bool started;
    };
    ShortArray<WorkerState> states(workers_.count());
    for (WorkerState& state : states.span()) state.started = false;
    workers_.forEach(ceilDiv(step.rows, step.tileRows), [&](int64_t tile, int worker) {
      runTile(step, tile * step.tileRows, worker, std::exchange(states[worker].started, true));
    });
  }

  void runTile(const TiledStep& step, int64_t firstRow, int worker, bool resume) const {
    int64_t endRow = std::min(firstRow + step.tileRows, step.rows);
    std::byte* scratch = at(step.scratch) + worker * step.scratchBytesPerWorker;
    for (const Stage& stage : step.stages) {
      ShortArray<void*> operands(stage.operands.size());
      std::ranges::transform(stage.operands, operands.data(), [&](const StageOperand& operand) {
        if (operand.scratchRowBytes == 0) return at(operand.address);
        // Stages index whole arrays, so this is where row 0 would lie. It is outside the scratch,
        // where pointer arithmetic is undefined.
        auto tile = reinterpret_cast<uintptr_t>(scratch + operand.address.offset);
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        return reinterpret_cast<std::byte*>(tile - firstRow * operand.scratchRowBytes);
      });
      int64_t begin = firstRow * stage.rowScale, end = endRow * stage.rowScale;
      if (const auto* matmul = std::get_if<MatmulStage>(&stage.work)) {
        kernels::run(matmul->rows, operands[0], operands[1], operands[2], begin, end,
                     scratch + matmul->workspaceOffset, resume);
      } else {
        function<StageFunction> (*std::get_if<FunctionId>(&stage.work))(operands.data(), begin,
                                                                        end);
      }
    }
  }

  const Schedule& schedule_;
  Workers& workers_;
  Seat seat_;
  int devices_;
  /// Zero until the first call needs it.
  int64_t id_ = 0;
  std::span<FiledArray* const> files_;
  FiledArray* spill_;
  std::unique_ptr<StepTimer> timer_;
  bool connected_ = true;
  Status failure_;
  ShortArray<std::byte*> bases_;
};

/// For a program of one device that communicates with itself.
Status executeAlone(const Program& program, RunMemory memory, Workers& workers,
                    const std::atomic<bool>& cancelled) {
  const Result<Team> team = Team::borrowing(program);
  if (!team.ok()) return team.status();
  const auto transport = makeSharedMemoryTransport(*team, {{std::make_shared<Allocator>()}});
  memory.seat = {transport.get(), 0, transport->enter(0)};
  if (Status status = execute(program, memory, workers, cancelled); !status.ok())
    transport->abort(std::move(status));
  transport->leave(0);
  return transport->conclude();
}

Status executeWithOwnSpill(const Program& program, RunMemory memory, Workers& workers,
                           const std::atomic<bool>& cancelled) {
  const int64_t staging = program.residency.stagingBytes;
  FiledArray spill(BlockCache::create(kBudgetPerStagingByte * staging, staging,
                                      [] { return createSpillFile(""); }),
                   program.residency.spillBytes);
  memory.spill = &spill;
  return execute(program, memory, workers, cancelled);
}

}  // namespace

Status execute(const Program& program, const RunMemory& memory, Workers& workers,
               const std::atomic<bool>& cancelled) {
  if (workers.count() > program.workers) {
    return {StatusCode::FailedPrecondition,
            program.name + " was compiled for " + std::to_string(program.workers) +
                " threads, but is run on " + std::to_string(workers.count())};
  }
  if (!memory.seat.transport) {
    if (program.partitioning.devices > 1) {
      return {StatusCode::FailedPrecondition, program.name + " was compiled for " +
                                                  std::to_string(program.partitioning.devices) +
                                                  " devices, but is run on one"};
    }
    if (!program.schedule->communications.empty())
      return executeAlone(program, memory, workers, cancelled);
  }
  if (program.residency.spillBytes > 0 && !memory.spill)
    return executeWithOwnSpill(program, memory, workers, cancelled);
  Run run(program, memory, workers, cancelled);
  for (int step : program.schedule->sequence) {
    if (!run.step(step) || cancelled.load(std::memory_order_relaxed)) {
      if (!run.failure().ok()) return within("running " + program.name, run.failure());
      return {StatusCode::Cancelled, program.name + " was cancelled"};
    }
  }
  return {};
}

}  // namespace meshwright
