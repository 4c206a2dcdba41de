#include "style.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

namespace rlinsight::log_view {
namespace {

constexpr Color kAlarmColor{0xD9, 0x3A, 0x32};
constexpr Color kCautionColor{0xC7, 0x7C, 0x02};
constexpr Color kNeutralColor{0x7D, 0x87, 0x95};
constexpr Color kProfiledColor{0x2F, 0x81, 0xE0};

// Each run chose slots for its own stages, so two runs may have given one slot to different stages.
std::map<std::string, std::uint32_t> slots_across_runs(const Result& result) {
  std::vector<const Timer*> timers;
  for (const RunAnalysis& own : result.runs) {
    for (const Timer& timer : own.run.timers) {
      if (timer.use == Use::Stage) timers.push_back(&timer);
    }
  }
  // Stages that the timeline knows keep their slots.
  std::ranges::stable_partition(timers, [](const Timer* timer) { return timer->stage != timer->name; });
  std::map<std::string, std::uint32_t> slots;
  std::set<std::uint32_t> taken;
  for (const Timer* timer : timers) {
    if (slots.contains(timer->stage)) continue;
    std::uint32_t slot = timer->color;
    while (!taken.insert(slot).second) ++slot;
    slots[timer->stage] = slot;
  }
  return slots;
}

// For what is no stage.
Color quiet_color(Use use) {
  if (use == Use::Validation) return {0xB4, 0xAC, 0xD6};
  if (use == Use::Checkpoint) return {0x94, 0x80, 0x6B};
  return use == Use::Outside ? Color{0x66, 0x7C, 0x86} : Color{0xC4, 0xC9, 0xD0};
}

Flag flag_of(const Mark& mark) {
  struct Look {
    std::string_view kind;
    Color color;
  };
  constexpr std::array<Look, 6> kLooks{{{"warm_up", kNeutralColor},
                                        {"slowdown", kAlarmColor},
                                        {"slow_spell", kCautionColor},
                                        {"slow_step", kAlarmColor},
                                        {"restart", kNeutralColor},
                                        {"crash", kAlarmColor}}};
  const auto& [kind, color] = kLooks.at(static_cast<std::size_t>(mark.kind));
  return {kind, mark.first, mark.last, mark.label, color};
}

void add_profiled_flags(const Run& run, const StepLink& link, std::vector<Flag>& flags) {
  if (run.name != link.profiled_run) return;
  for (const std::int64_t number : link.profiled_steps) {
    const auto found = std::ranges::lower_bound(run.steps, number);
    if (found == run.steps.end() || *found != number) continue;
    const auto index = static_cast<std::size_t>(found - run.steps.begin());
    if (!flags.empty() && flags.back().kind == "profiled" && flags.back().last + 1 == index) {
      flags.back().last = index;
    } else {
      flags.push_back({"profiled", index, index, "profiled", kProfiledColor});
    }
  }
}

}  // namespace

std::vector<std::vector<Color>> timer_colors(const Result& result) {
  const auto slots = slots_across_runs(result);
  std::vector<std::vector<Color>> all;
  for (const RunAnalysis& own : result.runs) {
    std::vector<Color>& colors = all.emplace_back();
    for (const Timer& timer : own.run.timers) {
      if (!is_in_bar(timer.use)) break;
      const Color base =
          timer.use == Use::Stage ? stage_color(slots.at(timer.stage)) : quiet_color(timer.use);
      // Further timers of one stage are shades of its colour.
      Color color = base;
      for (int shade = 1; shade < 6 && std::ranges::count(colors, color) > 0; ++shade)
        color = mixed(base, shade % 2 == 1 ? kWhite : kInk, 0.25 + 0.08 * shade);
      colors.push_back(color);
    }
  }
  return all;
}

std::string timer_label(const Timer& timer) {
  if (timer.is_wait) return timer.name + " (wait)";
  const bool needs_use = is_validation_or_checkpoint(timer.use);
  const std::string use(use_name(timer.use));
  return needs_use && timer.name.find(use) == std::string::npos ? timer.name + " (" + use + ")" : timer.name;
}

std::string_view end_label(End how) {
  constexpr std::array kLabels{
      "",       "",         "finished", "out of device memory", "out of host memory", "collective timed out",
      "killed", "exception"};
  return kLabels.at(static_cast<std::size_t>(how));
}

std::vector<Flag> flags_of(const RunAnalysis& own, const StepLink& link) {
  using enum Mark::Kind;
  std::vector<Flag> flags;
  std::vector<bool> is_added(own.marks.size());
  const auto add = [&](std::size_t mark) {
    if (!is_added[mark]) flags.push_back(flag_of(own.marks[mark]));
    is_added[mark] = true;
  };
  for (const LogFinding& finding : own.findings) {
    if (finding.mark) add(*finding.mark);
  }
  add_profiled_flags(own.run, link, flags);
  for (const Mark::Kind kind : {Crash, Slowdown, Restart, SlowSpell, WarmUp, SlowStep}) {
    for (std::size_t mark = 0; mark < own.marks.size(); ++mark) {
      if (own.marks[mark].kind == kind) add(mark);
    }
  }
  return flags;
}

std::vector<RunFinding> findings_of_runs(const Result& result) {
  std::vector<RunFinding> findings;
  for (std::size_t index = 0; index < result.runs.size(); ++index) {
    for (const LogFinding& finding : result.runs[index].findings) findings.push_back({finding, index});
  }
  return stories_of(std::move(findings));
}

}  // namespace rlinsight::log_view
