#include "section_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "rlinsight/base/text.h"
#include "rlinsight/report/page.h"
#include "rlinsight/report/summary.h"

namespace rlinsight {
namespace {

struct TextLimits {
  std::size_t rows;
  std::size_t bullets;
  std::size_t cell_characters;
  std::string_view rest;  // the file that has more
};

// Cuts a section to the limits, and returns the sentence that says so.
std::string cut_to(Section& section, TextLimits limits) {
  const std::size_t before = section.rows.size() + section.bullets.size();
  section.rows.resize(std::min(section.rows.size(), limits.rows));
  section.bullets.resize(std::min(section.bullets.size(), limits.bullets));
  for (auto& row : section.rows) {
    for (std::string& cell : row) cell = shortened(printable(cell), limits.cell_characters);
  }
  for (std::string& bullet : section.bullets) bullet = shortened(printable(bullet), 1000);
  const std::size_t left_out = before - section.rows.size() - section.bullets.size();
  return left_out == 0 ? "" : fmt::format("{} more in {}.\n", left_out, limits.rest);
}

bool is_unit(std::string_view word) {
  constexpr std::array<std::string_view, 11> kUnits{"ns",   "µs", "ms",  "s",   "min", "h",
                                                    "days", "B",  "KiB", "MiB", "GiB"};
  return std::ranges::find(kUnits, word.substr(0, word.find_first_of(".,;:)"))) != kUnits.end();
}

// A number and its unit are one word.
std::vector<std::string> unbreakable_words(std::string_view text) {
  std::vector<std::string> words;
  for (const std::string_view word : split(text, ' ')) {
    if (!words.empty() && is_unit(word)) {
      words.back().append(" ").append(word);
    } else {
      words.emplace_back(word);
    }
  }
  return words;
}

}  // namespace

std::string markdown_text(std::string_view plain) {
  const std::string text = printable(plain);
  const auto is_letter = [&](std::size_t at) {
    return at < text.size() && std::isalnum(static_cast<unsigned char>(text[at])) != 0;
  };
  std::string out;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    // An underscore inside a word starts no emphasis, and stage names read better without backslashes.
    const bool inner_underscore = letter == '_' && is_letter(at - 1) && is_letter(at + 1);
    const bool starts_link = text.compare(at, 3, "://") == 0 || letter == '@';
    if (letter == '<' || letter == '>' || letter == '&') {
      out += letter == '&' ? "&amp;" : fmt::format("&{}t;", letter == '<' ? 'l' : 'g');
      continue;
    }
    if (starts_link || (contains("\\`*_[]|#~$", {&letter, 1}) && !inner_underscore)) out += '\\';
    out += letter;
  }
  return out;
}

std::string markdown_section(Section section, bool is_folded) {
  // GitHub refuses a job summary above 1 MiB.
  const std::string left_out = cut_to(section, {60, 40, 120, "summary.json"});
  std::string out = is_folded ? fmt::format("\n<details><summary>{}</summary>\n", html_text(section.title))
                              : fmt::format("\n## {}\n", markdown_text(section.title));
  if (!section.text.empty()) out += fmt::format("\n{}\n", markdown_text(section.text));
  if (!section.bullets.empty()) out += '\n';
  for (const std::string& bullet : section.bullets) out += fmt::format("- {}\n", markdown_text(bullet));
  const auto add_row = [&](const std::vector<std::string>& cells) {
    for (const std::string& cell : cells) out += fmt::format("| {} ", markdown_text(cell));
    out += "|\n";
  };
  if (!section.rows.empty()) {
    out += '\n';
    add_row(section.columns);
    for (std::size_t i = 0; i < section.columns.size(); ++i)
      out += i < section.text_columns ? "|---" : "|--:";
    out += "|\n";
    std::ranges::for_each(section.rows, add_row);
  }
  if (!left_out.empty()) out += '\n' + left_out;
  return is_folded ? out + "\n</details>\n" : out;
}

// Breaks at spaces, at a fixed width, so that the text is the same in a terminal and in a log.
std::string wrapped(std::string_view mark, std::string_view text, std::size_t width) {
  std::string out(mark);
  std::size_t column = out.size();
  for (const std::string& word : unbreakable_words(text)) {
    if (column > mark.size() && column + 1 + character_count(word) > width) {
      out += '\n' + std::string(mark.size(), ' ');
      column = mark.size();
    }
    const std::string_view space = column > mark.size() ? " " : "";
    out.append(space).append(word);
    column += space.size() + character_count(word);
  }
  return out + '\n';
}

std::string terminal_section(Section section, std::size_t bullets) {
  const std::string left_out = cut_to(section, {12, bullets, 48, "summary.md"});
  std::string out = fmt::format("\n{}\n", printable(section.title));
  // What is no sentence is a command, which stays on one line for copying.
  if (!section.text.empty()) {
    const bool is_sentence = section.text.ends_with('.') || section.text.ends_with(':');
    out +=
        is_sentence ? wrapped("  ", printable(section.text)) : fmt::format("  {}\n", printable(section.text));
  }
  for (const std::string& bullet : section.bullets) out += wrapped("  - ", bullet);
  if (!section.rows.empty()) section.rows.insert(section.rows.begin(), section.columns);
  std::vector<std::size_t> widths(section.columns.size());
  for (const auto& row : section.rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], character_count(row[i]));
  }
  for (const auto& row : section.rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - character_count(row[i]), ' ');
      out += "  " + (i < section.text_columns ? row[i] + padding : padding + row[i]);
    }
    out.erase(out.find_last_not_of(' ') + 1) += '\n';
  }
  return left_out.empty() ? out : out + "  " + left_out;
}

}  // namespace rlinsight
