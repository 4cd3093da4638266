#include "runtime/calls/ffi_call.h"

#include "runtime/calls/embedder.h"
#include "runtime/calls/ffi_services.h"
#include "runtime/calls/ffi_values.h"

namespace meshwright {
namespace {

using ffi::Stage;

class FfiCall final : public BoundCall {
 public:
  FfiCall(const ExternalCall& described, ffi::Handlers handlers)
      : BoundCall(described), handlers_(handlers), attributes_(call().attributes) {
    for (const auto* list : {&call().inputs, &call().results}) {
      for (const CallArray& array : *list) buffers_.push_back(ffi::describeBuffer(array));
    }
    kinds_.resize(buffers_.size(), ffi::kBufferKind);
  }

  Status instantiate() {
    ffi::Context context;
    if (Status status = checkVersion(context); !status.ok()) return status;
    context.states[0] = &state_;
    return handlers_.instantiate ? perform(Stage::Instantiate, handlers_.instantiate, context, {})
                                 : Status();
  }

 private:
  Status checkVersion(ffi::Context& context) const {
    ffi::Metadata metadata = {.structSize = sizeof metadata, .version = {{sizeof(ffi::Version)}}};
    ffi::MetadataExtension request = {{sizeof request, ffi::kMetadataKind, nullptr}, &metadata};
    Status status = perform(Stage::Execute, handlers_.execute, context, {}, &request.header);
    if (!status.ok()) return status;
    const int major = metadata.version.majorVersion, minor = metadata.version.minorVersion;
    // Before 0.3, state had no stage.
    if (major == ffi::kMajorVersion && minor >= (handlers_.instantiate ? 3 : 1)) return {};
    return {StatusCode::Unimplemented, "it was built for version " + std::to_string(major) + "." +
                                           std::to_string(minor) +
                                           " of the FFI; rebuild it with jaxlib's headers"};
  }

  Status invoke(std::span<void* const> arrays, const Caller& caller) const override {
    ffi::State prepared, initialized;
    ffi::Context context = {caller, {&state_, &prepared, &initialized}};
    for (const auto& [stage, handler] : {std::pair(Stage::Prepare, handlers_.prepare),
                                         std::pair(Stage::Initialize, handlers_.initialize)}) {
      if (!handler) continue;
      if (Status status = perform(stage, handler, context, arrays); !status.ok()) return status;
    }
    return perform(Stage::Execute, handlers_.execute, context, arrays);
  }

  /// Without `arrays`, the handler sees only their shapes.
  Status perform(Stage stage, ffi::Handler handler, ffi::Context& context,
                 std::span<void* const> arrays, ffi::Extension* extension = nullptr) const {
    std::vector<ffi::Buffer> buffers = buffers_;
    std::vector<ffi::Buffer*> pointers(buffers.size());
    for (size_t i = 0; i < buffers.size(); ++i) {
      buffers[i].data = arrays.empty() ? nullptr : arrays[i];
      pointers[i] = &buffers[i];
    }
    const auto listOf = [&](size_t first, size_t count) {
      return ffi::Buffers{{sizeof(ffi::Buffers)},
                          static_cast<int64_t>(count),
                          kinds_.data(),
                          pointers.data() + first};
    };
    const size_t inputs = call().inputs.size();
    context.stage = stage;
    ffi::Frame frame = {{sizeof frame - sizeof(void*), extension},
                        &ffi::services(),
                        &context,
                        stage,
                        listOf(0, inputs),
                        listOf(inputs, call().results.size()),
                        attributes_.outermost(),
                        nullptr};
    ffi::Error* error = handler(&frame);
    return ffi::conclude(error, frame.future);
  }

  ffi::Handlers handlers_;
  ffi::Attributes attributes_;
  std::vector<ffi::Buffer> buffers_;
  std::vector<int> kinds_;
  /// Only instantiation sets it.
  mutable ffi::State state_;
};

}  // namespace

Result<std::shared_ptr<const BoundCall>> bindFfiCall(const ExternalCall& call) {
  const std::optional<ffi::Handlers> handlers = findTarget(call.target);
  if (!handlers) {
    return Status(StatusCode::FailedPrecondition,
                  "no FFI target of this name is registered in this process");
  }
  if (Status status = ffi::checkPassable(call); !status.ok()) return status;
  auto bound = std::make_shared<FfiCall>(call, *handlers);
  if (Status status = bound->instantiate(); !status.ok()) return status;
  return {std::move(bound)};
}

}  // namespace meshwright
