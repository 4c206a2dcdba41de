// Every cue has at least five bytes, so wherever it stands, one of its first two groups of four starts at an
// even distance from `from`. The search looks only at those groups, in a table of their hashes.
#include "cues.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace rlinsight::log_view {
namespace {

struct CueText {
  std::string_view text;
  Cue cue;
};

constexpr auto kCues = std::to_array<CueText>({
    {"step:", Cue::VerlStep},
    {"perf ", Cue::NumberedDict},  // slime
    {" - rollout ", Cue::NumberedDict},
    {" - step ", Cue::NumberedDict},
    {" - eval ", Cue::NumberedDict},
    {"Global step ", Cue::NumberedDict},  // OpenRLHF
    {" - Step ", Cue::NumberedDict},      // SkyRL
    {"step\":", Cue::JsonStep},
    {"Train step ", Cue::TableFollows},  // AReaL
    {"= Step ", Cue::StepBanner},        // NeMo-RL
    {"= Epoch ", Cue::EpochBanner},
    {" • ", Cue::Bullet},
    {"Started: 'step'", Cue::TimerStarted},  // SkyRL
    {"Finished: '", Cue::TimerFinished},
    {"Total training steps: ", Cue::Planned},
    {"Training Progress: ", Cue::Planned},
    {"Training from scratch", Cue::Start},
    {"Setting global step to ", Cue::Start},
    {"setting global step to ", Cue::Start},
    {"Running entrypoint for job ", Cue::Start},
    {"Final validation metrics", Cue::Finish},
    {"Training stopped by queue termination signal", Cue::Finish},
    {"Training completes! Total time", Cue::Finish},
    {"has been reached, stopping training early", Cue::Finish},
    {"Async GRPO training complete!", Cue::Finish},
    {"- Training done!", Cue::Finish},
    {"pipeline complete!", Cue::Finish},
    {"RLINSIGHT_SYNTHETIC", Cue::Synthetic},
    {"File \"", Cue::Frame},
    {"Error executing job with overrides", Cue::JobFailed},
    {"Job entrypoint command failed", Cue::JobFailed},
    {"Exception ignored in", Cue::Harmless},
    {"Exception in thread", Cue::Harmless},
    {"--- Logging error ---", Cue::Harmless},
    {"[prompt]", Cue::Quote},
    {"[response]", Cue::Quote},
    {"[ground_truth]", Cue::QuoteEnd},
    {"[score]", Cue::QuoteEnd},
    {"Cuda failure 2 'out of memory'", Cue::DeviceMemory},
    {"DefaultCPUAllocator: can't allocate memory", Cue::HostMemory},
    {"out of memory. Tried to allocate ", Cue::DeviceMemory},
    {"CUDA error: out of memory", Cue::DeviceMemory},
    {"CUDA Error: out of memory", Cue::DeviceMemory},
    {"killed due to the node running low on memory", Cue::HostMemory},
    {"oom_kill event", Cue::HostMemory},
    {"oom-kill event", Cue::HostMemory},
    {"Watchdog caught collective operation timeout", Cue::CollectiveTimeout},
    {"The wait execution of the Notify register times out", Cue::CollectiveTimeout},  // HCCL
    {"CANCELLED AT ", Cue::Cancelled},
    {"Segmentation fault", Cue::Signal},
    {"Fatal Python error: ", Cue::Signal},
    {"Aborted (core dumped)", Cue::Signal},
    {"Killed", Cue::Signal},
    {"Terminated", Cue::Signal},
    {"SIGTERM received", Cue::Signal},
});
static_assert(std::ranges::all_of(kCues, [](const CueText& one) { return one.text.size() >= 5; }));

std::uint32_t group_hash(const char* at) {
  std::uint32_t group = 0;
  std::memcpy(&group, at, sizeof group);
  return group * 0x9E3779B1U >> 17U;
}

// Entry 2i + k is cue i at offset k. The entries of one hash form a chain, which counts from 1.
struct CueIndex {
  std::array<std::uint8_t, std::size_t{1} << 15U> first{};
  std::array<std::uint8_t, 2 * kCues.size() + 1> next{};

  CueIndex() {
    for (const std::size_t offset : {0, 1}) {
      for (std::size_t cue = kCues.size(); cue-- > 0;) {
        const std::size_t entry = 2 * cue + offset + 1;
        std::uint8_t& head = first[group_hash(kCues[cue].text.data() + offset)];
        next[entry] = head;
        head = static_cast<std::uint8_t>(entry);
      }
    }
  }
};

}  // namespace

std::optional<CueHit> find_cue(std::string_view line, std::size_t from) {
  static const CueIndex index;
  for (std::size_t at = from; at + 4 <= line.size(); at += 2) {
    for (std::size_t entry = index.first[group_hash(line.data() + at)]; entry != 0;
         entry = index.next[entry]) {
      const auto& [text, cue] = kCues[(entry - 1) / 2];
      const std::size_t offset = (entry - 1) % 2;
      if (at >= from + offset && line.substr(at - offset).starts_with(text))
        return CueHit{cue, at - offset, at - offset + text.size()};
    }
  }
  return std::nullopt;
}

}  // namespace rlinsight::log_view
