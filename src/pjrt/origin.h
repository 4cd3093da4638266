// What an executable was made from, and the bytes that it is saved as.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "codegen/object_code.h"
#include "driver/compile.h"

namespace meshwright::pjrt {

/// Few callers ask for an executable's text, cost or bytes, so those are worked out from this.
class Origin : public std::enable_shared_from_this<Origin> {
 public:
  Origin(std::string_view source, std::string_view optionsMessage, CompileOptions options);
  ~Origin();
  Origin(const Origin&) = delete;

  /// Null unless an executable with this fingerprint is alive.
  static std::shared_ptr<const Origin> find(std::string_view fingerprint);

  const std::string source, optionsMessage;
  const CompileOptions options;
  /// Equal only where the machine code would be.
  const std::string fingerprint;
  /// A program that keeps its code shares no kernels with others, so most do not.
  std::optional<ObjectCode> code;
};

/// Every later release must read this: it compiles the source again if it cannot use the code.
struct SavedExecutable {
  /// The result points into `bytes`.
  static Result<SavedExecutable> parse(std::string_view bytes);
  std::string serialize() const;

  std::string_view source, optionsMessage, fingerprint;
  /// As in `driver/native_section.h`. May be empty.
  std::string_view native;
};

}  // namespace meshwright::pjrt
