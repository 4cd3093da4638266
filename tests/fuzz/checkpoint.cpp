// TensorFlow's checkpoints. An input is the size of the index in two bytes, the index, and the data
// of every shard. What is read must also survive being written and read again.
#include "tensorflow/formats/checkpoint.h"

#include "support/binary.h"
#include "target.h"
#include "tensorflow/formats/crc32c.h"

namespace meshwright {
namespace {

Result<tf::Checkpoint> open(std::string_view index, std::string_view data) {
  constexpr int kMostShards = 4;
  int shards = 0;
  return tf::Checkpoint::open("input", [&](const std::string& path) -> Result<SharedBytes> {
    if (path.ends_with(".index")) return SharedBytes{index};
    if (++shards <= kMostShards) return SharedBytes{data};
    return Status(StatusCode::InvalidArgument, path + ": it is missing");
  });
}

void expectNamesFile(const Status& status) {
  expect(status.ok() || status.message().starts_with("input."), "the file's name");
}

}  // namespace

// No mutation would get past real checksums, so the linker takes these in place of the library's.
uint32_t tf::crc32c(std::string_view, uint32_t) { return 0; }
uint32_t tf::maskChecksum(uint32_t) { return 0; }
bool tf::isStoredAs(uint32_t, uint32_t) { return true; }

bool fuzzOne(std::string_view input) {
  if (input.size() < 2) return false;
  const std::string_view index = input.substr(2, loadLittleEndian(input, 0, 2));
  const Result<tf::Checkpoint> checkpoint = open(index, input.substr(2 + index.size()));
  expectNamesFile(checkpoint.status());
  if (!checkpoint.ok()) return true;
  std::map<std::string, tf::Tensor> tensors;
  for (const auto& [key, entry] : checkpoint->entries()) {
    expectNamesFile(checkpoint->readStrings(key).status());
    const Result<tf::Tensor> tensor = checkpoint->read(key);
    expectNamesFile(tensor.status());
    if (tensor.ok()) tensors[key] = *tensor;
  }
  const Result<tf::Checkpoint::Files> files = checkpoint->rewrite(tensors);
  expectNamesFile(files.status());
  if (!files.ok()) return true;
  const Result<tf::Checkpoint> again = open(files->at(".index"), files->at(".data-00000-of-00001"));
  expect(again.ok(), "to open what was written");
  for (const auto& [key, tensor] : tensors) {
    const Result<tf::Tensor> same = again->read(key);
    expect(same.ok() && *same == tensor, "to read back what was written");
  }
  return true;
}

}  // namespace meshwright
