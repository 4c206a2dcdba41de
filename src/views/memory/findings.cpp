// What is wrong with a run's memory. docs/memory.md gives these thresholds.
#include "findings.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <ranges>
#include <set>
#include <tuple>

#include "faults.h"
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
  MemoryEvidence evidence;

  [[nodiscard]] bool names_cause() const { return evidence.leak && evidence.leak->site; }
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

MemoryEvidence peak_of_capture(const Memory& memory, std::uint32_t capture) {
  return {.capture = capture, .time = memory.captures[capture].peak_time};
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
  std::uint32_t first_index = 0;
  std::size_t count = 0;
  for (const std::uint32_t index : page.captures) {
    const MemoryCapture& capture = memory.captures[index];
    if (capture.out_of_memory.empty()) continue;
    count += capture.out_of_memory.size();
    if (first == nullptr || capture.out_of_memory.front().time < first->out_of_memory.front().time) {
      first = &capture;
      first_index = index;
    }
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
  candidates.push_back({&page,
                        refusal.level.value_or(MemoryLevel{}).allocated,
                        fmt::format("ran out of memory {} when {} with {}{}", when,
                                    request_clause(*first, refusal), state_at(refusal), held),
                        stage_at(memory, *first, refusal.time),
                        {.capture = first_index, .time = refusal.time}});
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
         stage_of_peak(memory, capture), peak_of_capture(memory, index)});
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

// The end of the last step that grew. If that step has several captures, the growing site may be in an
// earlier one.
MemoryEvidence evidence_of_leak(const Memory& memory, const MemoryPage& page, const Leak& leak) {
  const StepMemory& last = leak.steps.back();
  for (const std::uint32_t index : std::views::reverse(page.captures)) {
    const MemoryCapture& capture = memory.captures[index];
    if (capture.time.start <= last.end && !leaked_blocks(leak, capture).empty())
      return {.capture = index, .time = std::min(last.end, capture.time.end), .leak = leak};
  }
  return {.capture = last.last_capture, .time = last.end, .leak = leak};
}

void find_growth(const Memory& memory, const MemoryPage& page, Candidates& candidates) {
  for (const Leak& leak : leaks_of(page, memory.captures)) {
    candidates.push_back(
        {.page = &page,
         .weight = leak.bytes,
         .sentence = fmt::format(
             "keeps more memory after every step: {} more after step {} than after step {}, {}",
             byte_size_text(leak.bytes), leak.steps.back().step, leak.steps.front().step, cause_of(leak)),
         .evidence = evidence_of_leak(memory, page, leak)});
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
       stage_of_peak(memory, capture), peak_of_capture(memory, page.peak_capture)});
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
          {page,
           excess,
           fmt::format("peaks at {}, {} above the median rank{}", byte_size_text(capture.peak_allocated),
                       byte_size_text(excess), holder_clause(capture.at_peak.largest_site, "of its peak")),
           stage_of_peak(memory, capture),
           {.capture = page->peak_capture, .time = capture.peak_time, .median_peak = usual}});
    }
  }
  return candidates;
}

Finding finding_of(const Candidate& candidate, std::string_view title, std::size_t other_ranks) {
  const MemoryPage& page = *candidate.page;
  const std::string others =
      other_ranks == 0 ? "" : fmt::format("; the same happens on {}", counted(other_ranks, "other rank"));
  return {.kind = &finding_kinds::kMemory,
          .message = fmt::format("In {}, {} {}{}.", candidate.stage.value_or(page.role),
                                 page.rank ? page.worker : "a process", candidate.sentence, others),
          .stage = candidate.stage,
          .rank = page.rank,
          .replica = page.replica,
          .title = std::string(title)};
}

// Findings about one stage of one rank are joined. Returns the index of the result.
std::size_t add_or_join(const Finding& finding, std::vector<Finding>& findings) {
  for (std::size_t index = 0; index < findings.size(); ++index) {
    Finding& one = findings[index];
    if (std::tie(one.stage, one.rank, one.replica) != std::tie(finding.stage, finding.rank, finding.replica))
      continue;
    one.message += " " + finding.message;
    one.title += ", " + finding.title;
    return index;
  }
  findings.push_back(finding);
  return findings.size() - 1;
}

void report_rule(const Memory& memory, MemoryRule rule, std::string_view title, const Candidates& candidates,
                 MemoryFindings& found) {
  if (candidates.empty()) return;
  const std::string_view worker = std::ranges::max_element(candidates, {}, &Candidate::weight)->page->worker;
  // Each role of a rank sees its leak, but only one sees who allocates it.
  const auto severity = [&](const Candidate& one) {
    return std::tuple(one.page->worker == worker, one.names_cause(), one.weight);
  };
  std::set<std::string_view> workers;
  std::map<std::uint32_t, const Candidate*> worst_by_page;
  for (const Candidate& one : candidates) {
    workers.insert(one.page->worker);
    const Candidate*& own = worst_by_page[memory.captures[one.evidence.capture].page];
    if (own == nullptr || severity(one) > severity(*own)) own = &one;
  }
  const Candidate& worst = *std::ranges::max_element(candidates, {}, severity);
  const std::size_t finding = add_or_join(finding_of(worst, title, workers.size() - 1), found.findings);
  for (const auto& [page, own] : worst_by_page)
    found.faults.push_back(
        {rule, page, finding_of(*own, title, workers.size() - 1), own->evidence, finding, own == &worst});
}

}  // namespace
}  // namespace device_memory

MemoryFindings memory_findings(const Memory& memory) {
  using namespace device_memory;
  MemoryFindings found;
  const std::array rules{std::tuple(MemoryRule::OutOfMemory, "out of memory", &find_out_of_memory),
                         std::tuple(MemoryRule::NearlyFull, "nearly full", &find_nearly_full),
                         std::tuple(MemoryRule::Leak, "leak", &find_growth),
                         std::tuple(MemoryRule::UnusedReserve, "unused reserve", &find_unused_reserve)};
  for (const auto& [rule, title, find] : rules) {
    Candidates candidates;
    for (const MemoryPage& page : memory.pages) find(memory, page, candidates);
    report_rule(memory, rule, title, candidates, found);
  }
  report_rule(memory, MemoryRule::AbovePeers, "above its peers", find_outliers(memory), found);
  return found;
}

}  // namespace rlinsight
