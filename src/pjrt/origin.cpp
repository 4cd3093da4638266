#include "pjrt/origin.h"

#include <mutex>
#include <set>

#include "driver/program_cache.h"
#include "runtime/fork.h"
#include "support/binary.h"

namespace meshwright::pjrt {
namespace {

// Saved bytes are the magic, the version, a digest of the rest, and four fields, each after its
// size.
constexpr std::string_view kMagic = "MWPJRT";
constexpr uint64_t kVersion = 1;
constexpr int kVersionBytes = 2, kSizeBytes = 8;
constexpr size_t kDigestStart = kMagic.size() + kVersionBytes;
constexpr size_t kFieldsStart = kDigestStart + kDigestLetters;

struct LivingOrigins {
  static LivingOrigins& instance() {
    static auto* origins = new LivingOrigins;
    return *origins;
  }

  ForkSafeMutex mutex;
  std::set<const Origin*> all;
};

}  // namespace

Origin::Origin(std::string_view source, std::string_view optionsMessage, CompileOptions options)
    : source(source),
      optionsMessage(optionsMessage),
      options(std::move(options)),
      fingerprint(cacheKeyOf(source, this->options)) {
  LivingOrigins& living = LivingOrigins::instance();
  const std::lock_guard lock(living.mutex);
  living.all.insert(this);
}

Origin::~Origin() {
  LivingOrigins& living = LivingOrigins::instance();
  const std::lock_guard lock(living.mutex);
  living.all.erase(this);
}

std::shared_ptr<const Origin> Origin::find(std::string_view fingerprint) {
  LivingOrigins& living = LivingOrigins::instance();
  const std::lock_guard lock(living.mutex);
  for (const Origin* origin : living.all) {
    if (origin->fingerprint != fingerprint) continue;
    if (auto held = origin->weak_from_this().lock()) return held;
  }
  return nullptr;
}

std::string SavedExecutable::serialize() const {
  std::string bytes(kMagic);
  appendLittleEndian(bytes, kVersion, kVersionBytes);
  bytes.resize(kFieldsStart);
  for (const std::string_view field : {source, optionsMessage, fingerprint, native}) {
    appendLittleEndian(bytes, field.size(), kSizeBytes);
    bytes += field;
  }
  bytes.replace(kDigestStart, kDigestLetters,
                digestOf({std::string_view(bytes).substr(kFieldsStart)}));
  return bytes;
}

Result<SavedExecutable> SavedExecutable::parse(std::string_view bytes) {
  if (!bytes.starts_with(kMagic) || bytes.size() < kFieldsStart)
    return Status(StatusCode::InvalidArgument, "these bytes are not a Meshwright executable");
  if (const uint64_t version = loadLittleEndian(bytes, kMagic.size(), kVersionBytes);
      version != kVersion) {
    return Status(StatusCode::InvalidArgument, "the executable is in version " +
                                                   std::to_string(version) +
                                                   " of the format; upgrade Meshwright to load it");
  }
  const Status damaged(StatusCode::InvalidArgument, "the executable is damaged");
  std::string_view rest = bytes.substr(kFieldsStart);
  if (bytes.substr(kDigestStart, kDigestLetters) != digestOf({rest})) return damaged;
  SavedExecutable saved;
  for (auto* field : {&saved.source, &saved.optionsMessage, &saved.fingerprint, &saved.native}) {
    if (rest.size() < kSizeBytes) return damaged;
    const uint64_t size = loadLittleEndian(rest, 0, kSizeBytes);
    if (!holdsRange(rest, kSizeBytes, size)) return damaged;
    *field = rest.substr(kSizeBytes, size);
    rest.remove_prefix(kSizeBytes + size);
  }
  return saved;
}

}  // namespace meshwright::pjrt
