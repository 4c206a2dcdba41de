// Primus dumps of one model trained twice: with 1F1B, in the first version of the format, and with
// interleaved 1F1B, in the later one. Megatron's own schedules fill no ids in either. One stage is slower
// than the others.
#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "files.h"
#include "kinds.h"
#include "rlinsight/base/error.h"
#include "rlinsight/io/json_writer.h"
#include "simulator/random.h"

namespace rlinsight::demo::pipeline {
namespace {

constexpr int kMostRanks = 256;
constexpr int kIterationsPerStep = 4;  // one for each mini-batch of the actor's update
constexpr Nanos kForward = 40 * kMillisecond;
constexpr Nanos kBackward = 80 * kMillisecond;
constexpr Nanos kTransfer = 600 * kMicrosecond;
constexpr Nanos kFirstCall = 250 * kMillisecond;  // kernels are compiled and loaded
constexpr int kSlowPercent = 120;

struct Plan {
  std::string name;
  int ranks = 0;
  int chunks = 0;
  int micro_batches = 0;
  int slow_rank = -1;

  [[nodiscard]] int ops() const { return chunks * micro_batches; }
  [[nodiscard]] int warm_up(int rank) const {
    const int behind = ranks - 1 - rank;
    return std::min(chunks == 1 ? behind : (2 * behind) + ((chunks - 1) * ranks), ops());
  }
};

// A rank's forwards and backwards, each in the order in which they ran.
struct RankTimes {
  std::array<std::vector<Interval>, 2> ops;
  Nanos clock = 0;
  Nanos busy = 0;
};

using Iteration = std::vector<RankTimes>;

// All ranks number their ops of one direction alike, so the op that feeds another has the same index on the
// neighbouring rank, or is one chunk earlier where the pipeline wraps around.
std::optional<Nanos> input_ready(const Plan& plan, const Iteration& times, int rank, bool backward,
                                 int index) {
  const int first_rank = backward ? plan.ranks - 1 : 0;
  if (rank == first_rank && index / plan.ranks % plan.chunks == 0) return 0;
  const int source = (rank + (backward ? 1 : plan.ranks - 1)) % plan.ranks;
  const int needed = rank == first_rank ? index - plan.ranks : index;
  const std::vector<Interval>& sent = times[source].ops[backward ? 1 : 0];
  return needed < std::ssize(sent) ? std::optional(sent[needed].end + kTransfer) : std::nullopt;
}

bool run_next_op(const Plan& plan, Iteration& times, int rank, bool is_first_iteration, Random& random) {
  RankTimes& own = times[rank];
  const auto forwards = static_cast<int>(own.ops[0].size());
  const auto backwards = static_cast<int>(own.ops[1].size());
  if (backwards == plan.ops()) return false;
  const bool backward = forwards == plan.ops() || forwards > backwards + plan.warm_up(rank);
  const auto ready = input_ready(plan, times, rank, backward, backward ? backwards : forwards);
  if (!ready) return false;
  Nanos length = random.around((backward ? kBackward : kForward) / plan.chunks, 2);
  if (rank == plan.slow_rank) length = length * kSlowPercent / 100;
  if (is_first_iteration && forwards == 0) length += kFirstCall;
  const Nanos start = std::max(own.clock, *ready) + random.between(20 * kMicrosecond, 80 * kMicrosecond);
  own.ops[backward ? 1 : 0].push_back({start, start + length});
  own.clock = start + length;
  own.busy += length;
  return true;
}

Iteration run_iteration(const Plan& plan, std::uint64_t seed, int number) {
  Random random(seed, {plan.chunks, number});
  Iteration times(plan.ranks);
  for (bool moved = true; moved;) {
    moved = false;
    for (int rank = 0; rank < plan.ranks; ++rank) {
      while (run_next_op(plan, times, rank, number == 1, random)) moved = true;
    }
  }
  return times;
}

void write_entry(JsonWriter& json, const Plan& plan, int rank, const RankTimes& times) {
  constexpr double kWeightsGiB = 28;
  constexpr double kMicroBatchGiB = 32;  // on all stages together
  const double held = std::min(plan.warm_up(rank) + 1, plan.ops()) / static_cast<double>(plan.chunks);
  json.begin_object().key("total").millis(times.clock);
  json.key("memory").number(kWeightsGiB + (held * kMicroBatchGiB / plan.ranks));
  for (const int direction : {0, 1}) {
    const std::string name = direction == 0 ? "fwd" : "bwd";
    json.key(name + "_start").begin_array();
    for (const Interval op : times.ops[direction]) json.millis(op.start);
    json.end_array().key(name + "_end").begin_array();
    for (const Interval op : times.ops[direction]) json.millis(op.end);
    json.end_array();
  }
  if (plan.chunks > 1) {
    for (const char* key : {"fwd_minibatch", "fwd_chunk", "bwd_minibatch", "bwd_chunk", "wgrad_start",
                            "wgrad_end", "wgrad_minibatch", "wgrad_chunk"}) {
      json.key(key).begin_array().end_array();
    }
  }
  json.end_object();
}

std::string config_json(const Plan& plan, int iterations) {
  JsonWriter json(1);
  json.begin_object().key("rlinsight_synthetic").boolean(true).key("world_size").integer(plan.ranks);
  for (const char* key : {"dp_size", "tp_size", "ep_size"}) json.key(key).integer(1);
  json.key("pp_size").integer(plan.ranks).key("vp_size").integer(plan.chunks);
  json.key("num_mbs").integer(plan.micro_batches).key("train_iters").integer(iterations);
  return json.end_object().take();
}

void write_truth(JsonWriter& truth, const Iteration& times) {
  truth.begin_object().key("time_ns").integer(std::ranges::max_element(times, {}, &RankTimes::clock)->clock);
  truth.key("busy_ns").begin_array();
  for (const RankTimes& rank : times) truth.integer(rank.busy);
  truth.end_array().end_object();
}

void write_run(const Plan& plan, const Options& options, const std::filesystem::path& folder,
               JsonWriter& truth) {
  const int iterations = options.steps * kIterationsPerStep;
  std::vector<JsonWriter> files(plan.ranks, JsonWriter(2));
  for (JsonWriter& file : files) file.begin_object();
  truth.key(plan.name).begin_array();
  for (int number = 1; number <= iterations; ++number) {
    const Iteration times = run_iteration(plan, options.seed, number);
    for (int rank = 0; rank < plan.ranks; ++rank)
      write_entry(files[rank].key(std::to_string(number)), plan, rank, times[rank]);
    write_truth(truth, times);
  }
  truth.end_array();
  save(folder / plan.name / "config.json", config_json(plan, iterations));
  for (int rank = 0; rank < plan.ranks; ++rank)
    save(folder / plan.name / fmt::format("pp_rank_{}.json", rank), files[rank].end_object().take());
}

}  // namespace
}  // namespace rlinsight::demo::pipeline

namespace rlinsight::demo {

void write_schedule_demo(const Options& options, const std::filesystem::path& folder) {
  if (options.ranks < 2 || options.ranks > pipeline::kMostRanks)
    throw Error(fmt::format("a pipeline takes --ranks from 2 to {}.", pipeline::kMostRanks), ExitCode::Usage);
  if (options.slow_rank >= options.ranks) throw Error("--slow-rank must be below --ranks.", ExitCode::Usage);
  int slow_rank = options.slow_rank;
  if (slow_rank < 0 && !options.healthy)
    slow_rank = static_cast<int>(Random(options.seed, {}).between(0, options.ranks - 1));

  JsonWriter truth(3);
  truth.begin_object().key("slow_rank").integer(options.healthy ? std::nullopt : std::optional(slow_rank));
  truth.key("runs").begin_object();
  for (const int chunks : {1, 2}) {
    const pipeline::Plan plan{chunks == 1 ? "1f1b" : "interleaved", options.ranks, chunks, 2 * options.ranks,
                              slow_rank};
    pipeline::write_run(plan, options, folder, truth);
  }
  save(folder / "truth.json", truth.end_object().end_object().take());
}

}  // namespace rlinsight::demo
