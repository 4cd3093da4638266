#include "runtime/calls/bound_call.h"

#include <algorithm>
#include <cstring>

#include "runtime/calls/embedder.h"
#include "runtime/calls/ffi_call.h"
#include "support/binary.h"
#include "support/denormals.h"

namespace meshwright {
namespace {

class Callback final : public BoundCall {
 public:
  static Result<std::shared_ptr<const BoundCall>> create(const ExternalCall& call) {
    const auto attribute = std::ranges::find(call.attributes, "index", &CallAttribute::name);
    uint64_t index = 0;
    if (attribute == call.attributes.end() || attribute->bytes.size() != sizeof index)
      return Status(StatusCode::InvalidArgument, "it needs an index of 64 bits");
    std::memcpy(&index, attribute->bytes.data(), sizeof index);
    return {std::make_shared<const Callback>(call, index)};
  }

  Callback(const ExternalCall& call, uint64_t index) : BoundCall(call), index_(index) {}

 private:
  Status invoke(std::span<void* const> arrays, const Caller&) const override {
    std::vector<int64_t> described;
    auto address = arrays.begin();
    for (const auto* list : {&call().inputs, &call().results}) {
      for (const CallArray& array : *list) {
        const std::vector<int64_t>& dimensions = array.shape.dimensions;
        described.push_back(reinterpret_cast<intptr_t>(*address++));
        described.push_back(std::ssize(dimensions));
        described.insert(described.end(), dimensions.begin(), dimensions.end());
      }
    }
    const DenormalScope denormals(Denormals::Keep);
    return callBack(index_, described);
  }

  uint64_t index_;
};

class Fence final : public BoundCall {
 public:
  explicit Fence(const ExternalCall& call) : BoundCall(call) {}

 private:
  Status invoke(std::span<void* const>, const Caller&) const override { return {}; }
};

Status inCallOf(const ExternalCall& call, const Status& failure) {
  return within(call.target == kCallbackTarget ? "a callback" : "custom call '" + call.target + "'",
                failure);
}

}  // namespace

Result<std::shared_ptr<const BoundCall>> BoundCall::bind(const ExternalCall& call) {
  if (call.target == kFenceTarget) return {std::make_shared<const Fence>(call)};
  Result<std::shared_ptr<const BoundCall>> bound =
      call.target == kCallbackTarget ? Callback::create(call) : bindFfiCall(call);
  return bound.ok() ? std::move(bound) : inCallOf(call, bound.status());
}

Status BoundCall::run(std::span<void*> arrays, const Caller& caller) const {
  for (size_t i = 0; i < call_.aliases.size(); ++i) {
    if (call_.aliases[i] < 0) continue;
    void *&input = arrays[call_.aliases[i]], *result = arrays[call_.inputs.size() + i];
    const int64_t bytes = call_.results[i].shape.bytes();
    if (input != result && bytes > 0) std::memcpy(result, input, bytes);
    input = result;
  }
  const Status status = invoke(arrays, caller);
  return status.ok() ? status : inCallOf(call_, status);
}

}  // namespace meshwright
