#pragma once

#include "driver/compile.h"
#include "support/function_ref.h"

namespace meshwright {

/// Like `compile`, but looks in `options.cacheDirectory` first, and leaves the program there.
Result<std::shared_ptr<const Program>> compileThroughCache(std::string_view source,
                                                           const CompileOptions& options);

using Compiler = FunctionRef<Result<std::shared_ptr<const Program>>(const CompileOptions&)>;

/// The same for a program that `compiler` makes, and that `description` identifies.
Result<std::shared_ptr<const Program>> compileThroughCache(std::string_view description,
                                                           const CompileOptions& options,
                                                           Compiler compiler);

}  // namespace meshwright
