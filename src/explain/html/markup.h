// HTML and SVG, built so that no text can become markup.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace meshwright::explanation {

class Html {
 public:
  Html() = default;
  /// Text, which is escaped.
  Html(const std::string& text);
  Html(const char* text) : Html(std::string(text)) {}

  /// For what this folder wrote itself.
  static Html verbatim(std::string_view markup);

  Html& operator+=(const Html& more) {
    markup_ += more.markup_;
    return *this;
  }
  friend Html operator+(Html first, const Html& second) { return first += second; }

  bool empty() const { return markup_.empty(); }
  const std::string& markup() const { return markup_; }

 private:
  std::string markup_;
};

using Attributes = std::vector<std::pair<const char*, Html>>;

Html element(const char* tag, const Attributes& attributes, const Html& content = {});
/// With the class `mw-` and `style`.
Html styled(const char* tag, const std::string& style, const Html& content = {});

/// With a heading and a sentence on how to read it. Empty if `content` is.
Html section(const std::string& title, const std::string& note, const Html& content);
/// Closed until the reader opens it. Empty if `content` is.
Html folded(const std::string& summary, const Html& content);
/// A horizontal bar, `share` of the full length.
Html bar(double share, const std::string& style);

// Drawings.

struct Box {
  double x = 0, y = 0, width = 0, height = 0;
};

std::string number(double value);
/// It shrinks to fit the page.
Html drawing(double width, double height, const std::string& description, const Html& content);
Html rectangle(const Box& box, const std::string& style, const std::string& tooltip = "");
/// `style` is `start`, `middle` or `end`, and `y` is the middle of the line.
Html label(double x, double y, const std::string& style, const std::string& text);
/// The same in the middle of `box`, or nothing if it does not fit.
Html labelInside(const Box& box, const std::string& text);

class HtmlTable {
 public:
  /// A heading that starts with `>` has its column aligned to the right, and one with `~` may wrap.
  explicit HtmlTable(std::vector<std::string> headings) : headings_(std::move(headings)) {}

  void add(std::vector<Html> cells, double weight) { rows_.push_back({std::move(cells), weight}); }

  /// Heaviest first. Rows beyond `openRows` are folded, and those of a huge table only counted.
  /// Columns with nothing in them are left out.
  Html toHtml(size_t openRows) const;

 private:
  struct Row {
    std::vector<Html> cells;
    double weight;
  };

  Html tableOf(const std::vector<const Row*>& rows) const;

  std::vector<std::string> headings_;
  std::vector<Row> rows_;
};

}  // namespace meshwright::explanation
