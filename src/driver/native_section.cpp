#include "driver/native_section.h"

#include "codegen/host_target.h"
#include "driver/build_identity.h"
#include "driver/compile.h"
#include "driver/field_codec.h"
#include "runtime/core_shares.h"
#include "support/rounding.h"

namespace meshwright {
namespace {

/// Visits all that is not an address in this process. The structs are unpacked so that a new field
/// of either stops the build here.
void visitSavedFields(auto& program, auto& schedule, auto& visit) {
  auto& [name, arguments, results, donated, resultDonors, arenaBytes, constantBytes, codeBytes,
         workers, partitioning, residency, scheduleAddress, parts] = program;
  visit(name, arguments, results, donated, resultDonors, arenaBytes, constantBytes, codeBytes,
        workers, partitioning, residency);
  auto& [steps, notes, sequence, communications, calls, boundCalls, functionAddresses, codeAddress,
         constantsAddress] = schedule;
  visit(steps, notes, sequence, communications, calls);
}

Status unusable(const std::string& reason) { return {StatusCode::FailedPrecondition, reason}; }

}  // namespace

std::string describeProcessor() {
  const Target& target = hostTarget(CompileOptions().mostVectorBytes);
  return target.cpu + " " + target.llvmFeatures;
}

Result<std::shared_ptr<const Program>> NativeImage::link(ObjectCode* keptCode) && {
  if (Status status = code.linkInto(schedule); !status.ok()) return status;
  if (Status status = bindCalls(schedule); !status.ok()) return status;
  if (keptCode) *keptCode = std::move(code);
  program.schedule = std::make_shared<Schedule>(std::move(schedule));
  return std::make_shared<const Program>(std::move(program));
}

std::string encodeNativeSection(const Program& program, const ObjectCode& code) {
  if (!program.parts.empty() || hasCallbacks(program)) return {};
  FieldWriter write;
  write(std::string_view(buildIdentity()), describeProcessor());
  visitSavedFields(program, *program.schedule, write);
  write(code, std::string_view(reinterpret_cast<const char*>(program.schedule->constants.get()),
                               program.constantBytes));
  return std::move(write).take();
}

Result<NativeImage> decodeNativeSection(std::string_view section, std::optional<int> threads) {
  if (section.empty()) return unusable("it has no machine code");
  FieldReader read(section);
  std::string_view build, processor, constants;
  read(build, processor);
  if (build != buildIdentity()) return unusable("another build of Meshwright saved it");
  if (processor != describeProcessor()) return unusable("it was saved for another processor");

  NativeImage image;
  visitSavedFields(image.program, image.schedule, read);
  read(image.code, constants);
  if (!read.endedCleanly() || std::ssize(constants) != image.program.constantBytes)
    return unusable("its machine code is damaged");
  const int64_t devices = std::clamp<int64_t>(image.program.partitioning.devices, 1, kMaxDevices);
  const int workers =
      threads ? threadsPerDevice(*threads, static_cast<int>(devices)) : image.program.workers;
  if (image.program.workers < workers) {
    return unusable("it was saved for a thread count of " + std::to_string(image.program.workers) +
                    (devices > 1 ? " on each device" : ""));
  }
  image.program.workers = workers;

  if (constants.empty()) return image;
  void* pool =
      std::aligned_alloc(kBufferAlignment, roundUp(std::ssize(constants), kBufferAlignment));
  if (!pool) return unusable("there is no memory for its constants");
  llvm::copy(constants, static_cast<char*>(pool));
  image.schedule.constants.reset(static_cast<std::byte*>(pool), std::free);
  return image;
}

}  // namespace meshwright
