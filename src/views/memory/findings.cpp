// What is wrong with a run's memory. docs/memory.md gives these thresholds.
#include "findings.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <tuple>

#include "digest.h"
#include "growth.h"
#include "rlinsight/base/byte_size.h"
#include "rlinsight/base/text.h"
#include "sites.h"

namespace rlinsight {
namespace device_memory {
namespace {

constexpr std::int64_t kNearlyFullPct = 90;
constexpr std::int64_t kUnusedReservePct = 30;
constexpr std::int64_t kLeastUnusedReserve = 4 * kGibibyte;
constexpr std::int64_t kAbovePeersPct = 20;
constexpr std::int64_t kLeastAbovePeers = kGibibyte;
constexpr std::size_t kLeastPeers = 3;

// A page that breaks a rule. The worst candidate of each rule becomes the finding.
struct Candidate {
  const MemoryPage* page = nullptr;
  std::int64_t weight = 0;
  std::string sentence;  // without its subject and its full stop
  std::optional<std::string> stage;
  bool names_cause = false;
};
using Candidates = std::vector<Candidate>;

const MemorySpan* span_at(const MemoryCapture& capture, Nanos time) {
  const auto found = std::ranges::find_if(
      capture.spans, [&](const MemorySpan& span) { return span.time.contains({time, time}); });
  return found == capture.spans.end() ? nullptr : &*found;
}

std::optional<std::string> stage_at(const Memory& memory, const MemoryCapture& capture, Nanos time) {
  const MemorySpan* const span = span_at(capture, time);
  return span == nullptr ? std::nullopt : std::optional(memory.stages[span->stage].name);
}

std::optional<std::string> stage_of_peak(const Memory& memory, const MemoryCapture& capture) {
  return capture.peak_is_untimed ? std::nullopt : stage_at(memory, capture, capture.peak_time);
}

std::string brief_name(std::string_view name) { return shortened(name, 120); }

// ", and aten::mm at model.py(12): forward holds 2.00 GiB of it", if the largest holder has a name.
std::string holder_clause(const MemorySite& site, std::string_view ending) {
  if (site.name.empty()) return {};
  return fmt::format(", and {} holds {} {}", brief_name(site.name), byte_size_text(site.bytes), ending);
}

// "aten::mm at loss.py(31): logits, called from train.py(10): main, asked for 68.36 GiB".
std::string request_clause(const MemoryCapture& capture, const Refusal& refusal) {
  constexpr std::size_t kPlaces = 3;
  std::string asker = brief_name(site_name(capture, refusal.op, refusal.stack));
  const std::vector<std::string_view> places = places_of(capture, refusal.stack, kPlaces);
  for (std::size_t outer = 1; outer < places.size(); ++outer)
    asker += fmt::format(", {} {}", outer == 1 ? "called from" : "from", brief_name(places[outer]));
  if (places.size() > 1) asker += ',';
  if (!refusal.requested) return asker.empty() ? "a request was refused" : asker + " was refused";
  const std::string size = byte_size_text(*refusal.requested);
  return asker.empty() ? size + " was asked for" : fmt::format("{} asked for {}", asker, size);
}

// "1.76 GiB allocated, 2.00 GiB reserved and 12.0 MiB free on the device".
std::string state_at(const Refusal& refusal) {
  const MemoryLevel level = refusal.level.value_or(MemoryLevel{});
  std::string state = byte_size_text(level.allocated) + " allocated";
  if (level.reserved > 0)
    state +=
        fmt::format("{} {} reserved", refusal.device_free ? "," : " and", byte_size_text(level.reserved));
  if (refusal.device_free)
    state += fmt::format(" and {} free on the device", byte_size_text(*refusal.device_free));
  return state;
}

// A snapshot's history reaches back through the steps that have no snapshot of their own.
bool may_be_of_earlier_step(const MemoryPage& page, const MemoryCapture& capture, std::int64_t step) {
  return capture.format == "snapshot" && step > 1 &&
         std::ranges::find(page.steps, step - 1, &StepMemory::step) == page.steps.end();
}

// The first refusal is described, with the memory of its own moment, since later ones can be its results.
void find_out_of_memory(const Memory& memory, const MemoryPage& page, Candidates& candidates) {
  const MemoryCapture* first = nullptr;
  std::size_t count = 0;
  for (const std::uint32_t index : page.captures) {
    const MemoryCapture& capture = memory.captures[index];
    if (capture.out_of_memory.empty()) continue;
    count += capture.out_of_memory.size();
    if (first == nullptr || capture.out_of_memory.front().time < first->out_of_memory.front().time)
      first = &capture;
  }
  if (first == nullptr) return;
  const Refusal& refusal = first->out_of_memory.front();
  std::string when = count == 1 ? "once" : counted(count, "time") + ", first";
  const MemorySpan* const span = span_at(*first, refusal.time);
  // The step of a dump at the refusal is only counted on from the others.
  if (span != nullptr && span->step && !span->is_cut_short &&
      page.steps.front().step != page.steps.back().step)
    when += fmt::format(" in {}step {},",
                        may_be_of_earlier_step(page, *first, *span->step) ? "or before " : "", *span->step);
  const MemorySite& holder = first->largest_at_refusal;
  const std::string held = holder.name.empty() ? ""
                                               : fmt::format("; {} held {} then", brief_name(holder.name),
                                                             byte_size_text(holder.bytes));
  candidates.push_back({&page, refusal.level.value_or(MemoryLevel{}).allocated,
                        fmt::format("ran out of memory {} when {} with {}{}", when,
                                    request_clause(*first, refusal), state_at(refusal), held),
                        stage_at(memory, *first, refusal.time)});
}

void find_nearly_full(const Memory& memory, const MemoryPage& page, Candidates& candidates) {
  for (const std::uint32_t index : page.captures) {
    const MemoryCapture& capture = memory.captures[index];
    const std::int64_t capacity = capture.capacity.value_or(0);
    if (!capture.room || 100 * capture.peak_allocated < kNearlyFullPct * capacity) continue;
    candidates.push_back(
        {&page, capture.peak_allocated,
         fmt::format("peaks at {}, {}% of its device's {}{}", byte_size_text(capture.peak_allocated),
                     100 * capture.peak_allocated / capacity, byte_size_text(capacity),
                     holder_clause(capture.at_peak.largest_site, "of it")),
         stage_of_peak(memory, capture)});
  }
}

std::string cause_of(const Leak& leak) {
  if (!leak.site) return "with no holder that is known to grow";
  const std::string name = brief_name(leak.site->name);
  const std::string size = byte_size_text(leak.site->bytes);
  if (2 * leak.site->bytes > leak.latest_per_step)
    return fmt::format("and what grows is {}, lately by {} a step", name, size);
  return fmt::format("and {} adds {} of the latest {} a step", name, size,
                     byte_size_text(leak.latest_per_step));
}

void find_growth(const Memory& memory, const MemoryPage& page, Candidates& candidates) {
  for (const Leak& leak : leaks_of(page, memory.captures)) {
    candidates.push_back(
        {.page = &page,
         .weight = leak.bytes,
         .sentence =
             fmt::format("keeps more memory after every step: {} more after step {} than after step {}, {}",
                         byte_size_text(leak.bytes), leak.last_step, leak.first_step, cause_of(leak)),
         .names_cause = leak.site.has_value()});
  }
}

// Reserved memory is compared with the page's highest peak, since what one stage leaves unused, another may
// need.
void find_unused_reserve(const Memory& memory, const MemoryPage& page, Candidates& candidates) {
  const MemoryCapture& capture = memory.captures[page.peak_capture];
  const std::int64_t reserved = capture.reserved_at_peak;
  const std::int64_t unused = reserved - capture.peak_allocated;
  if (capture.incomplete || capture.peak_is_lower_bound || unused < kLeastUnusedReserve ||
      100 * unused < kUnusedReservePct * reserved)
    return;
  const auto needs_it = [&](const MemoryPage& other) {
    const std::int64_t peak = memory.captures[other.peak_capture].peak_allocated;
    return other.rank == page.rank && other.replica == page.replica && peak > capture.peak_allocated;
  };
  if (std::ranges::any_of(memory.pages, needs_it)) return;
  candidates.push_back(
      {&page, unused,
       fmt::format("reserves {} but allocates at most {}, so {} is cached from earlier work or fragmented",
                   byte_size_text(reserved), byte_size_text(capture.peak_allocated), byte_size_text(unused)),
       stage_of_peak(memory, capture)});
}

Candidates find_outliers(const Memory& memory) {
  std::map<std::tuple<std::string, std::optional<std::int64_t>, std::optional<std::int64_t>>,
           std::vector<const MemoryPage*>>
      groups;
  for (const MemoryPage& page : memory.pages) {
    // A rank whose capture is cut would make the whole ones look high.
    const MemoryCapture& capture = memory.captures[page.peak_capture];
    if (!capture.incomplete || !capture.peak_is_lower_bound)
      groups[{page.role, page.replica, page.pipeline_stage}].push_back(&page);
  }
  const auto peak_of = [&memory](const MemoryPage* page) {
    return memory.captures[page->peak_capture].peak_allocated;
  };
  Candidates candidates;
  for (auto& [key, peers] : groups) {
    if (peers.size() < kLeastPeers) continue;
    std::ranges::stable_sort(peers, {}, peak_of);
    const std::int64_t usual = peak_of(peers[peers.size() / 2]);
    for (const MemoryPage* page : peers) {
      const std::int64_t excess = peak_of(page) - usual;
      if (excess < kLeastAbovePeers || 100 * excess < kAbovePeersPct * usual) continue;
      const MemoryCapture& capture = memory.captures[page->peak_capture];
      candidates.push_back(
          {page, excess,
           fmt::format("peaks at {}, {} above the median rank{}", byte_size_text(capture.peak_allocated),
                       byte_size_text(excess), holder_clause(capture.at_peak.largest_site, "of its peak")),
           stage_of_peak(memory, capture)});
    }
  }
  return candidates;
}

// A fault that many ranks share is one finding, about the worst of them.
void report_worst(const Candidates& candidates, const std::string& title, std::vector<Finding>& findings) {
  if (candidates.empty()) return;
  const std::string_view worker = std::ranges::max_element(candidates, {}, &Candidate::weight)->page->worker;
  // Each role of a rank sees its leak, but only one sees who allocates it.
  const Candidate& worst = *std::ranges::max_element(candidates, {}, [&](const Candidate& one) {
    return std::tuple(one.page->worker == worker, one.names_cause, one.weight);
  });
  const MemoryPage& page = *worst.page;
  std::set<std::string_view> others;
  for (const Candidate& one : candidates) others.insert(one.page->worker);
  others.erase(page.worker);
  std::string message = fmt::format(
      "In {}, {} {}{}.", worst.stage.value_or(page.role), page.rank ? page.worker : "a process",
      worst.sentence,
      others.empty() ? "" : fmt::format("; the same happens on {}", counted(others.size(), "other rank")));
  const auto same = std::ranges::find_if(findings, [&](const Finding& one) {
    return std::tie(one.stage, one.rank, one.replica) == std::tie(worst.stage, page.rank, page.replica);
  });
  if (same != findings.end()) {
    same->message += " " + message;
    same->title += ", " + title;
    return;
  }
  findings.push_back({.kind = &finding_kinds::kMemory,
                      .message = std::move(message),
                      .stage = worst.stage,
                      .rank = page.rank,
                      .replica = page.replica,
                      .title = title});
}

}  // namespace
}  // namespace device_memory

std::vector<Finding> memory_findings(const Memory& memory) {
  using namespace device_memory;
  std::vector<Finding> findings;
  const std::array rules{std::pair(&find_out_of_memory, "out of memory"),
                         std::pair(&find_nearly_full, "nearly full"), std::pair(&find_growth, "leak"),
                         std::pair(&find_unused_reserve, "unused reserve")};
  for (const auto& [rule, title] : rules) {
    Candidates candidates;
    for (const MemoryPage& page : memory.pages) rule(memory, page, candidates);
    report_worst(candidates, title, findings);
  }
  report_worst(find_outliers(memory), "above its peers", findings);
  return findings;
}

}  // namespace rlinsight
