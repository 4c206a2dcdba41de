#include "ledger.h"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <utility>

#include "levels.h"
#include "sites.h"

namespace rlinsight::device_memory {
namespace {

class SiteNumbers {
 public:
  explicit SiteNumbers(const MemoryCapture& capture) : capture_(capture) {}

  std::uint32_t of(const Allocation& block) {
    const auto [known, is_new] = by_stack_.try_emplace(std::uint64_t{block.op} << 32U | block.stack);
    if (!is_new) return known->second;
    const auto [entry, is_new_name] = by_name_.try_emplace(site_name(capture_, block.op, block.stack),
                                                           static_cast<std::uint32_t>(names_.size()));
    if (is_new_name) names_.push_back(entry->first);
    return known->second = entry->second;
  }

  std::vector<std::string> take_names() { return std::move(names_); }

 private:
  const MemoryCapture& capture_;
  std::vector<std::string> names_{"", ""};
  std::unordered_map<std::string, std::uint32_t> by_name_{{"", SiteLedger::kUnnamed}};
  std::unordered_map<std::uint64_t, std::uint32_t> by_stack_;
};

std::vector<SiteChange> site_changes(const MemoryCapture& capture, SiteNumbers& sites) {
  std::vector<Nanos> times{kBeforeCapture, capture.time.end};
  for (const MemorySpan& span : capture.spans) times.push_back(span.time.end);
  std::ranges::sort(times);
  times.erase(std::ranges::unique(times).begin(), times.end());

  std::map<std::pair<Nanos, std::uint32_t>, std::int64_t> sums;
  const auto add = [&sums](Nanos time, std::uint32_t site, std::int64_t bytes) {
    sums[{time, site}] += bytes;
    sums[{time, SiteLedger::kUnlisted}] -= bytes;
  };
  for (const Allocation& block : capture.allocations) {
    const auto from = std::ranges::lower_bound(times, block.start);
    if (from == times.end() || block.end <= *from || block.is_nameless_and_old()) continue;
    const std::uint32_t site = sites.of(block);
    add(*from, site, block.size);
    const auto until = std::ranges::lower_bound(times, block.end);
    if (until != times.end()) add(*until, site, -block.size);
  }
  std::int64_t before = 0;
  for (const Nanos time : times) {
    const std::int64_t level =
        time == kBeforeCapture ? capture.held_before : level_at(capture.levels, time).allocated;
    sums[{time, SiteLedger::kUnlisted}] += level - std::exchange(before, level);
  }
  std::vector<SiteChange> changes;
  for (const auto& [key, bytes] : sums) {
    if (bytes != 0) changes.push_back({key.first, key.second, bytes});
  }
  return changes;
}

// Ascend does not list the frees of older blocks, so frees are taken from the curve: each fall is one.
std::vector<SiteChange> replacements_in(const MemoryCapture& capture, SiteNumbers& sites) {
  struct OfOneSize {
    std::map<std::uint32_t, std::int64_t> kept;  // blocks, by site
    std::int64_t old_frees = 0;
  };
  std::map<std::int64_t, OfOneSize> sizes;
  for (const Allocation& block : capture.allocations) {
    if (block.start != kBeforeCapture && block.end == kNeverFreed) ++sizes[block.size].kept[sites.of(block)];
  }
  const auto count_free = [&sizes](std::int64_t size, std::int64_t count) {
    if (const auto found = sizes.find(size); found != sizes.end()) found->second.old_frees += count;
  };
  for (std::size_t index = 1; index < capture.levels.size(); ++index) {
    const std::int64_t fall = capture.levels[index - 1].allocated - capture.levels[index].allocated;
    if (fall > 0) count_free(fall, 1);
  }
  for (const Allocation& block : capture.allocations) {
    if (block.end != kNeverFreed && !block.is_nameless_and_old()) count_free(block.size, -1);
  }
  std::vector<SiteChange> replacements;
  for (const auto& [size, own] : sizes) {
    std::int64_t kept = 0;
    for (const auto& [site, blocks] : own.kept) kept += blocks;
    // If only some blocks of several sites are replacements, nothing tells whose.
    if (own.old_frees <= 0 || (own.old_frees < kept && own.kept.size() > 1)) continue;
    for (const auto& [site, blocks] : own.kept)
      replacements.push_back({capture.time.end, site, size * std::min(blocks, own.old_frees)});
  }
  return replacements;
}

}  // namespace

SiteLedger ledger_of(const MemoryCapture& capture) {
  SiteNumbers sites(capture);
  SiteLedger ledger{.changes = site_changes(capture, sites), .replacements = replacements_in(capture, sites)};
  ledger.sites = sites.take_names();
  return ledger;
}

}  // namespace rlinsight::device_memory
