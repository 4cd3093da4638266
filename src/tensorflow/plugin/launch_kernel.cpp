#include "tensorflow/plugin/launch_kernel.h"

#include <chrono>
#include <cstring>

#include "support/catch_all.h"
#include "tensorflow/formats/graph_def.h"
#include "tensorflow/lowering/support.h"
#include "tensorflow/passes/policies.h"
#include "tensorflow/plugin/launch_inputs.h"
#include "tensorflow/plugin/ledger.h"
#include "tensorflow/plugin/specialization_cache.h"

namespace meshwright::tf {
namespace {

/// Allocates the outputs of one launch, in order.
class LaunchOutputs {
 public:
  LaunchOutputs(c::Context* context, const c::Outcome& outcome)
      : context_(context), outcome_(outcome) {}

  void* add(const Shape& shape) { return allocate(next_++, shape.dimensions, shape.bytes()); }

  /// TensorFlow wants a tensor for every output, even if nothing reads it.
  void finish(bool declined) {
    constexpr int64_t kEmpty[] = {0};
    while (next_ < c::outputCount(context_)) allocate(next_++, kEmpty, 0);
    if (void* flag = allocate(0, {}, sizeof(bool))) *static_cast<bool*>(flag) = declined;
  }

 private:
  void* allocate(int index, std::span<const int64_t> dimensions, int64_t bytes) {
    if (!outcome_.ok()) return nullptr;
    const c::Owned<c::Tensor> tensor(
        c::allocateOutput(context_, index, c::outputType(context_, index), dimensions.data(),
                          static_cast<int>(dimensions.size()), bytes, outcome_));
    // The context has a reference of its own.
    return tensor ? c::dataOf(tensor.get()) : nullptr;
  }

  c::Context* context_;
  const c::Outcome& outcome_;
  int next_ = 1;
};

class LaunchKernel {
 public:
  LaunchKernel(const Function& cluster, LaunchPlan plan, int cacheSize)
      : plan_(std::move(plan)),
        layout_(plan_),
        requirements_(argumentRequirements(
            plan_.prepared.function,
            Support(plan_.prepared.library).compileTimeArgumentsOf(plan_.prepared.function))),
        names_(cluster.attributes.get<std::vector<std::string>>(kInputNamesAttribute)),
        record_(Ledger::instance().cluster(cluster.name)),
        cache_(cacheSize) {
    names_.resize(plan_.parameters.size());
  }

  Status launch(c::Context* context) {
    const c::Outcome outcome;
    LaunchOutputs outputs(context, outcome);
    const auto decline = [&](const std::string& reason) {
      record_.noteFallback(reason);
      outputs.finish(/*declined=*/true);
      return outcome.toStatus();
    };

    LaunchInputs inputs(context, layout_, outcome);
    if (const char* obstacle = inputs.acquire()) return decline(obstacle);
    const auto found = cache_.get(keyOf(inputs), [&] { return compile(signatureOf(inputs)); });
    if (!found.ok()) return decline(found.status().message());
    const Specialization& code = **found;

    const Result<int32_t> fault = run(code, inputs, outputs, outcome);
    if (!fault.ok()) return fault.status();
    if (*fault != 0) return decline(code.faults.at(*fault - 1));
    record_.noteLaunch();
    outputs.finish(/*declined=*/false);
    return outcome.toStatus();
  }

 private:
  /// Equal for two launches exactly if one program serves both, and cheaper than a signature.
  std::string keyOf(const LaunchInputs& inputs) const {
    std::string key;
    const auto append = [&](int64_t number) {
      key.append(reinterpret_cast<const char*>(&number), sizeof number);
    };
    for (size_t i = 0; i < plan_.parameters.size(); ++i) {
      const c::Tensor* tensor = inputs[i];
      if (!tensor) continue;
      const int rank = c::rankOf(tensor);
      append(rank);
      if (requirements_[i] == Requirement::Rank) continue;
      for (int d = 0; d < rank; ++d) append(c::dimensionOf(tensor, d));
      if (requirements_[i] == Requirement::Value) key.append(contentsOf(tensor));
    }
    return key;
  }

  static std::string_view contentsOf(const c::Tensor* tensor) {
    return {static_cast<const char*>(c::dataOf(tensor)), c::bytesOf(tensor)};
  }

  Signature signatureOf(const LaunchInputs& inputs) const {
    Signature signature;
    for (size_t i = 0; i < plan_.parameters.size(); ++i) {
      Operand& operand = signature.emplace_back();
      operand.shape.type = *elementTypeOf(plan_.parameters[i].type);
      const c::Tensor* tensor = inputs[i];
      if (!tensor) continue;
      for (int d = 0; d < c::rankOf(tensor); ++d)
        operand.shape.dimensions.push_back(c::dimensionOf(tensor, d));
      if (requirements_[i] == Requirement::Value)
        operand.value = Tensor::ofBytes(operand.shape, std::string(contentsOf(tensor)));
    }
    return signature;
  }

  std::vector<Change> changesSinceLastCompilation(const Signature& signature) {
    const std::lock_guard lock(mutex_);
    std::vector<Change> changes;
    for (size_t i = 0; i < lastCompiled_.size(); ++i) {
      if (signature[i] != lastCompiled_[i])
        changes.push_back({names_[i], lastCompiled_[i].toString(), signature[i].toString()});
    }
    lastCompiled_ = signature;
    return changes;
  }

  Result<Specialization> compile(const Signature& signature) {
    using Clock = std::chrono::steady_clock;
    const Result<Configuration> configuration = currentConfiguration();
    if (!configuration.ok()) return configuration.status();
    // TensorFlow's threads flush denormals, which the compiler's own arithmetic must not.
    const DenormalScope exact(Denormals::Keep);
    const Clock::time_point start = Clock::now();
    Result<Specialization> code = specialize(plan_, signature, *configuration);
    record_.noteCompilation({changesSinceLastCompilation(signature),
                             std::chrono::duration<double>(Clock::now() - start).count(),
                             code.status().message()});
    if (code.ok()) return code;
    return Status(code.status().code(), "it cannot be compiled: " + code.status().message());
  }

  /// Returns the number of the fault that the run met, or 0.
  Result<int32_t> run(const Specialization& code, const LaunchInputs& inputs,
                      LaunchOutputs& outputs, const c::Outcome& outcome) const {
    const Program& program = *code.program;
    alignas(kBufferAlignment) static constexpr std::byte kUnread[kBufferAlignment] = {};
    alignas(kBufferAlignment) int32_t fault = 0;
    std::vector<const void*> arguments(program.arguments.size(), kUnread);
    std::vector<void*> results(program.results.size(), &fault);
    for (int i = 0; i < plan_.resultCount; ++i) results[i] = outputs.add(program.results[i]);

    // The new values that cannot overwrite the old, as when two variables are swapped.
    std::vector<std::pair<void*, std::vector<std::byte>>> deferred;
    for (int i = 0; i < std::ssize(arguments); ++i) {
      void* data = inputs[i] ? c::dataOf(inputs[i]) : nullptr;
      if (data) arguments[i] = data;
      const std::optional<int> result = plan_.parameters[i].result;
      if (!result) continue;
      if (!inputs[i]) {
        results[*result] = outputs.add(program.results[*result]);
      } else if (program.resultDonors[*result] == i) {
        results[*result] = data;
      } else {
        deferred.emplace_back(data, program.results[*result].bytes());
        results[*result] = deferred.back().second.data();
      }
    }
    if (!outcome.ok()) return outcome.toStatus();

    Status status =
        code.runner->run(program, arguments, results, Denormals::Flush, code.budget.get());
    if (!status.ok()) return status;
    for (const auto& [variable, value] : deferred)
      std::memcpy(variable, value.data(), value.size());
    return fault;
  }

  const LaunchPlan plan_;
  const InputLayout layout_;
  const std::vector<Requirement> requirements_;
  std::vector<std::string> names_;
  ClusterRecord& record_;
  SpecializationCache cache_;
  std::mutex mutex_;
  Signature lastCompiled_;
};

Result<std::string> attributeOf(c::Construction* construction, const char* name) {
  const c::Outcome outcome;
  int32_t count = 0, size = 0;
  c::attributeSize(construction, name, &count, &size, outcome);
  if (!outcome.ok()) return outcome.toStatus();
  std::string value(size, '\0');
  c::stringAttribute(construction, name, value.data(), value.size(), outcome);
  if (!outcome.ok()) return outcome.toStatus();
  return value;
}

Status construct(c::Construction* construction, LaunchKernel*& kernel) {
  const Result<std::string> name = attributeOf(construction, kClusterAttribute);
  if (!name.ok()) return name.status();
  const Result<std::string> encoded = attributeOf(construction, kLibraryAttribute);
  if (!encoded.ok()) return encoded.status();
  OpSignatures signatures;
  const Result<Module> module = readGraphDef(*encoded, *name, signatures, c::definitionOf);
  if (!module.ok()) return module.status();
  const auto cluster = module->library.find(*name);
  if (cluster == module->library.end())
    return {StatusCode::InvalidArgument, "the launch does not define " + *name};
  Result<LaunchPlan> plan = planLaunch(cluster->second, module->library);
  if (!plan.ok()) return plan.status();
  const Result<Configuration> configuration = currentConfiguration();
  if (!configuration.ok()) return configuration.status();
  kernel = new LaunchKernel(cluster->second, *std::move(plan), configuration->options.cacheSize);
  return {};
}

void* create(c::Construction* construction) {
  LaunchKernel* kernel = nullptr;
  const Status status = catchAll([&] { return construct(construction, kernel); });
  if (!status.ok()) c::failConstruction(construction, c::Outcome(status));
  return kernel;
}

void compute(void* kernel, c::Context* context) {
  const Status status =
      catchAll([&] { return static_cast<LaunchKernel*>(kernel)->launch(context); });
  if (!status.ok()) c::fail(context, c::Outcome(status));
}

void destroy(void* kernel) { delete static_cast<LaunchKernel*>(kernel); }

}  // namespace

Status registerLaunchOp() {
  c::OpBuilder* op = c::newOp(kLaunchOp);
  for (const char* input :
       {"arguments: Targuments", "handles: Nhandles * resource", "flags: Nflags * bool"})
    c::addInput(op, input);
  for (const char* output : {"declined: bool", "results: Tresults"}) c::addOutput(op, output);
  for (const char* attribute :
       {"Targuments: list(type) >= 0", "Nhandles: int >= 0", "Nflags: int >= 0",
        "Tresults: list(type) >= 0", "cluster: string", "library: string"})
    c::addAttribute(op, attribute);
  c::setStateful(op, true);
  c::setShapeFunction(op, c::inferUnknownShapes);
  const c::Outcome outcome;
  c::registerOp(op, outcome);
  if (outcome.ok())
    c::registerKernel(kLaunchOp, c::newKernel(kLaunchOp, "CPU", create, compute, destroy), outcome);
  return outcome.toStatus();
}

}  // namespace meshwright::tf
