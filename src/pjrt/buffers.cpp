#include <algorithm>
#include <mutex>
#include <vector>

#include "pjrt/element_types.h"
#include "pjrt/function_table.h"
#include "pjrt/handles.h"
#include "pjrt/weight_files.h"
#include "runtime/strided_copy.h"
#include "support/rounding.h"

namespace meshwright::pjrt {
namespace {

/// A smaller array is copied even if it could be shared. That costs next to nothing, and XLA runs
/// small programs before it returns, so callers get away with overwriting such an argument.
constexpr int64_t kLeastSharedBytes = 64 << 10;

/// The stride of a dimension of one element means nothing.
bool isRowMajor(const Shape& shape, std::span<const int64_t> strides) {
  const std::vector<int64_t> dense = denseStrides(shape);
  for (size_t i = 0; i < strides.size(); ++i) {
    if (shape.dimensions[i] != 1 && strides[i] != dense[i]) return false;
  }
  return true;
}

bool mayShare(const abi::ClientUpload& call, const Shape& shape, const Device& device) {
  return call.sourceLifetime == abi::ClientUpload::kMayKeepSource && !device.options().budget &&
         shape.bytes() >= kLeastSharedBytes &&
         reinterpret_cast<uintptr_t>(call.source) % kBufferAlignment == 0 &&
         isRowMajor(shape, call.strides.view());
}

/// `released` is replaced if the buffer keeps the source.
Result<Buffer> makeBuffer(const abi::ClientUpload& call, const Shape& shape, Device& device,
                          std::shared_ptr<Event>& released) {
  const std::optional<PlaceInFile> place = findInWeightFiles(call.source, shape.bytes());
  if (place && isRowMajor(shape, call.strides.view()))
    return device.adopt(shape, place->file, place->offset);
  if (!mayShare(call, shape, device)) return device.upload(shape, call.source, call.strides.view());
  released = std::make_shared<Event>();
  return device.view(shape, {call.source, [released](const std::byte*) {
                               if (!released->isFinished()) released->finish({});
                             }});
}

Status upload(abi::ClientUpload& call) {
  const Result<ElementType> type = elementTypeOf(call.type);
  if (!type.ok()) return type.status();
  const std::span<const int64_t> dimensions = call.dimensions.view();
  const Result<LayoutHandle> layout = LayoutHandle::from(call.deviceLayout, dimensions.size());
  if (!layout.ok()) return layout.status();

  const MemoryHandle& target = call.memory ? *call.memory : *call.device->memories[kDeviceMemory];
  if (Status status = target.device->checkIsLocal(); !status.ok()) return status;
  std::shared_ptr<Event> released = Event::succeeded();
  Result<Buffer> buffer = makeBuffer(call, {*type, {dimensions.begin(), dimensions.end()}},
                                     *target.device->device, released);
  if (!buffer.ok()) return buffer.status();
  call.sourceReleased = new EventHandle{released};
  call.answer = new BufferHandle{*std::move(buffer), target.device, target.kind, layout->reordering,
                                 /*keepsSource=*/!released->isFinished()};
  return {};
}

Status download(abi::BufferDownload& call) {
  const Buffer& buffer = call.subject->buffer;
  const auto bytes = static_cast<size_t>(buffer.shape().bytes());
  if (call.destination == nullptr) {
    call.size = bytes;
    call.done = nullptr;
    return {};
  }
  if (call.size < bytes) {
    return {StatusCode::InvalidArgument,
            buffer.shape().toString() + " does not fit in " + std::to_string(call.size) + " bytes"};
  }
  const auto layout = LayoutHandle::from(call.hostLayout, buffer.shape().dimensions.size());
  if (!layout.ok()) return layout.status();
  auto done =
      call.subject->device->device->download(buffer, layout->majorToMinor(), call.destination);
  if (!done.ok()) return done.status();
  call.done = new EventHandle{*std::move(done)};
  return {};
}

Status copy(const BufferHandle& source, const MemoryHandle& target, BufferHandle*& answer) {
  if (Status status = target.device->checkIsLocal(); !status.ok()) return status;
  Result<Buffer> buffer = target.device->device->copy(source.buffer);
  if (!buffer.ok()) return buffer.status();
  answer = new BufferHandle{*std::move(buffer), target.device, target.kind, source.reordering};
  return {};
}

Status addExternalReference(BufferHandle& handle) {
  Result<Loan> loan = handle.buffer.lend();
  if (!loan.ok()) return loan.status();
  const std::lock_guard lock(handle.mutex);
  handle.loans.push_back(*std::move(loan));
  return {};
}

Status dropExternalReference(BufferHandle& handle) {
  const std::lock_guard lock(handle.mutex);
  if (handle.loans.empty()) {
    return {StatusCode::InvalidArgument, "the array has no external reference"};
  }
  handle.loans.pop_back();
  return {};
}

Status findAddress(const BufferHandle& handle, const std::byte*& address) {
  if (!handle.reordering.empty())
    return {StatusCode::Unimplemented, "only an array in the default layout has an address"};
  const Result<Loan> loan = handle.buffer.lend();
  if (loan.ok()) address = loan->get();
  return loan.status();
}

}  // namespace

void defineBufferFunctions(MainTable& table) {
  table.define([](abi::ClientUpload& call) { return upload(call); });
  table.define([](abi::BufferDownload& call) { return download(call); });
  table.define([](abi::BufferCopyToDevice& call) {
    return copy(*call.subject, *call.key->memories[kDeviceMemory], call.answer);
  });
  table.define(
      [](abi::BufferCopyToMemory& call) { return copy(*call.subject, *call.key, call.answer); });

  table.define([](abi::BufferDestroy& call) { delete call.subject; });
  table.define([](abi::BufferDelete& call) { call.subject->buffer.discard(); });
  table.define([](abi::BufferIsDeleted& call) { call.answer = call.subject->buffer.isDeleted(); });
  table.define([](abi::BufferReadyEvent& call) {
    call.answer = new EventHandle{call.subject->buffer.ready()};
  });

  // Every buffer came from an upload or from an executable, whose types have codes.
  table.define([](abi::BufferElementType& call) {
    call.answer = *typeCodeOf(call.subject->buffer.shape().type);
  });
  table.define(
      [](abi::BufferDimensions& call) { call.answer = call.subject->buffer.shape().dimensions; });
  table.define([](abi::BufferUnpaddedDimensions& call) {
    call.answer = call.subject->buffer.shape().dimensions;
  });
  table.define([](abi::BufferDynamicDimensions& call) { call.answer = {}; });
  table.define([](abi::BufferSize& call) { call.answer = call.subject->buffer.shape().bytes(); });
  table.define([](abi::BufferDevice& call) { call.answer = call.subject->device; });
  table.define([](abi::BufferMemory& call) {
    call.answer = call.subject->device->memories[call.subject->memoryKind];
  });

  // These let NumPy read an array in place. Under a budget it gets a copy, since JAX keeps the
  // view, which would hold the array in RAM for good.
  table.define([](abi::BufferIsOnCpu& call) {
    call.answer =
        !call.subject->device->device->options().budget && call.subject->reordering.empty();
  });
  table.define(
      [](abi::BufferAddExternalReference& call) { return addExternalReference(*call.subject); });
  table.define(
      [](abi::BufferDropExternalReference& call) { return dropExternalReference(*call.subject); });
  table.define(
      [](abi::BufferDataPointer& call) { return findAddress(*call.subject, call.answer); });
  table.define(
      [](abi::BufferUnsafePointer& call) { return findAddress(*call.subject, call.answer); });
}

}  // namespace meshwright::pjrt
