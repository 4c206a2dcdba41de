// docs/memory.md gives these thresholds.
#include "growth.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "rlinsight/base/byte_size.h"
#include "sites.h"

namespace rlinsight::device_memory {
namespace {

constexpr std::int64_t kLeastStepGrowth = kMebibyte;
constexpr std::int64_t kLeastGrowth = 64 * kMebibyte;
constexpr std::size_t kLeastGrowingSteps = 2;
constexpr std::size_t kMostRisesByChance = 4;
// A site is named if it has one of this many parts of a step's growth.
constexpr std::int64_t kPartsOfGrowth = 10;

using Captures = std::vector<MemoryCapture>;
using SiteBytes = std::map<std::string_view, std::int64_t>;

std::vector<StepMemory> step_levels(const MemoryPage& page, const Captures& captures) {
  std::map<std::pair<std::int64_t, std::int64_t>, StepMemory> steps;
  for (const std::uint32_t capture : page.captures) {
    const std::int64_t device = captures[capture].device;
    for (const MemorySpan& span : captures[capture].spans) {
      const std::int64_t step = span.step.value_or(0);
      StepMemory& own = steps.try_emplace({device, step}, StepMemory{step, device, capture}).first->second;
      if (span.peak_allocated > own.peak_allocated) own.capture = capture;
      own.peak_allocated = std::max(own.peak_allocated, span.peak_allocated);
      own.peak_reserved = std::max(own.peak_reserved, span.peak_reserved);
      if (span.time.end < own.end) continue;
      own.end = span.time.end;
      own.last_capture = capture;
      own.last_stage = span.is_cut_short ? std::nullopt : std::optional(span.stage);
      own.held_after = span.held_after;
    }
  }
  std::vector<StepMemory> list;
  list.reserve(steps.size());
  for (const auto& [key, own] : steps) list.push_back(own);
  return list;
}

// Levels can be compared only at the same point of a step.
bool end_alike(const StepMemory& one, const StepMemory& other) {
  return one.device == other.device && one.last_stage && one.last_stage == other.last_stage;
}

// How the holders changed from the end of one step to the end of another.
struct Turnover {
  SiteBytes sites;
  std::int64_t unnamed = 0;
  std::int64_t unlisted = 0;
  std::int64_t total = 0;
  std::int64_t steps = 1;  // that the figures cover

  void add(const SiteLedger& ledger, std::uint32_t site, std::int64_t bytes) {
    total += bytes;
    if (site == SiteLedger::kUnnamed) {
      unnamed += bytes;
    } else if (site == SiteLedger::kUnlisted) {
      unlisted += bytes;
    } else {
      sites[ledger.sites[site]] += bytes;
    }
  }

  void add_until(const SiteLedger& ledger, Nanos time, std::int64_t sign) {
    for (const SiteChange& change : ledger.changes) {
      if (change.time <= time) add(ledger, change.site, sign * change.bytes);
    }
  }
};

Turnover turnover_between(const StepMemory& from, const StepMemory& to, const MemoryPage& page,
                          const Captures& captures) {
  const MemoryCapture& first = captures[from.last_capture];
  const MemoryCapture& last = captures[to.last_capture];
  Turnover turnover;
  // A snapshot names all that is live, however old.
  if (&first == &last || (first.format == "snapshot" && last.format == "snapshot")) {
    turnover.add_until(last.ledger, to.end, 1);
    turnover.add_until(first.ledger, from.end, -1);
    turnover.steps = to.step - from.step;
    return turnover;
  }
  // Other captures name only what they saw being allocated.
  for (const std::uint32_t index : page.captures) {
    const MemoryCapture& capture = captures[index];
    if (capture.device != to.device || capture.format != last.format || capture.time.start > to.end) continue;
    turnover.add_until(capture.ledger, to.end, 1);
    turnover.add_until(capture.ledger, from.end, -1);
    if (capture.time.start < from.end) continue;
    for (const SiteChange& replaced : capture.ledger.replacements) {
      turnover.add(capture.ledger, replaced.site, -replaced.bytes);
      turnover.add(capture.ledger, SiteLedger::kUnlisted, replaced.bytes);
    }
  }
  return turnover;
}

bool is_about_equal(std::int64_t bytes, std::int64_t wanted) {
  return std::abs(bytes - wanted) <= wanted / 20;
}

// By how much each site is known to have grown, if the level grew by `growth`.
SiteBytes known_growth(const Turnover& turnover, std::int64_t growth) {
  SiteBytes known;
  // If the sum is off, memory came or went between the captures, and any site's may be among it.
  if (is_about_equal(turnover.total, growth)) {
    const std::int64_t freed_of_anyone =
        -std::min<std::int64_t>(turnover.unnamed, 0) - std::min<std::int64_t>(turnover.unlisted, 0);
    for (const auto& [site, bytes] : turnover.sites) {
      if (bytes - freed_of_anyone >= growth / kPartsOfGrowth) known[site] = bytes - freed_of_anyone;
    }
  }
  // The only site that keeps just what the level gains explains it, and the others must have been replaced.
  const auto explains = [&](const auto& site) { return is_about_equal(site.second, growth); };
  if (known.empty() && std::ranges::count_if(turnover.sites, explains) == 1)
    known.insert(*std::ranges::find_if(turnover.sites, explains));
  return known;
}

// `steps` has the latest first.
std::int64_t latest_growth_per_step(const std::vector<const StepMemory*>& steps) {
  return (steps[0]->held_after - steps[1]->held_after) / (steps[0]->step - steps[1]->step);
}

// The site that grows most in both of the last two steps. What is allocated once, or anew in each step as an
// optimizer's state can be, is none, however large. `steps` has the latest first.
std::optional<MemorySite> growing_site(const std::vector<const StepMemory*>& steps, const MemoryPage& page,
                                       const Captures& captures) {
  const Turnover earlier = turnover_between(*steps[2], *steps[1], page, captures);
  const Turnover latest = turnover_between(*steps[1], *steps[0], page, captures);
  const std::int64_t growth = latest_growth_per_step(steps) * latest.steps;
  std::optional<MemorySite> best;
  std::int64_t steadiest = 0;
  for (const auto& [site, bytes] : known_growth(latest, growth)) {
    const auto before = earlier.sites.find(site);
    if (before == earlier.sites.end()) continue;
    const std::int64_t steady = std::min(bytes / latest.steps, before->second / earlier.steps);
    if (steady <= steadiest || steady < kLeastStepGrowth) continue;
    steadiest = steady;
    best = MemorySite{std::string(site), bytes / latest.steps};
  }
  return best;
}

// Memory that a warm-up takes stops growing, so only the growth that lasts counts. The latest step is first.
std::vector<const StepMemory*> growing_steps(const std::vector<StepMemory>& steps, std::int64_t device) {
  std::vector<const StepMemory*> growing;
  for (const StepMemory& step : std::views::reverse(steps)) {
    if (growing.empty()) {
      if (step.device == device && step.growth) growing.push_back(&step);
    } else if (end_alike(step, *growing.back())) {
      if (growing.back()->held_after - step.held_after < kLeastStepGrowth) break;
      growing.push_back(&step);
    }
  }
  return growing;
}

// A level that varies with the batch rises twice in a row in one step of six. So a short rise must pass the
// earlier levels, other than the warm-up's.
bool is_within_earlier_levels(const std::vector<StepMemory>& steps,
                              const std::vector<const StepMemory*>& growing) {
  if (growing.size() > kMostRisesByChance + 1) return false;
  const StepMemory& last = *growing.front();
  return std::ranges::any_of(steps, [&](const StepMemory& step) {
    return step.growth && step.step < growing.back()->step && end_alike(step, last) &&
           last.held_after - step.held_after < kLeastGrowth;
  });
}

}  // namespace

void measure_steps(MemoryPage& page, const Captures& captures) {
  page.steps = step_levels(page, captures);
  for (std::size_t index = 1; index < page.steps.size(); ++index) {
    const StepMemory& previous = page.steps[index - 1];
    StepMemory& step = page.steps[index];
    if (!end_alike(previous, step)) continue;
    step.growth = step.held_after - previous.held_after;
    if (page.trends.empty() || page.trends.back().device != step.device) page.trends.push_back({step.device});
    MemoryTrend& trend = page.trends.back();
    trend.steps += previous.growth ? 1 : 2;
    trend.growth += step.held_after - previous.held_after;
    trend.peak_growth += step.peak_allocated - previous.peak_allocated;
  }
}

std::vector<Leak> leaks_of(const MemoryPage& page, const Captures& captures) {
  std::vector<Leak> leaks;
  for (const MemoryTrend& trend : page.trends) {
    const std::vector<const StepMemory*> steps = growing_steps(page.steps, trend.device);
    const std::int64_t bytes = steps.front()->held_after - steps.back()->held_after;
    if (steps.size() <= kLeastGrowingSteps || bytes < kLeastGrowth ||
        is_within_earlier_levels(page.steps, steps))
      continue;
    Leak& leak = leaks.emplace_back(Leak{.bytes = bytes,
                                         .latest_per_step = latest_growth_per_step(steps),
                                         .site = growing_site(steps, page, captures)});
    for (const StepMemory* step : std::views::reverse(steps)) leak.steps.push_back(*step);
  }
  return leaks;
}

std::vector<std::uint32_t> leaked_blocks(const Leak& leak, const MemoryCapture& capture) {
  const StepMemory& last = leak.steps.back();
  if (!leak.site || capture.device != last.device) return {};
  const Nanos time = capture.time.contains({last.end, last.end}) ? last.end : capture.time.end;
  std::map<std::pair<std::uint32_t, std::uint32_t>, bool> is_of_site;
  std::vector<std::uint32_t> blocks;
  for (std::uint32_t index = 0; index < capture.allocations.size(); ++index) {
    const Allocation& block = capture.allocations[index];
    if (!block.live_at(time)) continue;
    const auto [known, is_new] = is_of_site.try_emplace({block.op, block.stack});
    if (is_new) known->second = site_name(capture, block.op, block.stack) == leak.site->name;
    if (known->second) blocks.push_back(index);
  }
  return blocks;
}

}  // namespace rlinsight::device_memory
