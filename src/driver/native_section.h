// The part of a saved executable that spares compiling: machine code, schedule and constants.
#pragma once

#include <string>
#include <string_view>

#include "codegen/object_code.h"
#include "runtime/program.h"

namespace meshwright {

/// A program whose code is not linked yet.
struct NativeImage {
  /// `keptCode`, unless it is null, receives the code.
  Result<std::shared_ptr<const Program>> link(ObjectCode* keptCode) &&;

  Program program;
  Schedule schedule;
  ObjectCode code;
};

std::string describeProcessor();

std::string encodeNativeSection(const Program& program, const ObjectCode& code);

/// Fails, saying why, unless this build wrote `section` for this processor and at least any
/// `threads`, which its devices share. Decoding is safe on any bytes, but running the result trusts
/// them, as it does any machine code.
Result<NativeImage> decodeNativeSection(std::string_view section, std::optional<int> threads);

}  // namespace meshwright
