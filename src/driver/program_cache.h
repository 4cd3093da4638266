#pragma once

#include "driver/compile.h"
#include "support/function_ref.h"

namespace meshwright {

inline constexpr size_t kDigestLetters = 40;

/// A hash of the pieces, joined, in hexadecimal. It is the same in every release.
std::string digestOf(std::initializer_list<std::string_view> pieces);

/// A digest of all that decides the machine code: the source, options, build and processor.
std::string cacheKeyOf(std::string_view source, const CompileOptions& options);

/// Like `compile`, but looks in `options.cacheDirectory` first, and leaves the program there.
Result<std::shared_ptr<const Program>> compileThroughCache(std::string_view source,
                                                           const CompileOptions& options);

using Compiler = FunctionRef<Result<std::shared_ptr<const Program>>(const CompileOptions&)>;

/// The same for a program that `compiler` makes, and that `description` identifies.
Result<std::shared_ptr<const Program>> compileThroughCache(std::string_view description,
                                                           const CompileOptions& options,
                                                           Compiler compiler);

}  // namespace meshwright
