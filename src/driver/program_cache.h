#pragma once

#include "driver/compile.h"

namespace meshwright {

/// Like `compile`, but looks in `options.cacheDirectory` first, and leaves the program there.
Result<std::shared_ptr<const Program>> compileThroughCache(std::string_view source,
                                                           const CompileOptions& options);

}  // namespace meshwright
