// summary.md and the terminal's summary: the same sections in the same order, with the same first screen.
#include <fmt/format.h>

#include <algorithm>

#include "rlinsight/base/text.h"
#include "rlinsight/report/summary.h"
#include "section_text.h"

namespace rlinsight {
namespace {

using Place = Section::Place;

// Of a screen of 40, the rest is for the lines that end the summary, and the prompt.
constexpr std::size_t kScreenLines = 34;
constexpr std::size_t kTitleLines = 2;

Section diagnostics_section(const Diagnostics& diagnostics, bool losses) {
  Section section{.title = losses ? "Input was lost, so this report is incomplete" : "Warnings and notes"};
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

std::string finding_bullet(const Finding& finding) {
  return fmt::format("{}{}: {}{}", finding.kind->name, figures_of_finding(finding), finding.message,
                     finding.advice.empty() ? "" : " Try: " + finding.advice);
}

std::string headline_text(const Headline& headline) {
  return fmt::format("{} of {}{}: {}.", headline.view, headline.title,
                     headline.synthetic ? " (synthetic)" : "", headline.figures);
}

bool is_empty(const Section& one) { return one.text.empty() && one.bullets.empty() && one.rows.empty(); }

// The leading view's come first. A log beside profiles keeps only the sentence of its change on the first
// screen, since its advice on what to profile has been followed.
std::vector<Section> placed_sections(std::span<const ViewResult> views) {
  const ViewResult* const leading = leading_view(views);
  std::vector<Section> sections = leading != nullptr ? leading->sections : std::vector<Section>();
  for (const ViewResult& view : views) {
    if (&view == leading) continue;
    for (Section section : view.sections) {
      if (view.lead && section.place == Place::Change)
        sections.push_back({.title = fmt::format("{} against the baseline", view.headline.view),
                            .text = view.lead->change,
                            .place = Place::Change});
      if (view.lead && section.place < Place::Detail) section.place = Place::Appendix;
      sections.push_back(std::move(section));
    }
  }
  std::erase_if(sections, is_empty);
  return sections;
}

std::vector<Section> sections_at(Place place, std::vector<Section> sections) {
  std::erase_if(sections, [&](const Section& one) { return one.place != place; });
  return sections;
}

// The finding that the plan's first item cures.
std::optional<Finding> planned_finding(const Report& report, std::span<const ViewResult> views) {
  const ViewResult* const leading = leading_view(views);
  if (leading == nullptr || leading->lead->plan.empty() || !leading->lead->finding) return std::nullopt;
  return stories_of(findings_in(leading->finding_kinds, report.findings)).at(*leading->lead->finding);
}

std::size_t lines_of(const Section& section, std::size_t bullets = kTerminalBullets) {
  if (is_empty(section)) return 0;
  return static_cast<std::size_t>(std::ranges::count(terminal_section(section, bullets), '\n'));
}

// The sections in their order, and how much of them a screen holds.
class Screen {
 public:
  struct Shown {
    Section section;
    std::size_t bullets = kTerminalBullets;
  };

  Screen(const Report& report, std::span<const ViewResult> views) : lines_(views.size()) {
    const std::vector<Section> sections = placed_sections(views);
    show(diagnostics_section(report.diagnostics, true));
    show(gates_section(report.gates));
    for (const Place place : {Place::Change, Place::Lead}) {
      for (Section& section : sections_at(place, sections)) show(std::move(section));
    }
    std::vector<Section> next = sections_at(Place::Next, sections);
    std::size_t kept_free = 0;
    for (const Section& section : next) kept_free += lines_of(section);
    add_findings(report, views, kept_free);
    for (Section& section : next) show(std::move(section));
    for (Section& section : sections_at(Place::Detail, sections)) show_if_it_fits(std::move(section));
    for (const Section& section : folded) left_out.push_back(section.title);
    std::ranges::move(sections_at(Place::Appendix, sections), std::back_inserter(folded));
    // The terminal has had these as log lines.
    if (Section notes = diagnostics_section(report.diagnostics, false); !is_empty(notes))
      folded.push_back(std::move(notes));
  }

  std::vector<Shown> shown;
  std::vector<Section> folded;
  std::vector<std::string> left_out;  // the titles of those that would be shown on a taller screen

 private:
  [[nodiscard]] bool has_room(std::size_t lines) const { return lines_ + lines <= kScreenLines; }

  void show(Section section, std::size_t bullets = kTerminalBullets) {
    if (is_empty(section)) return;
    lines_ += lines_of(section, bullets);
    shown.push_back({std::move(section), bullets});
  }

  void show_if_it_fits(Section section) {
    std::size_t bullets = kTerminalBullets;
    while (bullets > 2 && !has_room(lines_of(section, bullets))) --bullets;
    if (has_room(lines_of(section, bullets))) {
      show(std::move(section), bullets);
    } else {
      folded.push_back(std::move(section));
    }
  }

  // The first, and that of the plan's first item, are shown in any case.
  void add_findings(const Report& report, std::span<const ViewResult> views, std::size_t kept_free) {
    const bool is_calm = report.findings.empty() && std::ranges::none_of(views, &ViewResult::has_hints);
    Section first{.title = "Findings", .text = is_calm ? "Nothing stands out." : ""};
    Section more;
    std::optional<Finding> planned = planned_finding(report, views);
    const auto lines_for = [](const Finding& one) {
      return lines_of({.bullets = {finding_bullet(one)}}) - kTitleLines;
    };
    for (const Finding& finding : stories_of(report.findings)) {
      const bool is_planned = planned && finding.message == planned->message;
      if (is_planned) planned.reset();
      const std::size_t room =
          lines_of(first) + lines_for(finding) + kept_free + (planned ? lines_for(*planned) : 0);
      const bool fits = more.bullets.empty() && first.bullets.size() + 1 < kTerminalBullets && has_room(room);
      (fits || first.bullets.empty() || is_planned ? first : more).bullets.push_back(finding_bullet(finding));
    }
    show(std::move(first));
    more.title = counted(more.bullets.size(), "more finding");
    if (!is_empty(more)) folded.push_back(std::move(more));
  }

  std::size_t lines_;
};

}  // namespace

const ViewResult* leading_view(std::span<const ViewResult> views) {
  const ViewResult* leading = nullptr;
  for (const ViewResult& view : views) leading = view.lead ? &view : leading;
  return leading;
}

std::string summary_markdown(const Report& report, std::span<const ViewResult> views) {
  std::string out = "# rlinsight report\n";
  for (const ViewResult& view : views)
    out += fmt::format("\n{}\n", markdown_text(headline_text(view.headline)));
  Screen screen(report, views);
  for (Screen::Shown& one : screen.shown) out += markdown_section(std::move(one.section), false);
  for (Section& section : screen.folded) out += markdown_section(std::move(section), true);
  return out;
}

std::string summary_for_terminal(const Report& report, std::span<const ViewResult> views) {
  std::string out;
  for (const ViewResult& view : views) out += printable(headline_text(view.headline)) + '\n';
  Screen screen(report, views);
  for (Screen::Shown& one : screen.shown) out += terminal_section(std::move(one.section), one.bullets);
  if (screen.left_out.empty()) return out;
  const std::string titles = shortened(printable(joined(screen.left_out, "; ")), 190);
  return out + '\n' + wrapped("", "Also in summary.md: " + titles);
}

}  // namespace rlinsight
