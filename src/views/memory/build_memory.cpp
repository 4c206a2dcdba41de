// Joins the captures of a run: their steps and stages, their pages, and each page's peaks.
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <numeric>
#include <set>
#include <tuple>

#include "digest.h"
#include "growth.h"
#include "problems.h"
#include "rlinsight/base/byte_size.h"
#include "rlinsight/base/problems.h"
#include "rlinsight/base/text.h"
#include "rlinsight/trace/runs.h"
#include "rlinsight/trace/steps.h"

namespace rlinsight {
namespace device_memory {
namespace {

using Digests = std::vector<MemoryDigest>;

const MemoryCapture& first_device(const MemoryDigest& digest) { return digest.devices.front(); }
bool is_snapshot(const MemoryDigest& digest) { return first_device(digest).format == "snapshot"; }

CaptureSketch sketch_of_digest(const MemoryDigest& digest) {
  const MemoryCapture& capture = first_device(digest);
  const bool has_wall_clock = capture.time.start >= kEarliestWallClock;
  return sketch_of(capture.file, digest.origin, has_wall_clock ? std::optional(capture.time) : std::nullopt,
                   digest.spans);
}

// A snapshot covers a whole step, so it says nothing about the order of stages, and
// snapshots are numbered apart from the other captures.
void number_steps(Digests& digests, bool snapshots, const StageTable& table) {
  std::vector<Worker> workers;
  std::vector<StageSpan> spans;
  std::vector<std::uint32_t> digest_of_span;
  NamePool worker_keys;
  NamePool stage_names;
  for (std::uint32_t index = 0; index < digests.size(); ++index) {
    const MemoryDigest& digest = digests[index];
    if (is_snapshot(digest) != snapshots) continue;
    const CaptureOrigin& origin = digest.origin;
    const NameId worker =
        worker_keys.intern(fmt::format("{} {} {}", origin.replica.value_or(-1), origin.rank.value_or(-1),
                                       origin.rank ? 0 : origin.pid.value_or(0)));
    if (worker == workers.size())
      workers.push_back({origin.replica ? Pool::Rollout : Pool::Trainer, origin.replica, origin.rank});
    for (std::size_t own = 0; own < digest.spans.size(); ++own) {
      spans.push_back({.stage = stage_names.intern(table.stage_of(digest.spans[own].role)),
                       .step = digest.spans[own].step,
                       .worker = worker,
                       .time = first_device(digest).spans[own].time,
                       .may_open_step = digest.spans[own].may_open_step});
      digest_of_span.push_back(index);
    }
  }
  if (spans.empty()) return;
  std::vector<std::size_t> order(spans.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t index) { return spans[index].time.start; });
  std::vector<StageSpan> by_start;
  by_start.reserve(spans.size());
  for (const std::size_t index : order) by_start.push_back(spans[index]);
  assign_steps(by_start, workers);

  // A capture's spans are sorted by start as well, so they come back in their own order.
  std::vector<std::size_t> numbered(digests.size());
  for (std::size_t at = 0; at < order.size(); ++at) {
    const std::uint32_t digest = digest_of_span[order[at]];
    for (MemoryCapture& capture : digests[digest].devices)
      capture.spans[numbered[digest]].step = by_start[at].step;
    ++numbered[digest];
  }
}

bool is_chosen(const MemoryDigest& digest, std::size_t span, const StageTable& table,
               const SpanFilter& filter) {
  const auto names_span = [&](const std::string& role) {
    if (replica_in(role)) return replica_in(role) == digest.origin.replica;
    return role == digest.role || table.stage_of(role) == table.stage_of(digest.spans[span].role);
  };
  return filter.keeps_step(first_device(digest).spans[span].step) &&
         (filter.roles.empty() || std::ranges::any_of(filter.roles, names_span));
}

// A capture stays whole if any of its spans is chosen. The other spans go.
void apply_filter(Digests& digests, const StageTable& table, const SpanFilter& filter,
                  Diagnostics& diagnostics) {
  const std::size_t unranked = std::erase_if(
      digests, [&](const MemoryDigest& one) { return !one.origin.rank && !filter.ranks.is_all(); });
  if (unranked > 0) {
    diagnostics.push_back(diagnose(
        problems::kUnrankedLeftOut, "",
        fmt::format("input.rank_list leaves out {} without a rank", counted(unranked, "capture")), unranked));
  }
  for (MemoryDigest& digest : digests) {
    const std::vector<MemorySpan>& spans = first_device(digest).spans;
    if (std::ranges::count(spans, spans.front().step, &MemorySpan::step) == std::ssize(spans)) {
      for (MemoryCapture& capture : digest.devices) capture.step = spans.front().step;
    }
    std::size_t kept = 0;
    for (std::size_t span = 0; span < digest.spans.size(); ++span) {
      if (!is_chosen(digest, span, table, filter)) continue;
      digest.spans[kept] = digest.spans[span];
      for (MemoryCapture& capture : digest.devices) capture.spans[kept] = capture.spans[span];
      ++kept;
    }
    digest.spans.resize(kept);
    for (MemoryCapture& capture : digest.devices) capture.spans.resize(kept);
  }
  std::erase_if(digests, [](const MemoryDigest& digest) { return digest.spans.empty(); });
}

// In order of first start. Also points each span at its stage.
std::vector<MemoryStage> name_stages(Digests& digests, const StageTable& table) {
  std::set<std::pair<Nanos, std::string>> starts;
  for (const MemoryDigest& digest : digests) {
    for (std::size_t span = 0; span < digest.spans.size(); ++span)
      starts.emplace(first_device(digest).spans[span].time.start, table.stage_of(digest.spans[span].role));
  }
  NamePool names;
  std::vector<std::string> distinct;
  for (const auto& [start, stage] : starts) {
    if (names.intern(stage) == distinct.size()) distinct.push_back(stage);
  }
  std::vector<MemoryStage> stages;
  for (const std::uint32_t slot : table.color_slots(distinct))
    stages.push_back({distinct[stages.size()], slot});
  for (MemoryDigest& digest : digests) {
    for (MemoryCapture& capture : digest.devices) {
      for (std::size_t span = 0; span < capture.spans.size(); ++span)
        capture.spans[span].stage = names.intern(table.stage_of(digest.spans[span].role));
    }
  }
  return stages;
}

struct PageKey {
  std::string role;
  std::optional<std::int64_t> replica;
  std::optional<std::int64_t> rank;
  std::optional<std::int64_t> pid;  // only where it takes the pid to tell two processes apart

  friend auto operator<=>(const PageKey&, const PageKey&) = default;
};

// Processes that share a role and a rank in one step, as an actor and its reference can, get a page each.
std::vector<PageKey> page_keys(const Digests& digests) {
  std::vector<PageKey> keys;
  std::map<std::pair<PageKey, std::optional<std::int64_t>>, std::int64_t> first_pids;
  std::set<PageKey> shared;
  for (const MemoryDigest& digest : digests) {
    const PageKey& key = keys.emplace_back(PageKey{digest.role, digest.origin.replica, digest.origin.rank});
    const std::int64_t pid = digest.origin.pid.value_or(0);
    const auto first = first_pids.try_emplace({key, first_device(digest).spans.front().step}, pid).first;
    if (first->second != pid) shared.insert(key);
  }
  for (std::size_t index = 0; index < keys.size(); ++index) {
    if (shared.contains(keys[index])) keys[index].pid = digests[index].origin.pid;
  }
  return keys;
}

MemoryPage empty_page(const PageKey& key, std::set<std::string>& taken_files) {
  constexpr std::size_t kLongestRole = 80;
  std::string stem = key.role.substr(0, kLongestRole);
  std::ranges::replace_if(
      stem, [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '-'; }, '_');
  if (key.replica && !replica_in(key.role)) stem += fmt::format("_replica{}", *key.replica);
  if (key.pid) stem += fmt::format("_pid{}", *key.pid);
  const std::string rank = key.rank ? fmt::format("rank{}", *key.rank) : "norank";

  MemoryPage page{.file = fmt::format("memory_timeline_{}_{}.html", stem, rank),
                  .role = key.role,
                  .rank = key.rank,
                  .replica = key.replica};
  for (int copy = 2; !taken_files.insert(lowercase(page.file)).second; ++copy)
    page.file = fmt::format("memory_timeline_{}_{}_{}.html", stem, copy, rank);
  if (key.replica) page.worker = fmt::format("replica {} ", *key.replica);
  page.worker += key.rank ? fmt::format("rank {}", *key.rank) : "no rank";
  if (key.pid) page.worker += fmt::format(" pid {}", *key.pid);
  return page;
}

void sort_into_pages(Digests& digests, Memory& memory) {
  const std::vector<PageKey> keys = page_keys(digests);
  std::map<PageKey, std::uint32_t> pages;
  std::set<std::string> taken_files;
  for (const PageKey& key : std::set(keys.begin(), keys.end())) {
    pages[key] = static_cast<std::uint32_t>(memory.pages.size());
    memory.pages.push_back(empty_page(key, taken_files));
  }
  for (std::size_t index = 0; index < digests.size(); ++index) {
    memory.synthetic |= digests[index].origin.synthetic;
    for (MemoryCapture& capture : digests[index].devices) {
      capture.page = pages[keys[index]];
      memory.pages[capture.page].pipeline_stage = digests[index].origin.pipeline_stage;
      memory.pages[capture.page].captures.push_back(static_cast<std::uint32_t>(memory.captures.size()));
      memory.captures.push_back(std::move(capture));
    }
  }
}

std::vector<StagePeak> stage_peaks(const MemoryPage& page, const std::vector<MemoryCapture>& captures) {
  std::map<std::uint32_t, StagePeak> peaks;
  for (const std::uint32_t capture : page.captures) {
    for (const MemorySpan& span : captures[capture].spans) {
      StagePeak& peak = peaks.try_emplace(span.stage, StagePeak{span.stage, capture}).first->second;
      if (span.peak_allocated > peak.allocated) peak.capture = capture;
      peak.allocated = std::max(peak.allocated, span.peak_allocated);
      peak.reserved = std::max(peak.reserved, span.peak_reserved);
    }
  }
  std::vector<StagePeak> list;
  list.reserve(peaks.size());
  for (const auto& [stage, peak] : peaks) list.push_back(peak);
  return list;
}

std::int64_t taken_by(const MemoryCapture& capture) {
  return std::max(capture.peak_allocated, capture.peak_reserved.value_or(0));
}

// Totals above a device's size prove that they count memory that is elsewhere. That holds for the process's
// other captures too, and for its peers, which run the same program.
void measure_room(Memory& memory, Diagnostics& diagnostics) {
  std::set<std::string_view> roles;
  std::set<std::string_view> workers;
  const MemoryCapture* worst = nullptr;
  std::uint64_t count = 0;
  for (const MemoryCapture& capture : memory.captures) {
    if (!capture.capacity || taken_by(capture) <= *capture.capacity) continue;
    roles.insert(memory.pages[capture.page].role);
    workers.insert(memory.pages[capture.page].worker);
    if (worst == nullptr || taken_by(capture) > taken_by(*worst)) worst = &capture;
    ++count;
  }
  for (MemoryCapture& capture : memory.captures) {
    const MemoryPage& page = memory.pages[capture.page];
    if (capture.capacity && !roles.contains(page.role) && !workers.contains(page.worker))
      capture.room = *capture.capacity - taken_by(capture);
  }
  if (worst == nullptr) return;
  diagnostics.push_back(diagnose(
      problems::kTotalsOverCapacity, worst->file,
      fmt::format("the allocator counts {} for a device of {}, so some of that is not on the device, and how "
                  "full it was is unknown",
                  byte_size_text(taken_by(*worst)), byte_size_text(worst->capacity.value_or(0))),
      count));
}

void note_omissions(const Memory& memory, Diagnostics& diagnostics) {
  std::uint64_t captures = 0;
  std::uint64_t allocations = 0;
  for (const MemoryCapture& capture : memory.captures) {
    if (capture.omitted.allocations + capture.omitted.levels > 0) ++captures;
    allocations += capture.omitted.allocations;
  }
  if (captures == 0) return;
  diagnostics.push_back(
      diagnose(problems::kMemoryFolded, "",
               fmt::format("the pages fold the curves of {} and leave out their {}",
                           counted(captures, "capture"), counted(allocations, "smallest block")),
               captures));
}

}  // namespace
}  // namespace device_memory

std::optional<Memory> build_memory(std::vector<MemoryDigest> digests, const StageTable& stages,
                                   const SpanFilter& filter, Diagnostics& diagnostics,
                                   std::optional<std::int64_t> run) {
  using namespace device_memory;
  std::erase_if(digests, [](const MemoryDigest& digest) { return digest.devices.empty(); });
  std::ranges::sort(digests, {},
                    [](const MemoryDigest& digest) { return std::string_view(first_device(digest).file); });
  keep_one_run(digests, sketch_of_digest, run, stages, diagnostics);
  for (const bool snapshots : {false, true}) number_steps(digests, snapshots, stages);
  apply_filter(digests, stages, filter, diagnostics);
  if (digests.empty()) return std::nullopt;

  Memory memory{.stages = name_stages(digests, stages)};
  sort_into_pages(digests, memory);
  const auto peak_of = [&memory](std::uint32_t capture) { return memory.captures[capture].peak_allocated; };
  for (MemoryPage& page : memory.pages) {
    std::ranges::stable_sort(page.captures, {},
                             [&memory](std::uint32_t capture) { return memory.captures[capture].time; });
    page.peak_capture = *std::ranges::max_element(page.captures, {}, peak_of);
    page.stages = stage_peaks(page, memory.captures);
    measure_steps(page, memory.captures);
    if (&page == memory.pages.data() || peak_of(page.peak_capture) > peak_of(memory.peak_capture))
      memory.peak_capture = page.peak_capture;
  }
  measure_room(memory, diagnostics);
  note_omissions(memory, diagnostics);
  return memory;
}

}  // namespace rlinsight
