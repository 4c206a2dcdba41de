#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>

#include "faults.h"
#include "kinds.h"
#include "rlinsight/base/error.h"
#include "rlinsight/base/log.h"

namespace rlinsight::demo {
namespace {

void declare_options(CLI::App& app, Options& options) {
  app.option_defaults()->always_capture_default();
  app.add_option("--seed", options.seed, "The same seed and options give the same bytes");
  app.add_option("--ranks", options.ranks, "Training ranks")->check(CLI::Range(1, 65'536));
  app.add_option("--replicas", options.replicas, "Rollout replicas")->check(CLI::Range(0, 4096));
  app.add_option("--replica-ranks", options.replica_ranks, "Ranks in a replica")->check(CLI::Range(1, 64));
  app.add_option("--steps", options.steps, "Training steps; a log has at least 120")
      ->check(CLI::Range(1, 10'000));
  app.add_option("--stages", options.stages,
                 "Training stages in a step; those beyond 3 are named as by verl 0.8")
      ->check(CLI::Range(1, kMostStages));
  app.add_option("--kernels", options.kernels,
                 "Device events in a span, roughly; memory: allocations in a stage; msprobe: ops in a dump")
      ->check(CLI::Range(1, 1'000'000));
  auto* slow_rank = app.add_option("--slow-rank", options.slow_rank,
                                   "The rank with the fault: the straggler, the leak, the overflow or the "
                                   "busiest stage. By default the seed chooses")
                        ->check(CLI::Range(0, 65'535))
                        ->default_str("");
  auto* fault = app.add_option("--fault", options.faults,
                               "job, torch, mstx, nvtx: KIND or KIND:RANK, once for each fault. Kinds: " +
                                   fault_kind_names())
                    ->delimiter(',')
                    ->allow_extra_args(false)
                    ->default_str("slow_device");
  auto* fault_from =
      app.add_option("--fault-from", options.fault_from,
                     "job, torch, mstx, nvtx: the first step that has the training ranks' faults")
          ->check(CLI::Range(1, 10'000));
  app.add_flag("--healthy", options.healthy, "Plant no fault")->excludes(slow_rank, fault, fault_from);
  app.add_option("--profile-steps", options.profile_steps, "job: the steps to profile, as in 24,38")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::Range(1, 10'000))
      ->default_str("");
  app.add_option("--tensor", options.tensor, "job, torch, mstx, nvtx: ranks in a tensor-parallel group")
      ->check(CLI::Range(1, 64));
  app.add_option("--pipeline", options.pipeline, "job, torch, mstx, nvtx: pipeline stages")
      ->check(CLI::Range(1, 64));
  app.add_option("--expert", options.expert, "job, torch, mstx, nvtx: ranks in an expert-parallel group")
      ->check(CLI::Range(1, 65'536));
  app.add_flag("--ddp", options.ddp,
               "job, torch, mstx, nvtx: all-reduce gradients, instead of FSDP's sharding");
  app.add_flag("--fused-sends", options.fused_sends,
               "job, torch, mstx, nvtx: batch a pipeline's sends and receives");
  app.add_flag("--device-only", options.device_only,
               "Leave out host operators, launches and flows; memory: leave out Ascend's call stacks");
  app.add_flag("--text", options.text, "mstx: write trace_view.json for training ranks too");
  app.add_option("--experts", options.experts, "gmm: experts in a layer")->check(CLI::Range(2, 4096));
  app.add_option("--layers", options.layers, "gmm: MoE layers")->check(CLI::Range(1, 1024));
  app.add_option("--group-list-type", options.group_list_type, "gmm: 0 is cumulative sums, 1 counts, 2 pairs")
      ->check(CLI::Range(0, 2));
}

// Files of an earlier run would be read as part of this one, and they are not ours to delete.
void require_empty(const std::filesystem::path& folder) {
  if (!std::filesystem::exists(folder)) return;
  if (std::filesystem::is_directory(folder) && std::filesystem::is_empty(folder)) return;
  throw Error(fmt::format("{} is not an empty folder. Remove it, or name a new one.", folder.string()));
}

ExitCode run_demo(int argc, char** argv) {
  CLI::App app("Writes synthetic logs and profiles of a simulated verl job.", "rlinsight-demo");
  std::vector<std::string> kind_names;
  std::string footer = "Kinds:";
  for (const Kind& kind : kinds()) {
    kind_names.emplace_back(kind.name);
    footer += fmt::format("\n  {:<10}{}", kind.name, kind.summary);
  }
  std::string kind_name;
  std::string folder;
  Options options;
  app.footer(footer);
  app.add_option("KIND", kind_name, "What to write")->required()->check(CLI::IsMember(kind_names));
  app.add_option("FOLDER", folder, "A new or empty folder")->required();
  declare_options(app, options);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? ExitCode::Done : ExitCode::Usage;
  }

  require_empty(folder);
  std::ranges::find(kinds(), kind_name, &Kind::name)->write(options, std::filesystem::absolute(folder));
  log::info(fmt::format("Wrote synthetic {} files to {}", kind_name, folder));
  return ExitCode::Done;
}

}  // namespace
}  // namespace rlinsight::demo

int main(int argc, char** argv) {
  try {
    return static_cast<int>(rlinsight::demo::run_demo(argc, argv));
  } catch (const rlinsight::Error& error) {
    rlinsight::log::error(error.what());
    return static_cast<int>(error.code());
  } catch (const std::exception& error) {
    rlinsight::log::error(error.what());
    return static_cast<int>(rlinsight::ExitCode::Failed);
  }
}
