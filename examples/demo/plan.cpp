#include "plan.h"

#include <fmt/format.h>

#include <algorithm>

#include "faults.h"
#include "rlinsight/base/error.h"
#include "simulator/costs.h"

namespace rlinsight::demo {
namespace {

// With this many in a micro-batch, FSDP's transfers hide behind the layers.
constexpr std::int64_t kUsualTokens = 32'768;

sim::Layout chosen_layout(const Options& options) {
  const auto require = [](bool holds, const std::string& rule) {
    if (!holds) throw Error(rule, ExitCode::Usage);
  };
  const int model = options.tensor * options.pipeline;
  const int data = options.ranks / model;
  require(options.slow_rank < options.ranks,
          fmt::format("--slow-rank must be below --ranks, which is {}", options.ranks));
  require(options.ranks % model == 0,
          fmt::format("--ranks must be a multiple of --tensor x --pipeline, which is {}", model));
  require(data % options.expert == 0, fmt::format("--expert must divide the {} data-parallel ranks", data));
  return {options.tensor, options.pipeline, data, options.expert};
}

// The collectives of one layer in one micro-batch, roughly.
int layer_collectives(const sim::Job& job, int passes) {
  const int blocking = (job.layout.tensor > 1 ? 2 : 0) + (job.layout.expert > 1 ? 2 : 0);
  const bool shards = job.layout.data > 1 && job.sharding == sim::Sharding::Fsdp;
  return passes * blocking + (shards ? 2 * passes - 1 : 0);
}

// With the usual number of tokens.
sim::Stage counted_stage(const sim::Job& job, sim::StageKind kind, int kernels) {
  constexpr int kOutsideLayers = 4;  // in a micro-batch
  const int passes = kind == sim::StageKind::Update ? 2 : 1;
  sim::Stage stage{.kind = kind, .layers = 1, .tokens = kUsualTokens};
  stage.layer_kernels = std::clamp(kernels / passes - 3, 1, stage.layer_kernels);
  const int per_layer = passes * stage.layer_kernels + layer_collectives(job, passes);
  if (kind == sim::StageKind::Generate) {
    stage.micro_batches = std::max(kernels / (per_layer + 2), 1);
    return stage;
  }
  // A pipeline needs enough micro-batches to fill it.
  stage.micro_batches =
      std::max(std::clamp(kernels / (30 * passes), 1, 2 + passes), 2 * job.layout.pipeline - 2);
  stage.layers = std::max((kernels / stage.micro_batches - kOutsideLayers + per_layer / 2) / per_layer, 1);
  return stage;
}

Nanos kernels_time(const sim::Job& job, const sim::Stage& stage) {
  return stage.micro_batches * sim::micro_batch_time(job, stage);
}

// Stages take seconds whatever --kernels is, so the fewer the layers, the wider the model.
void widen_model(sim::Job& job, int kernels) {
  constexpr Nanos kForwardPasses = 1800 * kMillisecond;
  const sim::Stage stage = counted_stage(job, sim::StageKind::Inference, kernels);
  const std::int64_t unit = 128 * job.layout.tensor;
  job.hidden = unit;
  while (kernels_time(job, stage) < kForwardPasses) job.hidden += unit;
}

}  // namespace

sim::Stage sized_stage(const sim::Job& job, std::string_view name, sim::StageKind kind, int kernels,
                       Nanos duration) {
  sim::Stage stage = counted_stage(job, kind, kernels);
  stage.name = name;
  stage.tokens = std::max<std::int64_t>(stage.tokens * duration / kernels_time(job, stage), 128);
  return stage;
}

Plan make_plan(const Options& options) {
  Plan plan{.options = options,
            .trainer = {.seed = options.seed,
                        .layout = chosen_layout(options),
                        .sharding = options.ddp ? sim::Sharding::Ddp : sim::Sharding::Fsdp,
                        .fused_sends = options.fused_sends,
                        .start_spread = 4 * kMillisecond},
            .engine = {.layout = {.tensor = options.replica_ranks}}};
  widen_model(plan.trainer, options.kernels);
  plan.engine.hidden = plan.trainer.hidden;

  // A lone rank or replica needs no draw.
  Random random(options.seed, {0});
  const auto rank = static_cast<int>(options.ranks > 1 ? random.between(0, options.ranks - 1) : 0);
  if (!options.healthy && options.replicas > 1)
    plan.tail_replica = static_cast<int>(random.between(0, options.replicas - 1));
  plan.trainer.faults =
      chosen_faults(options, plan.trainer.layout, options.slow_rank >= 0 ? options.slow_rank : rank);
  return plan;
}

}  // namespace rlinsight::demo
