#include "memory_job.h"

#include <algorithm>
#include <utility>

#include "simulator/run.h"

namespace rlinsight::demo::memory {
namespace {

enum SiteId : std::uint8_t { Attention, Mlp, Norm, Logits, Gradient, Leak, Cache };

constexpr Nanos kStageLength = 2 * kSecond;
constexpr Nanos kStagePeriod = kStageLength + 200 * kMillisecond;
// A step runs the last of these, as many as it has stages.
constexpr std::array<std::string_view, kMostStages> kStages{"compute_rm_score",     "compute_values",
                                                            "critic_update",        "actor_compute_log_prob",
                                                            "ref_compute_log_prob", "actor_update"};

Nanos stage_start(const Options& options, int step, int position) {
  return sim::kJobStart + (Nanos{step} * (options.stages + 1) + position) * kStagePeriod;
}

// A caching allocator: it reserves in large pieces, and gives none back.
class Allocator {
 public:
  Allocator(std::int64_t held, Random random) : random_(random), level_{0, held, reserve_for(held)} {
    history_.before = level_;
  }

  // Spreads about two events for each of `blocks` over the stage.
  void begin_stage(std::string_view name, Nanos start, int blocks) {
    history_.stages.push_back({std::string(name), {start, start + kStageLength}});
    level_.time = start;
    tick_ = kStageLength / (2 * blocks + 8) / kMicrosecond * kMicrosecond;
  }

  std::size_t allocate(std::size_t site, std::int64_t size) {
    size = std::max<std::int64_t>(size / 512, 1) * 512;
    level_.time += tick_;
    level_.allocated += size;
    level_.reserved = std::max(level_.reserved, reserve_for(level_.allocated));
    history_.events.push_back({history_.blocks.size()});
    history_.blocks.push_back({size, site, level_});
    return history_.blocks.size() - 1;
  }

  void release(std::size_t block) {
    level_.time += tick_;
    level_.allocated -= history_.blocks[block].size;
    history_.blocks[block].end = level_;
    history_.events.push_back({block, true});
  }

  std::int64_t about(std::int64_t size) { return random_.around(size, 20); }
  void end_step() { history_.step_ends.push_back(history_.events.size()); }
  History finish() { return std::move(history_); }

 private:
  static std::int64_t reserve_for(std::int64_t allocated) { return (allocated / kGibibyte + 2) * kGibibyte; }

  Random random_;
  History history_;
  Level level_;
  Nanos tick_ = 0;
};

// Each layer frees what the layer before it made.
void infer(Allocator& allocator, int blocks) {
  std::size_t previous = allocator.allocate(Norm, allocator.about(64 * kMebibyte));
  for (int index = 2; index < blocks; ++index) {
    const auto site = static_cast<std::size_t>(index % 3);
    const std::size_t next = allocator.allocate(site, allocator.about((site == Mlp ? 420 : 110) * kMebibyte));
    allocator.release(std::exchange(previous, next));
  }
  const std::size_t logits = allocator.allocate(Logits, allocator.about(2400 * kMebibyte));
  allocator.release(previous);
  allocator.release(logits);
}

// The forward pass keeps its activations, and the backward pass frees them in reverse.
void train(Allocator& allocator, int blocks, bool leaks) {
  const int layers = std::max(blocks / 2, 1);
  std::vector<std::size_t> saved;
  for (int layer = 0; layer < layers; ++layer) {
    const auto site = static_cast<std::size_t>(layer % 3);
    saved.push_back(allocator.allocate(site, allocator.about((site == Mlp ? 24 : 9) * kGibibyte / layers)));
  }
  const std::size_t logits = allocator.allocate(Logits, allocator.about(4800 * kMebibyte));
  if (leaks) allocator.allocate(Leak, kLeakPerStep);
  allocator.release(logits);
  for (; !saved.empty(); saved.pop_back()) {
    const std::size_t gradient = allocator.allocate(Gradient, allocator.about(160 * kMebibyte));
    allocator.release(saved.back());
    allocator.release(gradient);
  }
}

void generate(Allocator& allocator, int blocks) {
  const std::size_t cache = allocator.allocate(Cache, 20 * kGibibyte);
  infer(allocator, blocks);
  allocator.release(cache);
}

}  // namespace

const std::vector<Site>& sites() {
  constexpr Frame kWorker{"verl/workers/engine_workers.py", 212, "run_stage"};
  constexpr Frame kBatch{"verl/workers/engine/fsdp.py", 540, "forward_backward_batch"};
  constexpr Frame kModel{"models/decoder.py", 388, "forward"};
  constexpr Frame kLinear{"torch/nn/modules/linear.py", 125, "forward"};
  static const std::vector<Site> kSites{
      {"aten::bmm", {{"models/attention.py", 171, "attend"}, kModel, kBatch, kWorker}},
      {"aten::linear", {kLinear, {"models/mlp.py", 47, "forward"}, kModel, kBatch, kWorker}},
      {"aten::mul", {{"models/norm.py", 63, "rms_norm"}, kModel, kBatch, kWorker}},
      {"aten::linear", {kLinear, {"models/decoder.py", 455, "logits"}, kBatch, kWorker}},
      {"aten::mm", {{"torch/autograd/graph.py", 824, "_engine_run_backward"}, kBatch, kWorker}},
      {"aten::clone", {{"recipe/metrics.py", 31, "remember_entropy"}, kBatch, kWorker}},
      {"aten::zeros", {{"rollout/cache.py", 88, "wake_up"}, kWorker}},
  };
  return kSites;
}

History simulate_trainer(const Options& options, int rank, bool leaks) {
  Allocator allocator(18 * kGibibyte, Random(options.seed, {0, rank}));
  for (int step = 0; step < options.steps; ++step) {
    for (int position = 0; position < options.stages; ++position) {
      const std::string_view stage = kStages.at(kMostStages - options.stages + position);
      allocator.begin_stage(stage, stage_start(options, step, position + 1), options.kernels);
      if (stage.ends_with("update")) {
        train(allocator, options.kernels, leaks && stage == kStages.back());
      } else {
        infer(allocator, options.kernels);
      }
    }
    allocator.end_step();
  }
  return allocator.finish();
}

History simulate_rollout(const Options& options, int replica, int rank) {
  Allocator allocator(8 * kGibibyte, Random(options.seed, {1, replica, rank}));
  for (int step = 0; step < options.steps; ++step) {
    allocator.begin_stage("rollout_generate", stage_start(options, step, 0), options.kernels);
    generate(allocator, options.kernels);
    allocator.end_step();
  }
  return allocator.finish();
}

}  // namespace rlinsight::demo::memory
