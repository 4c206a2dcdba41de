// The settings are those of verl's trainer/config/_generated_ppo_trainer.yaml.
#include "idle_advice.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "rlinsight/base/stage_table.h"
#include "rlinsight/base/text.h"
#include "stage_runs.h"

namespace rlinsight {
namespace {

// The sizes of a stage's micro-batches: fixed, and with use_dynamic_bsz.
struct MicroBatchKeys {
  std::string_view stage;
  std::string_view size;
  std::string_view tokens;
};

constexpr std::array<MicroBatchKeys, 5> kMicroBatchKeys{{
    {"actor_update", "actor_rollout_ref.actor.ppo_micro_batch_size_per_gpu", "ppo_max_token_len_per_gpu"},
    {"actor_compute_log_prob", "actor_rollout_ref.rollout.log_prob_micro_batch_size_per_gpu",
     "log_prob_max_token_len_per_gpu"},
    {"ref_compute_log_prob", "actor_rollout_ref.ref.log_prob_micro_batch_size_per_gpu",
     "log_prob_max_token_len_per_gpu"},
    {"critic_update", "critic.ppo_micro_batch_size_per_gpu", "ppo_max_token_len_per_gpu"},
    {"compute_values", "critic.forward_micro_batch_size_per_gpu", "forward_max_token_len_per_gpu"},
}};

std::string fewer_launches(const IdleSetting& setting) {
  if (setting.verl_stage == kRolloutStage)
    return "let the engine replay CUDA graphs: in verl, actor_rollout_ref.rollout.enforce_eager must be "
           "false";
  if (setting.is_engine) return "let the engine replay CUDA graphs for batches of this size";
  const auto* const keys = std::ranges::find(kMicroBatchKeys, setting.verl_stage, &MicroBatchKeys::stage);
  if (keys == kMicroBatchKeys.end())
    return "give each launch more work with larger batches, or launch less with captured graphs or "
           "torch.compile";
  return fmt::format("give each launch more work: in verl, raise {}, or with dynamic batch sizes {}",
                     keys->size, keys->tokens);
}

std::string small_launches_advice(const IdleSetting& setting) {
  const std::string text = fewer_launches(setting);
  if (setting.traces_python)
    return fmt::format("Profile again without stacks, and if the device still waits, {}.", text);
  return capitalised(text) + ".";
}

std::string operator_advice(const std::string& name) {
  if (name.starts_with("Dequeue@"))
    return "See in the longest gaps what torch_npu's queue does; if it compiles operators, call "
           "torch_npu.npu.set_compile_mode(jit_compile=False).";
  return fmt::format(
      "See with preset=flame why {} takes so long on the host: it may compute on the CPU, or load "
      "or tune kernels on its first calls.",
      name);
}

}  // namespace

bool is_verls_own(std::string_view stage) {
  return stage == kRolloutStage || std::ranges::count(kMicroBatchKeys, stage, &MicroBatchKeys::stage) > 0;
}

std::string host_cause_advice(const HostCause& cause, const IdleSetting& setting) {
  const std::string name = cause.name.empty() ? "that code" : cause.name;
  switch (cause.activity) {
    case HostActivity::Operator:
      return operator_advice(name);
    case HostActivity::Function:
      return fmt::format(
          "Make {} faster, or run it while the device still has work; preset=flame shows what it calls.",
          name);
    case HostActivity::Synchronisation:
      return fmt::format(
          "Synchronise less often{}: keep values on the device, and read them once at the end.",
          cause.name.empty() ? "" : " at " + cause.name);
    case HostActivity::GarbageCollection:
      return cause.name.empty()
                 ? "Call gc.freeze() after start-up, or raise gc.set_threshold() and collect between steps."
                 : fmt::format("Call gc.collect() less often in {}, or gc.freeze() after start-up.", name);
    case HostActivity::Allocation:
      return "Let the allocator keep its blocks: warm up before profiling, call empty_cache() less often, "
             "and if "
             "memory is nearly full, use smaller batches or expandable_segments.";
    case HostActivity::SmallLaunches:
      return small_launches_advice(setting);
    case HostActivity::HostCollective:
      return "Check whether a late rank holds up gloo's collectives, and if not, move them to the device's "
             "backend "
             "or run them asynchronously.";
    case HostActivity::DataLoading:
      return fmt::format(
          "Give the DataLoader more workers ({}), or make each sample cheaper to load.",
          is_verls_own(setting.verl_stage) ? "in verl, data.dataloader_num_workers" : "num_workers");
    case HostActivity::Profiler:
      return "Profile more steps, since the job does not spend this time without the profiler.";
    case HostActivity::Unknown:
      break;
  }
  if (setting.traces_python)
    return "Sample the process with py-spy --native, since no recorded function covers the wait.";
  return "Profile again with Python stacks, or put ranges around the host's work, to see what it does.";
}

}  // namespace rlinsight
