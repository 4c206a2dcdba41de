// What the root receives and holds of a large run. Eight ranks of a job with tensor parallelism and FSDP are
// simulated, and the others are copies with groups of their own. replay.mjs runs this at two sizes.
// Usage: root_memory RANKS STEPS [HEAP_MIB]
#include <fmt/format.h>

#include <chrono>
#include <fstream>
#include <thread>

#include "rlinsight/base/log.h"
#include "rlinsight/base/parallel.h"
#include "rlinsight/cluster/wire.h"
#include "rlinsight/trace/format.h"
#include "support/planted_capture.h"
#include "unit/views/timeline/simulated_trace.h"
#include "views/timeline/diagnosis/diagnose.h"
#include "views/timeline/make_digest.h"
#include "views/timeline/timeline_builder.h"

namespace rlinsight::testing {
namespace {

// The memory that the system cannot take back, unlike the pages of a mapped file.
std::size_t private_bytes() {
  std::ifstream status("/proc/self/status");
  std::size_t kibibytes = 0;
  for (std::string word; status >> word;) {
    if (word == "RssAnon:") status >> kibibytes;
  }
  return kibibytes << 10U;
}

std::vector<Digest> simulated_digests(int steps) {
  const sim::Job job{.layout = {2, 1, 4},
                     .stages = {{"update_actor", sim::StageKind::Update, 9, 16}},
                     .steps = steps,
                     .faults = {{sim::FaultKind::Uneven}}};
  const sim::Conditions conditions{.capture_per_step = false};
  const TraceFormat& format = *find_trace_format("torch");
  // About each capture's share among 10,000.
  const DigestBudget budget{.detail_bytes = 1600, .activity_slices = 100, .shape_rows = 40, .path_cuts = 2};
  std::vector<Digest> digests;
  for (const sim::Capture& capture : sim::record(job, sim::simulate(job), conditions)) {
    Digest& digest = digests.emplace_back(
        make_digest(simulated_trace(job, conditions, capture), verl_stages(), {}, budget));
    digest.capture.format = format.name;
    digest.has_step_ranges = format.has_step_ranges;
    digest.base_period = format.base_period;
  }
  return digests;
}

Digest copy_for_rank(Digest digest, std::int64_t rank, std::int64_t ranks) {
  Capture& capture = digest.capture;
  const std::int64_t first = rank - capture.origin.rank.value_or(0);
  capture.file = fmt::format("rank{:05}.json", rank);
  capture.origin.rank = rank;
  capture.origin.world_size = ranks;
  capture.origin.host = fmt::format("node{}", first);
  for (RecordedGroup& group : capture.calls.groups) {
    group.name += fmt::format("_{}", first);
    for (std::int64_t& member : group.first_ranks) member += first;
  }
  return digest;
}

void measure(std::size_t ranks, int steps, std::size_t heap_bytes) {
  const std::vector<Digest> digests = simulated_digests(steps);
  std::atomic<std::size_t> peak = 0;
  const std::jthread watcher([&](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds(5)))
      peak = std::max(peak.load(), private_bytes());
  });
  TimelineBuilder builder(heap_bytes);
  std::size_t received = 0;
  std::size_t collectives = 0;
  for (std::size_t rank = 0; rank < ranks; ++rank) {
    const std::string bytes = wire::encode(copy_for_rank(
        digests[rank % digests.size()], static_cast<std::int64_t>(rank), static_cast<std::int64_t>(ranks)));
    auto digest = wire::decode<Digest>(bytes);
    received += bytes.size();
    for (const DeviceCalls& device : digest.capture.calls.devices) collectives += device.calls.size();
    builder.add(std::move(digest));
  }
  Diagnostics diagnostics;
  const Timeline timeline = builder.finish(verl_stages(), {}, diagnostics).value_or(Timeline{});
  Diagnosis diagnosis;
  parallel_for(1, usable_cores(), [&](std::size_t /*only*/) {
    diagnosis = diagnose_timeline(timeline, diagnostics, true, {.jobs = usable_cores()});
  });
  fmt::print(
      "{{\"collectives\":{},\"unmatched\":{},\"fixes\":{},\"received\":{},\"memory\":{},\"scratch\":{}}}\n",
      collectives, diagnosis.communication.unmatched, diagnosis.replay.plan.size(), received, peak.load(),
      timeline.scratch->file_size());
}

}  // namespace
}  // namespace rlinsight::testing

int main(int count, char** words) try {
  const std::vector<std::string> arguments(words + 1, words + count);
  rlinsight::testing::measure(
      std::stoul(arguments.at(0)), std::stoi(arguments.at(1)),
      arguments.size() > 2 ? std::stoul(arguments[2]) << 20U : rlinsight::ScratchMemory::kHeapBytes);
} catch (const std::exception& error) {
  rlinsight::log::error(fmt::format("{}. Usage: root_memory RANKS STEPS [HEAP_MIB]", error.what()));
  return 1;
}
