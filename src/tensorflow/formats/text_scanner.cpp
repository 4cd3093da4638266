#include "tensorflow/formats/text_scanner.h"

#include <algorithm>
#include <charconv>

#include "support/binary.h"
#include "support/protobuf.h"

namespace meshwright::tf {
namespace {

bool isSpace(char letter) { return letter == ' ' || (letter >= '\t' && letter <= '\r'); }
bool isQuote(char letter) { return letter == '"' || letter == '\''; }
bool endsLine(char letter) { return letter == '\n' || letter == '\r'; }

bool continuesWord(char letter) {
  const char lower = static_cast<char>(letter | 0x20);
  return (lower >= 'a' && lower <= 'z') || (letter >= '0' && letter <= '9') || letter == '_' ||
         letter == '.' || letter == '-' || letter == '+';
}

void appendUtf8(std::string& text, uint32_t point) {
  constexpr uint8_t kLeads[] = {0x00, 0xC0, 0xE0, 0xF0};
  const int more = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
  text += static_cast<char>(kLeads[more] | point >> 6 * more);
  for (int i = more; i-- > 0;) text += static_cast<char>(0x80 | (point >> 6 * i & 0x3F));
}

}  // namespace

char TextScanner::peek() {
  for (bool inComment = false; next_ < text_.size(); ++next_) {
    const char letter = text_[next_];
    inComment = letter == '#' || (inComment && !endsLine(letter));
    if (!inComment && !isSpace(letter)) break;
  }
  tokenStart_ = next_;
  if (next_ == text_.size()) return '\0';
  return text_[next_] == '\0' ? '?' : text_[next_];
}

bool TextScanner::accept(char symbol) {
  if (peek() != symbol) return false;
  ++next_;
  return true;
}

void TextScanner::expect(char symbol) {
  if (!accept(symbol)) failExpecting(quote({&symbol, 1}));
}

std::string_view TextScanner::word() {
  peek();
  while (next_ < text_.size() && continuesWord(text_[next_])) ++next_;
  return text_.substr(tokenStart_, next_ - tokenStart_);
}

std::string TextScanner::string() {
  if (!isQuote(peek())) failExpecting("a string in quotes");
  std::string value;
  while (isQuote(peek())) {
    const char closer = text_[next_++];
    while (true) {
      if (next_ == text_.size() || endsLine(text_[next_])) fail("this string is never closed");
      const char letter = text_[next_++];
      if (letter == closer) break;
      if (letter != '\\') {
        value += letter;
      } else if (next_ < text_.size()) {
        appendEscaped(value);
      }
    }
  }
  return value;
}

void TextScanner::appendEscaped(std::string& value) {
  constexpr std::string_view kLetters = "abfnrtv\\'\"?", kMeanings = "\a\b\f\n\r\t\v\\'\"?";
  const char letter = text_[next_];
  if (letter >= '0' && letter <= '7') {
    value += static_cast<char>(digits(8, 1, 3));
    return;
  }
  ++next_;
  if (const size_t found = kLetters.find(letter); found != std::string_view::npos) {
    value += kMeanings[found];
  } else if (letter == 'x' || letter == 'X') {
    value += static_cast<char>(digits(16, 1, 2));
  } else if (letter == 'u' || letter == 'U') {
    const size_t count = letter == 'u' ? 4 : 8;
    appendUtf8(value, digits(16, count, count));
  } else {
    fail("this string has the unknown escape " + quote(text_.substr(next_ - 2, 2)));
  }
}

uint32_t TextScanner::digits(int base, size_t fewest, size_t most) {
  const std::string_view room = text_.substr(next_, most);
  uint32_t value = 0;
  const size_t count = std::from_chars(room.begin(), room.end(), value, base).ptr - room.begin();
  if (count < fewest) fail("an escape in this string has too few digits");
  next_ += count;
  return value;
}

void TextScanner::skipBracketed() {
  for (size_t depth = 1; depth > 0;) {
    const char letter = peek();
    if (letter == '\0') failExpecting("a closing bracket");
    if (isQuote(letter)) {
      string();
      continue;
    }
    if (letter == '{' || letter == '<' || letter == '[') ++depth;
    if (letter == '}' || letter == '>' || letter == ']') --depth;
    ++next_;
  }
}

void TextScanner::fail(const std::string& cause) const {
  const std::string_view before = text_.substr(0, tokenStart_);
  const char lineEnd = text_.find('\n') == std::string_view::npos ? '\r' : '\n';
  const size_t column = before.size() - (before.rfind(lineEnd) + 1) + 1;
  throw protobuf::Malformed("line " + std::to_string(std::ranges::count(before, lineEnd) + 1) +
                            ", column " + std::to_string(column) + ": " + cause);
}

void TextScanner::failExpecting(const std::string& expected) const {
  const std::string_view rest = text_.substr(tokenStart_);
  if (rest.empty()) fail("expected " + expected + ", but the file ends; is it truncated?");
  const size_t length = std::ranges::find_if_not(rest, continuesWord) - rest.begin();
  if (const auto byte = static_cast<uint8_t>(rest.front()); byte < ' ' || byte > '~') {
    fail("expected " + expected + ", not the byte " + std::to_string(byte) +
         ", which is not printable ASCII");
  }
  fail("expected " + expected + ", not " + quote(rest.substr(0, std::max<size_t>(length, 1))));
}

}  // namespace meshwright::tf
