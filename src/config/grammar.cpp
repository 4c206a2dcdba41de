#include "grammar.h"

#include "rlinsight/base/text.h"

namespace rlinsight::config {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;

std::size_t closing_quote(std::string_view text) {
  for (std::size_t i = 1; i < text.size(); ++i) {
    if (text[i] == text.front()) return i;
    if (text[i] == '\\') ++i;
  }
  return kNowhere;
}

// The first `wanted` character at the outer level. A quote counts only where an item begins, so that the
// apostrophe in bob's is a letter.
std::size_t find_outer(std::string_view text, char wanted) {
  std::size_t depth = 0;
  bool at_item_start = true;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char letter = text[i];
    if (letter == wanted && depth == 0) return i;
    if (letter == '\\') {
      ++i;
    } else if (at_item_start && starts_with_quote(text.substr(i))) {
      const std::size_t length = closing_quote(text.substr(i));
      if (length == kNowhere) return kNowhere;
      i += length;
    } else if (letter == '[' || letter == '{') {
      ++depth;
    } else if ((letter == ']' || letter == '}') && depth > 0) {
      --depth;
    }
    at_item_start = contains(",[", {&letter, 1}) || (at_item_start && contains(" \t\r\n", {&letter, 1}));
  }
  return kNowhere;
}

// Between quotes, backslashes are special only in a run that ends at such a quote.
std::string unescaped_quoted(std::string_view item) {
  std::string out;
  std::size_t backslashes = 0;
  for (const char letter : item.substr(1)) {
    if (letter == item.front()) out.resize(out.size() - (backslashes + 1) / 2);
    backslashes = letter == '\\' ? backslashes + 1 : 0;
    out += letter;
  }
  out.pop_back();
  return out;
}

std::string unescaped_bare(std::string_view item) {
  constexpr std::string_view kEscapable = "\\()[]{}:=, \t";
  std::string out;
  while (!item.empty()) {
    if (item.size() > 1 && item.front() == '\\' && contains(kEscapable, item.substr(1, 1))) {
      item.remove_prefix(1);
    }
    const std::size_t close = item.starts_with("${") ? closing_index(item.substr(1)) : 0;
    if (close == kNowhere) break;
    const std::size_t length = close == 0 ? 1 : close + 2;
    out += item.substr(0, length);
    item.remove_prefix(length);
  }
  return out.append(item);
}

}  // namespace

bool starts_with_quote(std::string_view text) { return text.starts_with('\'') || text.starts_with('"'); }

std::size_t closing_index(std::string_view text) {
  if (starts_with_quote(text)) return closing_quote(text);
  const std::size_t inside = find_outer(text.substr(1), text.front() == '[' ? ']' : '}');
  return inside == kNowhere ? kNowhere : inside + 1;
}

std::vector<std::string_view> split_items(std::string_view text) {
  std::vector<std::string_view> items;
  for (std::size_t comma = find_outer(text, ','); comma != kNowhere; comma = find_outer(text, ',')) {
    items.push_back(without_padding(text.substr(0, comma)));
    text.remove_prefix(comma + 1);
  }
  items.push_back(without_padding(text));
  return items;
}

std::string_view without_padding(std::string_view item) {
  const std::string_view core = trimmed(item);
  if (!core.ends_with('\\')) return core;
  return item.substr(item.find(core), core.size() + 1);
}

std::string unescaped(std::string_view item) {
  const bool quoted = starts_with_quote(item) && closing_quote(item) == item.size() - 1;
  return quoted ? unescaped_quoted(item) : unescaped_bare(item);
}

std::string escaped_in_quotes(std::string_view text) {
  std::string out = "'";
  std::size_t backslashes = 0;
  for (const char letter : text) {
    if (letter == '\'') out.append(backslashes + 1, '\\');
    backslashes = letter == '\\' ? backslashes + 1 : 0;
    out += letter;
  }
  return out.append(backslashes, '\\') + '\'';
}

bool spells_null(std::string_view item) { return lowercase(item) == "null"; }

}  // namespace rlinsight::config
