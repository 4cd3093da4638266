#include "driver/program_cache.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/BLAKE3.h>

#include "driver/build_identity.h"
#include "driver/cache_folder.h"
#include "driver/field_codec.h"
#include "driver/native_section.h"

namespace meshwright {
namespace {

constexpr int64_t kDefaultCacheBytes = int64_t{1} << 30;

}  // namespace

std::string digestOf(std::initializer_list<std::string_view> pieces) {
  llvm::BLAKE3 hash;
  for (const llvm::StringRef piece : pieces) hash.update(piece);
  return llvm::toHex(hash.final<kDigestLetters / 2>(), /*LowerCase=*/true);
}

// The options are unpacked so that a new one stops the build here.
std::string cacheKeyOf(std::string_view source, const CompileOptions& options) {
  const auto& [threads, devicesSharingThreads, dumpDirectory, fuel, memoryBudget,
               devicesSharingBudget, foldConstants, mostVectorBytes, mostShapeFreeKernels,
               verifyEachPass, fileName, argumentShapes, layouts, objectCode, cacheDirectory,
               cacheBytes, frontend, detectFaults] = options;
  const auto& [mesh, arguments, results, mayShardArguments, mayShardResults, devices] = layouts;
  FieldWriter write;
  write(std::string_view(buildIdentity()), describeProcessor(), threads, devicesSharingThreads,
        fuel, memoryBudget, devicesSharingBudget, foldConstants, mostVectorBytes,
        mostShapeFreeKernels, fileName, argumentShapes, mesh, mayShardArguments, mayShardResults,
        devices, detectFaults);
  for (const auto* requests : {&arguments, &results}) {
    write(requests->size());
    for (const auto& [position, layout] : *requests) write(position, layout);
  }
  return digestOf({std::move(write).take(), source});
}

Result<std::shared_ptr<const Program>> compileThroughCache(std::string_view source,
                                                           const CompileOptions& options) {
  return compileThroughCache(source, options,
                             [&](const CompileOptions& chosen) { return compile(source, chosen); });
}

Result<std::shared_ptr<const Program>> compileThroughCache(std::string_view description,
                                                           const CompileOptions& options,
                                                           Compiler compiler) {
  if (options.cacheDirectory.empty() || !options.dumpDirectory.empty()) return compiler(options);
  const CacheFolder folder(options.cacheDirectory, options.cacheBytes.value_or(kDefaultCacheBytes));
  const std::string key = cacheKeyOf(description, options);
  if (const std::optional<SharedBytes> entry = folder.find(key)) {
    Result<NativeImage> image = decodeNativeSection(entry->view, /*threads=*/std::nullopt);
    auto program = image.ok() ? std::move(*image).link(options.objectCode) : image.status();
    if (program.ok()) return program;
  }

  ObjectCode ownCode;
  CompileOptions keepingCode = options;
  if (!options.objectCode) keepingCode.objectCode = &ownCode;
  Result<std::shared_ptr<const Program>> program = compiler(keepingCode);
  if (!program.ok()) return program;
  const std::string section = encodeNativeSection(**program, *keepingCode.objectCode);
  if (!section.empty()) folder.store(key, section);
  return program;
}

}  // namespace meshwright
