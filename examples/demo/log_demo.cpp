#include <algorithm>
#include <array>

#include "files.h"
#include "kinds.h"
#include "simulator/random.h"

namespace rlinsight::demo {
namespace log_demo {
namespace {

constexpr int kFewestSteps = 120;
constexpr int kLongerFrom = 45;  // responses grow for 15 steps
constexpr int kSlowerFrom = 90;  // old_log_prob
constexpr int kLastCheckpoint = 20;
constexpr int kTimeoutAfter = 26;
constexpr std::string_view kRunner = "\x1B[36m(TaskRunner pid=4100)\x1B[0m ";

void print_step(TextFile& log, const Options& options, int step, bool is_first, int launch) {
  Random random(options.seed, {launch, step});
  const double growth = options.healthy ? 0 : std::clamp((step - kLongerFrom + 1) / 15.0, 0.0, 1.0);
  const double response = (420 + 380 * growth) * random.factor(0.05);
  const double tokens = 1024 * (response + 110);
  const double slower = !options.healthy && step >= kSlowerFrom ? 2.2 : 1;
  const auto timer = [&](double seconds) { return seconds * (is_first ? 1.8 : 1) * random.factor(0.04); };
  const std::array<std::pair<std::string_view, double>, 6> timers{
      {{"gen", timer(6 + 0.06 * response)},
       {"old_log_prob", timer(12e-6 * tokens * slower)},
       {"ref", timer(11e-6 * tokens)},
       {"adv", timer(0.05)},
       {"update_actor", timer(45e-6 * tokens)},
       {"update_weights", timer(2.5)}}};
  log.print(
      "{}step:{} - actor/entropy:{:.4f} - critic/score/mean:{:.4f} - perf/mfu/actor:{:.4f} - "
      "perf/max_memory_allocated_gb:{:.3f} - response_length/mean:{:.3f} - response_length/max:2048.0 - "
      "prompt_length/mean:110.0",
      kRunner, step, 40.0 / (60 + step) * random.factor(0.05), 0.8 * step / (step + 40) * random.factor(0.08),
      0.31 * random.factor(0.03), 52 + 21 * growth, response);
  double total = 0.3;
  for (const auto& [name, seconds] : timers) {
    log.print(" - timing_s/{}:{:.6f}", name, seconds);
    total += seconds;
  }
  if (step % 10 == 0) log.print(" - timing_s/testing:{:.6f}", 48 * random.factor(0.05));
  if (step % 20 == 0) log.print(" - timing_s/save_checkpoint:{:.6f}", 35 * random.factor(0.1));
  log.print(" - timing_s/step:{:.6f} - perf/total_num_tokens:{:.0f} - perf/throughput:{:.6f}\n", total,
            tokens, tokens / total / options.ranks);
}

}  // namespace
}  // namespace log_demo

// verl's console. Unless it is healthy, the run is resumed after a timeout, its responses grow, one stage
// becomes slower, and it runs out of memory.
void write_log_demo(const Options& options, const std::filesystem::path& folder) {
  using namespace log_demo;
  const int steps = std::max(options.steps, kFewestSteps);
  save(folder / "README.txt", "A synthetic log, written by rlinsight-demo. No real job was run.\n");
  TextFile log(folder / "train.log");
  log.print("RLINSIGHT_SYNTHETIC=1\n{0}Total training steps: {1}\n{0}Training from scratch\n", kRunner,
            options.healthy ? steps : 2 * steps);
  for (int step = 1; step <= (options.healthy ? steps : kTimeoutAfter); ++step)
    print_step(log, options, step, step == 1, 0);
  if (options.healthy) {
    log.print("{}'Final validation metrics: None'\n", kRunner);
  } else {
    log.print(
        "[rank3]:[E ProcessGroupNCCL.cpp:607] [Rank 3] Watchdog caught collective operation timeout: "
        "WorkNCCL(SeqNum=7753, "
        "OpType=ALLREDUCE, Timeout(ms)=600000) ran for 600061 milliseconds before timing out.\n{}Setting "
        "global step to {}\n",
        kRunner, kLastCheckpoint);
    for (int step = kLastCheckpoint + 1; step <= steps; ++step)
      print_step(log, options, step, step == kLastCheckpoint + 1, 1);
    log.print(
        "Traceback (most recent call last):\n  File \"verl/workers/engine_workers.py\", line 683, in "
        "update_actor\n"
        "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.50 GiB.\n");
  }
  log.close();
  const auto planted = [&](int step) { return options.healthy ? "null" : std::to_string(step); };
  save(folder / "truth.json",
       fmt::format("{{\"synthetic\": true, \"steps\": {}, \"longer_from\": {}, \"slower_from\": {}, "
                   "\"resumed_at\": {}}}\n",
                   steps, planted(kLongerFrom), planted(kSlowerFrom), planted(kLastCheckpoint + 1)));
}

}  // namespace rlinsight::demo
