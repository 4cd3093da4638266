#include <algorithm>
#include <iomanip>
#include <iostream>

#include "arrays/elements.h"
#include "cli/commands.h"
#include "cli/inputs.h"
#include "cli/outputs.h"
#include "cli/program_file.h"
#include "cli/progress.h"
#include "driver/program_runner.h"
#include "driver/verify.h"
#include "explain/profile.h"
#include "runtime/mpi/world.h"
#include "support/binary.h"

namespace meshwright::cli {
namespace {

Flag inputFlag() {
  return {"input", 'i', "INPUT", "The same as an INPUT after the program", /*repeats=*/true};
}
Flag outputFlag() {
  return {"output", 'o', "FILE",
          "Writes the results to a .npy, .npz or .safetensors file, instead of printing a summary. "
          "Give it once for all results, or once for each",
          /*repeats=*/true};
}
Flag seedFlag() { return {"seed", 0, "N", "The seed of random inputs; by default, 0"}; }
Flag repeatFlag() { return {"repeat", 0, "N", "Runs N more times, and prints how long they take"}; }
Flag verifyFlag() {
  return {"verify", 0, "", "Fails unless the interpreter, which is slow, gets the same results"};
}
Flag profileFlag() {
  return {"profile", 0, "",
          "Times each kernel of the repeats, or of one more run, and prints a table"};
}
Flag traceFlag() {
  return {"trace", 0, "FILE", "Writes a timeline of those kernels, which Perfetto opens"};
}

/// Under mpirun, only process 0 has the results, and so only it prints and writes.
bool reports() { return !World::joined() || World::joined()->rank() == 0; }

Status checkSuitsJob(const World& world, const PortableProgram& loaded, const std::string& file) {
  Network& network = world.network();
  if (const int64_t devices = loaded.program().partitioning.devices; devices < network.size()) {
    return {StatusCode::InvalidArgument,
            file + " has fewer devices (" + std::to_string(devices) + ") than the job has " +
                "processes (" + std::to_string(network.size()) + "); shard it with --mesh, or " +
                "set MESHWRIGHT_MPI=off to let each process work alone"};
  }
  for (int peer = 0; peer < network.size(); ++peer)
    network.announce(peer, {std::hash<std::string_view>()(loaded.source()), file});
  return network.status();
}

/// A program, its arguments, and room for its results.
class Call {
 public:
  Call(const PortableProgram& loaded, const Inputs& inputs, const Settings& settings,
       std::shared_ptr<MemoryBudget> budget)
      : loaded_(loaded),
        mostDevices_(settings.devices),
        budget_(std::move(budget)),
        arguments_(inputs.addresses()),
        filed_(inputs.filedArrays()) {}

  Status allocateResults() {
    for (const Shape& shape : loaded_.results()) {
      const std::string number = std::to_string(results_.size());
      Result<HostArray> result = HostArray::allocate(shape);
      if (!result.ok()) return within("result " + number, result.status());
      const std::vector<std::string>& names = loaded_.resultNames();
      result->name = names.empty() ? "result" + number : names[results_.size()];
      addresses_.push_back(result->data.get());
      results_.push_back(*std::move(result));
    }
    return {};
  }

  /// The interpreter keeps denormals, so this has a run of its own that does too.
  Result<double> verify() {
    const Activity activity("verifying");
    ProgramRunner runner(loaded_.program(), mostDevices_, Denormals::Keep, budget_);
    if (Status status = loaded_.run(runner, arguments_, addresses_); !status.ok()) return status;
    if (!reports()) return 0.0;
    return verifyResults(loaded_, arguments_, addresses_);
  }

  /// Returns the seconds that each repeat took. The first run warms the caches and is not timed.
  Result<std::vector<double>> runAndRepeat(int64_t repeats, bool records) {
    using Clock = std::chrono::steady_clock;
    const Activity activity("running");
    ProgramRunner runner(loaded_.program(), mostDevices_, Denormals::Flush, budget_);
    std::vector<double> seconds;
    for (int64_t i = 0; i <= repeats; ++i) {
      if (Status status = records && i == 1 ? startRecording() : Status(); !status.ok())
        return status;
      const Clock::time_point start = Clock::now();
      if (Status status = loaded_.run(runner, arguments_, addresses_, filed_); !status.ok())
        return status;
      if (i > 0) seconds.push_back(std::chrono::duration<double>(Clock::now() - start).count());
    }
    return seconds;
  }

  std::span<const HostArray> results() const { return results_; }

 private:
  const PortableProgram& loaded_;
  std::optional<int> mostDevices_;
  std::shared_ptr<MemoryBudget> budget_;
  std::vector<const void*> arguments_;
  std::vector<FiledArray*> filed_;
  std::vector<HostArray> results_;
  std::vector<void*> addresses_;
};

void printTimes(std::vector<double> seconds) {
  std::ranges::sort(seconds);
  const size_t count = seconds.size();
  const double median = (seconds[(count - 1) / 2] + seconds[count / 2]) / 2;
  std::cout << count << (count == 1 ? " run" : " runs") << std::fixed
            << std::setprecision(median < 1e-4 ? 5 : 3) << ": median " << 1e3 * median
            << " ms, fastest " << 1e3 * seconds.front() << " ms, slowest " << 1e3 * seconds.back()
            << " ms\n";
}

/// Null unless one is asked for.
Result<std::unique_ptr<AtomicFile>> prepareTrace(const Invocation& invocation,
                                                 std::vector<std::string> otherFiles) {
  if (!invocation.has(traceFlag()) || !reports()) return std::unique_ptr<AtomicFile>();
  const std::string& path = invocation.valuesOf(traceFlag()).front();
  std::ranges::copy(invocation.valuesOf(outputFlag()), std::back_inserter(otherFiles));
  for (const std::string& other : otherFiles) {
    if (isSameFile(path, other))
      return usageError(runCommand(), "--trace would overwrite " + other);
  }
  return AtomicFile::create(path);
}

Status perform(Call& call, const Invocation& invocation, int64_t repeats, Outputs& outputs,
               AtomicFile* trace) {
  if (Status status = call.allocateResults(); !status.ok()) return status;
  const Result<double> difference = invocation.has(verifyFlag()) ? call.verify() : 0.0;
  if (!difference.ok()) return within(invocation.operands.front(), difference.status());
  const bool records = invocation.has(profileFlag()) || invocation.has(traceFlag());
  const Result<std::vector<double>> seconds =
      call.runAndRepeat(std::max<int64_t>(repeats, records), records);
  const Recording recording = stopRecording();
  if (!seconds.ok() || !reports()) return seconds.status();
  if (Status status = outputs.write(call.results()); !status.ok()) return status;

  if (!invocation.has(outputFlag())) {
    for (const HostArray& result : call.results()) {
      std::cout << result.name << ": " << result.shape.toString() << " = " << summarize(result)
                << "\n";
    }
  }
  if (invocation.has(verifyFlag())) {
    std::cout << "verified against the interpreter: the greatest relative difference is "
              << std::setprecision(2) << *difference << "\n";
  }
  if (repeats > 0) printTimes(*seconds);
  if (invocation.has(profileFlag()))
    std::cout << toText(Profile::of(recording), /*complete=*/false);
  if (!trace) return {};
  trace->write(toTrace(recording));
  return trace->commit();
}

Status runHere(const Invocation& invocation) {
  if (invocation.operands.empty()) return usageError(runCommand(), "name a program");
  const Result<int64_t> seed = invocation.integer(seedFlag(), 0, INT64_MAX, 0);
  if (!seed.ok()) return seed.status();
  const Result<int64_t> repeats = invocation.integer(repeatFlag(), 1, 100'000'000, 0);
  if (!repeats.ok()) return repeats.status();
  std::span<const std::string> sources = std::span(invocation.operands).subspan(1);
  if (invocation.has(inputFlag())) {
    if (!sources.empty()) {
      return usageError(runCommand(), "put --input before every input, or before none");
    }
    sources = invocation.valuesOf(inputFlag());
  }
  if (!sources.empty() && invocation.has(seedFlag())) {
    return usageError(runCommand(), "--seed is for random inputs, but files are given");
  }

  const std::shared_ptr<MemoryBudget> budget = MemoryBudget::create(invocation.settings);
  Result<Inputs> inputs =
      Inputs::read(sources, /*leaveOnFile=*/budget && !invocation.has(verifyFlag()));
  if (!inputs.ok()) return inputs.status();
  const Result<ProgramFile> file = ProgramFile::read(invocation);
  if (!file.ok()) return file.status();
  const Result<std::vector<std::string>> names = file->argumentNames();
  if (!names.ok()) return names.status();
  if (Status status = inputs->arrange(*names); !status.ok()) {
    return within(invocation.operands.front(), status);
  }
  std::vector<std::string> filesRead = inputs->files();
  filesRead.insert(filesRead.end(), file->files.begin(), file->files.end());
  Result<Outputs> outputs = Outputs::prepare(
      reports() ? invocation.valuesOf(outputFlag()) : std::span<const std::string>(), filesRead);
  if (!outputs.ok()) return outputs.status();
  const Result<std::unique_ptr<AtomicFile>> trace = prepareTrace(invocation, filesRead);
  if (!trace.ok()) return trace.status();

  const Result<PortableProgram> loaded = file->load(inputs->shapes());
  if (!loaded.ok()) return loaded.status();
  if (const World* world = World::joined()) {
    Status status = checkSuitsJob(*world, *loaded, invocation.operands.front());
    if (!status.ok()) return status;
  }
  const std::vector<Shape> arguments = loaded->arguments();
  if (Status status = outputs->checkAgainst(loaded->results()); !status.ok()) return status;
  if (sources.empty()) {
    if (!arguments.empty() && !invocation.has(seedFlag()) && reports()) {
      std::cerr << "note: no inputs are given, so they are random (--seed 0)\n";
    }
    inputs = Inputs::random(arguments, *seed);
    if (!inputs.ok()) return inputs.status();
  }
  if (Status status = inputs->checkAgainst(arguments); !status.ok()) {
    return within(invocation.operands.front(), status);
  }
  const Program& program = loaded->program();
  const auto mayStay = [&](size_t argument) {
    return program.partitioning.devices == 1 && program.residency.isFiled(argument);
  };
  if (Status status = budget ? inputs->fetch(budget->cache(), mayStay) : Status(); !status.ok())
    return status;
  Call call(*loaded, *inputs, invocation.settings, budget);
  return perform(call, invocation, *repeats, *outputs, trace->get());
}

Status run(const Invocation& invocation) {
  const Result<World*> world = World::join(invocation.settings);
  if (!world.ok()) return world.status();
  if (!*world) return runHere(invocation);
  // The program's devices share the threads of all processes.
  Invocation shared = invocation;
  shared.settings.threads = 0;
  for (const ProcessShare& each : (*world)->processes()) *shared.settings.threads += each.threads;
  shared.settings.devices.reset();
  Status status = runHere(shared);
  if (!status.ok()) (*world)->network().fail(status);
  return status;
}

}  // namespace

Command runCommand() {
  return {
      .name = "run",
      .summary = "Run a program on arrays from files, or on random ones",
      .usage = "PROGRAM [INPUT...] [-o FILE]... [OPTIONS]",
      .description = R"(
PROGRAM is StableHLO (text or bytecode), HLO text, a saved executable, or a
TensorFlow SavedModel or frozen GraphDef.

An INPUT is a .npy, .npz or .safetensors file, or FILE:NAME for one array of an
archive. Their arrays become the arguments, in order. With no INPUT, the
arguments are random. A TensorFlow model also takes INPUTs by name: as
NAME=FILE, or from an archive whose arrays have its inputs' names.

A sharded program starts the devices that it needs. Its inputs and results are
whole arrays. Under mpirun, the processes divide the devices among them.

Examples:
  meshwright run model.mlir weights.npz x.npy -o y.npy
  meshwright run model.mlir --verify --repeat 100
  meshwright run model.mlir --mesh x=2,y=2 --layout 0=x,- --layout 1=-,y
  meshwright run saved_model tokens=t.npy mask=m.npy -o results.npz
)",
      .flags = withModelFlags({inputFlag(), outputFlag(), seedFlag(), repeatFlag(), verifyFlag(),
                               profileFlag(), traceFlag(), shapeFlag(), meshFlag(), layoutFlag()}),
      .run = run};
}

}  // namespace meshwright::cli
