#include "runtime/buffer.h"

#include <mutex>
#include <utility>

namespace meshwright {

Storage::Storage(std::shared_ptr<DeviceMemory> memory, std::shared_ptr<const std::byte> foreign,
                 int64_t bytes)
    : memory_(std::move(memory)), bytes_(bytes), foreign_(std::move(foreign)), loans_(1) {
  memory_->allocator->countForeign(bytes_);
}

Storage::~Storage() {
  if (foreign_) memory_->allocator->countForeign(-bytes_);
  if (memory_->budget) memory_->budget->forget(*this);
}

Status Storage::allocateAndRead() {
  Result<Block> block = memory_->allocator->allocate(bytes_);
  if (!block.ok()) return block.status();
  if (file_) {
    file_->prefetch(0, bytes_);
    if (Status status = file_->read(0, bytes_, block->get()); !status.ok()) return status;
    file_.reset();
  }
  block_ = *std::move(block);
  return {};
}

Status Storage::access(MemoryBudget::Wanted wanted, bool writes, FunctionRef<Status(Place)> use) {
  if (!memory_->budget) return use({data()});
  const MemoryBudget::Use own = {this, wanted, writes};
  const auto lease = memory_->budget->lease({&own, 1}, *memory_->allocator);
  return lease.ok() ? use((*lease)->places().front()) : lease.status();
}

Result<std::shared_ptr<Storage>> Buffer::borrow() const {
  const std::lock_guard lock(memory_->mutex);
  if (!storage_) return Status(StatusCode::InvalidArgument, "the array was deleted or donated");
  if (ready_->isFinished() && !ready_->wait().ok()) return ready_->wait();
  if (Status status = memory_->budget ? Status() : storage_->allocate(); !status.ok())
    return status;
  ++storage_->loans_;
  return std::shared_ptr<Storage>(storage_.get(),
                                  [storage = storage_](Storage*) { --storage->loans_; });
}

Result<Loan> Buffer::lend() const {
  const Result<std::shared_ptr<Storage>> storage = borrow();
  if (!storage.ok()) return storage.status();
  if (!memory_->budget) return Loan(*storage, (*storage)->data());

  if (const Status& written = ready_->wait(); !written.ok()) return written;
  const MemoryBudget::Use use = {storage->get(), MemoryBudget::Wanted::InRam};
  auto lease = memory_->budget->lease({&use, 1}, *memory_->allocator);
  if (!lease.ok()) return lease.status();
  // The lease ends first.
  using Held = std::pair<std::shared_ptr<Storage>, std::unique_ptr<MemoryBudget::Lease>>;
  return Loan(std::make_shared<Held>(*storage, *std::move(lease)), (*storage)->data());
}

void Buffer::discard() {
  const std::lock_guard lock(memory_->mutex);
  storage_.reset();
}

bool Buffer::isDeleted() const {
  const std::lock_guard lock(memory_->mutex);
  return !storage_;
}

}  // namespace meshwright
