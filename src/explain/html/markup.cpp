#include "explain/html/markup.h"

#include <algorithm>
#include <map>

#include <llvm/Support/FormatVariadic.h>

#include "explain/phrases.h"

namespace meshwright::explanation {
namespace {

constexpr size_t kMostRows = 250;
/// Of a digit in a drawing.
constexpr double kCharacterWidth = 6.4;

}  // namespace

Html::Html(const std::string& text) {
  for (const char byte : validText(text)) {
    if (std::string_view("<>&\"'").find(byte) != std::string_view::npos) {
      markup_ += "&#" + std::to_string(byte) + ";";
    } else {
      const bool isControl = (byte >= 0 && byte < ' ' && byte != '\n') || byte == 0x7F;
      markup_ += isControl ? '?' : byte;
    }
  }
}

Html Html::verbatim(std::string_view markup) {
  Html html;
  html.markup_ = markup;
  return html;
}

Html element(const char* tag, const Attributes& attributes, const Html& content) {
  std::string markup = std::string("<") + tag;
  for (const auto& [name, value] : attributes)
    markup.append(" ").append(name).append("=\"").append(value.markup()).append("\"");
  return Html::verbatim(markup + ">" + content.markup() + "</" + tag + ">");
}

Html styled(const char* tag, const std::string& style, const Html& content) {
  return element(tag, {{"class", "mw-" + style}}, content);
}

Html section(const std::string& title, const std::string& note, const Html& content) {
  if (content.empty()) return {};
  return element("section", {}, element("h2", {}, title) + styled("p", "note", note) + content) +
         "\n";
}

Html folded(const std::string& summary, const Html& content) {
  if (content.empty()) return {};
  return element("details", {}, element("summary", {}, summary) + content);
}

Html bar(double share, const std::string& style) {
  const Attributes length = {{"class", "mw-" + style},
                             {"style", "width:" + number(100 * share) + "%"}};
  return styled("span", "bar", element("span", length));
}

std::string number(double value) { return llvm::formatv("{0:f1}", value); }

Html drawing(double width, double height, const std::string& description, const Html& content) {
  return element("svg",
                 {{"viewBox", "0 0 " + number(width) + " " + number(height)},
                  {"width", number(width)},
                  {"role", "img"},
                  {"aria-label", description}},
                 content);
}

Html rectangle(const Box& box, const std::string& style, const std::string& tooltip) {
  return element("rect",
                 {{"class", "mw-" + style},
                  {"x", number(box.x)},
                  {"y", number(box.y)},
                  {"width", number(box.width)},
                  {"height", number(box.height)}},
                 tooltip.empty() ? Html() : element("title", {}, tooltip));
}

Html label(double x, double y, const std::string& style, const std::string& text) {
  return element("text", {{"class", "mw-" + style}, {"x", number(x)}, {"y", number(y)}}, text);
}

Html labelInside(const Box& box, const std::string& text) {
  if (kCharacterWidth * static_cast<double>(text.size()) > box.width) return {};
  return label(box.x + box.width / 2, box.y + box.height / 2, "middle", text);
}

Html HtmlTable::tableOf(const std::vector<const Row*>& rows) const {
  if (rows.empty()) return {};
  Html head;
  std::vector<Html> lines(rows.size());
  for (size_t column = 0; column < headings_.size(); ++column) {
    if (std::ranges::all_of(rows, [&](const Row* row) { return row->cells[column].empty(); }))
      continue;
    const std::string& heading = headings_[column];
    Attributes style;
    if (heading.starts_with('>')) style = {{"class", "mw-number"}};
    if (heading.starts_with('~')) style = {{"class", "mw-prose"}};
    head += element("th", style, heading.substr(style.size()));
    for (size_t i = 0; i < rows.size(); ++i)
      lines[i] += element("td", style, rows[i]->cells[column]);
  }
  Html body;
  for (const Html& line : lines) body += element("tr", {}, line) + "\n";
  return styled(
      "div", "scroll",
      element("table", {},
              element("thead", {}, element("tr", {}, head)) + element("tbody", {}, body)));
}

Html HtmlTable::toHtml(size_t openRows) const {
  std::multimap<double, const Row*, std::greater<>> byWeight;
  for (const Row& row : rows_) byWeight.emplace(row.weight, &row);
  std::vector<const Row*> open, closed;
  for (const auto& [weight, row] : byWeight) {
    if (open.size() + closed.size() == kMostRows) break;
    (open.size() < openRows ? open : closed).push_back(row);
  }
  Html rest = tableOf(closed);
  if (rows_.size() > kMostRows) {
    rest += styled("p", "note",
                   std::to_string(rows_.size() - kMostRows) +
                       " more, none larger, are only in the text and the JSON.");
  }
  if (open.empty()) return rest;
  return tableOf(open) + folded(std::to_string(rows_.size() - open.size()) + " more", rest);
}

}  // namespace meshwright::explanation
