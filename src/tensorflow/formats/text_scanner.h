// The tokens of the protocol buffer text format.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace meshwright::tf {

/// Skips spaces and comments before each token. Mistakes are thrown as `protobuf::Malformed`.
class TextScanner {
 public:
  explicit TextScanner(std::string_view text) : text_(text) {}

  /// The first character of the next token, or 0 at the end and nowhere else.
  char peek();
  bool accept(char symbol);
  void expect(char symbol);
  /// A name or a number, with any sign. Empty if something else comes next.
  std::string_view word();
  /// One or more quoted strings, joined and with their escapes resolved.
  std::string string();
  /// Goes past the bracket that closes one just taken.
  void skipBracketed();

  /// Blames the token last seen.
  [[noreturn]] void fail(const std::string& cause) const;
  [[noreturn]] void failExpecting(const std::string& expected) const;

 private:
  void appendEscaped(std::string& value);
  /// Takes at least `fewest` digits and at most `most`.
  uint32_t digits(int base, size_t fewest, size_t most);

  std::string_view text_;
  size_t next_ = 0, tokenStart_ = 0;
};

}  // namespace meshwright::tf
