// summary.md and the terminal's summary: the same sections, rendered twice.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "rlinsight/base/text.h"
#include "rlinsight/report/page.h"
#include "rlinsight/report/summary.h"

namespace rlinsight {
namespace {

// GitHub refuses a job summary above 1 MiB, and a terminal shows one screen.
struct TextLimits {
  std::size_t rows;
  std::size_t bullets;
  std::size_t cell_characters;
};
constexpr TextLimits kMarkdownLimits{60, 40, 120};
constexpr TextLimits kTerminalLimits{12, 6, 48};

Section diagnostics_section(const Diagnostics& diagnostics, bool losses) {
  // The terminal has had the warnings as log lines.
  Section section{.title = losses ? "Input was lost, so this report is incomplete" : "Warnings and notes",
                  .in_terminal = losses};
  for (const Diagnostic& one : diagnostics) {
    if ((one.severity == Severity::Loss) != losses) continue;
    section.bullets.push_back(one.file.empty() ? one.message : one.file + ": " + one.message);
  }
  return section;
}

Section gates_section(std::vector<GateResult> gates) {
  std::ranges::stable_sort(gates, {}, &GateResult::passed);
  const auto failed = std::ranges::count(gates, false, &GateResult::passed);
  Section section{.title = failed > 0 ? fmt::format("Gates: {} of {} failed", failed, gates.size())
                                      : "Gates: all passed"};
  for (const GateResult& gate : gates)
    section.bullets.push_back((gate.passed ? "Passed: " : "FAILED: ") + gate.message);
  return section;
}

std::string figures_of_finding(const Finding& finding) {
  if (!finding.cost) return "";
  if (!finding.saving) return ", " + human_duration(*finding.cost);
  return fmt::format(", costs {}, a fix saves {}", human_duration(*finding.cost),
                     saving_text(*finding.saving));
}

Section findings_section(const Report& report, std::span<const ViewResult> views) {
  const bool is_calm = report.findings.empty() && std::ranges::none_of(views, &ViewResult::has_hints);
  Section section{.title = "Findings", .text = is_calm ? "Nothing stands out." : ""};
  for (const Finding& finding : stories_of(report.findings)) {
    section.bullets.push_back(fmt::format("{}{}: {}{}", finding.kind->name, figures_of_finding(finding),
                                          finding.message,
                                          finding.advice.empty() ? "" : " Try: " + finding.advice));
  }
  return section;
}

std::vector<Section> report_sections(const Report& report, std::span<const ViewResult> views) {
  std::vector<Section> sections{diagnostics_section(report.diagnostics, true), gates_section(report.gates)};
  for (const ViewResult& view : views)
    std::ranges::copy_if(view.sections, std::back_inserter(sections), &Section::opens);
  sections.push_back(findings_section(report, views));
  for (const ViewResult& view : views)
    std::ranges::remove_copy_if(view.sections, std::back_inserter(sections), &Section::opens);
  sections.push_back(diagnostics_section(report.diagnostics, false));
  std::erase_if(sections, [](const Section& one) {
    return one.text.empty() && one.bullets.empty() && one.rows.empty();
  });
  return sections;
}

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
  return left_out == 0 ? "" : fmt::format("{} more in summary.json.\n", left_out);
}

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

std::string markdown_section(Section section) {
  const std::string left_out = cut_to(section, kMarkdownLimits);
  std::string out = section.folded
                        ? fmt::format("\n<details><summary>{}</summary>\n", html_text(section.title))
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
  return section.folded ? out + "\n</details>\n" : out;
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

// Breaks at spaces, at a fixed width, so that the text is the same in a terminal and in a log.
std::string wrapped_bullet(std::string_view text) {
  constexpr std::size_t kWidth = 110;
  std::string out = "  -";
  std::size_t column = out.size();
  for (const std::string& word : unbreakable_words(text)) {
    if (column > 3 && column + 1 + character_count(word) > kWidth) {
      out += "\n   ";
      column = 3;
    }
    out += fmt::format(" {}", word);
    column += 1 + character_count(word);
  }
  return out + '\n';
}

std::string terminal_section(Section section) {
  const std::string left_out = cut_to(section, kTerminalLimits);
  std::string out = fmt::format("\n{}\n", printable(section.title));
  if (!section.text.empty()) out += fmt::format("  {}\n", printable(section.text));
  for (const std::string& bullet : section.bullets) out += wrapped_bullet(bullet);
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

std::string headline_text(const Headline& headline) {
  return fmt::format("{} of {}{}: {}.", headline.view, headline.title,
                     headline.synthetic ? " (synthetic)" : "", headline.figures);
}

}  // namespace

std::string summary_markdown(const Report& report, std::span<const ViewResult> views) {
  std::string out = "# rlinsight report\n";
  for (const ViewResult& view : views)
    out += fmt::format("\n{}\n", markdown_text(headline_text(view.headline)));
  for (Section& section : report_sections(report, views)) out += markdown_section(std::move(section));
  return out;
}

std::string summary_for_terminal(const Report& report, std::span<const ViewResult> views) {
  std::string out;
  for (const ViewResult& view : views) out += printable(headline_text(view.headline)) + '\n';
  for (Section& section : report_sections(report, views)) {
    if (section.in_terminal) out += terminal_section(std::move(section));
  }
  return out;
}

}  // namespace rlinsight
