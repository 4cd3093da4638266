#include "pjrt/build_options.h"

#include "support/protobuf.h"

namespace meshwright::pjrt {
namespace {

using protobuf::Field;
using protobuf::Fields;

constexpr uint32_t kBuildOptionsField = 3;
constexpr uint32_t kReplicasField = 4;
constexpr uint32_t kPartitionsField = 5;
constexpr uint32_t kAssignmentField = 9;
constexpr uint32_t kMayShardResultsField = 12;
constexpr uint32_t kMayShardArgumentsField = 18;
// Within an assignment, and within each of its partitions.
constexpr uint32_t kPartitionField = 3;
constexpr uint32_t kDeviceIdsField = 1;

template <typename T>
void appendNumbers(const Field& field, std::vector<T>& numbers) {
  field.forEachNumber(protobuf::WireType::varint,
                      [&](uint64_t number) { numbers.push_back(number); });
}

void readAssignment(std::string_view message, BuildOptions& options) {
  options.assignment = message;
  for (const Field& partition : Fields(message)) {
    if (partition.number != kPartitionField) continue;
    std::vector<uint64_t>& ids = options.devices.emplace_back();
    for (const Field& field : Fields(partition.bytes())) {
      if (field.number == kDeviceIdsField) appendNumbers(field, ids);
    }
  }
}

void readOptions(std::string_view message, BuildOptions& options) {
  for (const Field& field : Fields(message)) {
    if (field.number == kReplicasField) options.replicas = field.integer();
    if (field.number == kPartitionsField) options.partitions = field.integer();
    if (field.number == kAssignmentField) readAssignment(field.bytes(), options);
    if (field.number == kMayShardResultsField) appendNumbers(field, options.mayShardResults);
    if (field.number == kMayShardArgumentsField) appendNumbers(field, options.mayShardArguments);
  }
}

}  // namespace

Result<BuildOptions> readBuildOptions(std::string_view message) {
  BuildOptions options;
  try {
    for (const Field& field : Fields(message)) {
      if (field.number == kBuildOptionsField) readOptions(field.bytes(), options);
    }
  } catch (const protobuf::Malformed&) {
    return Status(StatusCode::InvalidArgument, "the compile options are damaged");
  }
  return options;
}

}  // namespace meshwright::pjrt
