// What is wrong with a run's memory. docs/memory.md gives these thresholds.
#include "findings.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <tuple>

#include "digest.h"
#include "rlinsight/base/byte_size.h"
#include "rlinsight/base/text.h"

namespace rlinsight {
namespace device_memory {
namespace {

constexpr std::int64_t kNearlyFullPct = 90;
constexpr std::int64_t kLeastStepGrowth = kMebibyte;
constexpr std::int64_t kLeastGrowth = 64 * kMebibyte;
constexpr std::size_t kLeastGrowingSteps = 2;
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
};
using Candidates = std::vector<Candidate>;

std::optional<std::string> stage_at(const Memory& memory, const MemoryCapture& capture, Nanos time) {
  for (const MemorySpan& span : capture.spans) {
    if (span.time.contains({time, time})) return memory.stages[span.stage].name;
  }
  return std::nullopt;
}

// ", and aten::mm at model.py(12): forward holds 2.00 GiB of it", if the largest holder has a name.
std::string holder_clause(const MemoryCapture& capture, const MemoryHolders& holders, std::string_view verb,
                          std::string_view ending) {
  if (holders.by_stack.empty() || holders.by_stack.front().op == 0) return {};
  const MemoryHolder& holder = holders.by_stack.front();
  std::string name = capture.names[holder.op];
  // PyTorch's own frames say little, so the place is the innermost Python frame outside it.
  for (std::uint32_t node = holder.stack; node != 0; node = capture.stacks[node].parent) {
    const std::string& frame = capture.names[capture.stacks[node].frame];
    if (!contains(frame, ".py(") || contains(frame, "torch/") || contains(frame, "torch_npu/")) continue;
    const std::string place = frame.substr(frame.rfind('/', frame.find(".py(")) + 1);
    name = frame == name ? place : fmt::format("{} at {}", name, place);
    break;
  }
  return fmt::format(", and {} {} {} {}", shortened(name, 120), verb, byte_size_text(holder.bytes), ending);
}

void find_out_of_memory(const Memory& memory, const MemoryPage& page, Candidates& candidates) {
  for (const std::uint32_t index : page.captures) {
    const MemoryCapture& capture = memory.captures[index];
    if (capture.out_of_memory.empty()) continue;
    candidates.push_back(
        {&page, capture.peak_allocated,
         fmt::format(
             "ran out of memory {}, with a peak of {}{}",
             capture.out_of_memory.size() == 1 ? "once" : counted(capture.out_of_memory.size(), "time"),
             byte_size_text(capture.peak_allocated),
             holder_clause(capture, capture.at_peak, "holds", "of it")),
         stage_at(memory, capture, capture.out_of_memory.front())});
  }
}

void find_nearly_full(const Memory& memory, const MemoryPage& page, Candidates& candidates) {
  for (const std::uint32_t index : page.captures) {
    const MemoryCapture& capture = memory.captures[index];
    const std::int64_t capacity = capture.capacity.value_or(0);
    if (capacity == 0 || 100 * capture.peak_allocated < kNearlyFullPct * capacity) continue;
    candidates.push_back(
        {&page, capture.peak_allocated,
         fmt::format("peaks at {}, {}% of its device's {}{}", byte_size_text(capture.peak_allocated),
                     100 * capture.peak_allocated / capacity, byte_size_text(capacity),
                     holder_clause(capture, capture.at_peak, "holds", "of it")),
         stage_at(memory, capture, capture.peak_time)});
  }
}

// Memory that a warm-up takes stops growing, so only growth that lasts to the last step counts.
void find_growth(const Memory& memory, const MemoryPage& page, Candidates& candidates) {
  const std::vector<StepMemory>& steps = page.steps;
  for (std::size_t last = 0; last < steps.size(); ++last) {
    if (last + 1 < steps.size() && steps[last + 1].device == steps[last].device) continue;
    std::size_t first = last;
    while (steps[first].growth >= kLeastStepGrowth) --first;
    const std::int64_t growth = steps[last].held_after - steps[first].held_after;
    if (last - first < kLeastGrowingSteps || growth < kLeastGrowth) continue;
    const MemoryCapture& capture = memory.captures[steps[last].capture];
    candidates.push_back(
        {&page, growth,
         fmt::format(
             "keeps more memory after every step: {} more after step {} than after step {}{}",
             byte_size_text(growth), steps[last].step, steps[first].step,
             holder_clause(capture, capture.never_freed, "still holds", "at the end of the last capture"))});
  }
}

// Reserved memory is compared with the page's highest peak, since what one stage leaves unused, another may
// need.
void find_unused_reserve(const Memory& memory, const MemoryPage& page, Candidates& candidates) {
  const MemoryCapture& capture = memory.captures[page.peak_capture];
  const std::int64_t reserved = capture.reserved_at_peak;
  const std::int64_t unused = reserved - capture.peak_allocated;
  if (capture.incomplete || unused < kLeastUnusedReserve || 100 * unused < kUnusedReservePct * reserved)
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
       stage_at(memory, capture, capture.peak_time)});
}

Candidates find_outliers(const Memory& memory) {
  std::map<std::tuple<std::string, std::optional<std::int64_t>, std::optional<std::int64_t>>,
           std::vector<const MemoryPage*>>
      groups;
  for (const MemoryPage& page : memory.pages)
    groups[{page.role, page.replica, page.pipeline_stage}].push_back(&page);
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
      candidates.push_back({page, excess,
                            fmt::format("peaks at {}, {} above the median rank{}",
                                        byte_size_text(capture.peak_allocated), byte_size_text(excess),
                                        holder_clause(capture, capture.at_peak, "holds", "of its peak")),
                            stage_at(memory, capture, capture.peak_time)});
    }
  }
  return candidates;
}

// A fault that many ranks share is one finding, about the worst of them.
void report_worst(const Candidates& candidates, const std::string& title, std::vector<Finding>& findings) {
  if (candidates.empty()) return;
  const Candidate& worst = *std::ranges::max_element(candidates, {}, &Candidate::weight);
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
