#include "profile.h"

#include <fmt/format.h>

#include <algorithm>

namespace rlinsight::demo {
namespace {

constexpr int kDevicesPerHost = 8;

Profile placed(Profile profile, int slot, int first_pid) {
  profile.device = slot % kDevicesPerHost;
  profile.pid = first_pid + slot;
  profile.host = fmt::format("node{}", slot / kDevicesPerHost);
  return profile;
}

StagePart stage_part(const sim::StageRun& run, int rank) {
  const sim::Program& program = run.ranks[static_cast<std::size_t>(rank)];
  return {program.scopes.front().name, program.scopes.front().time, &program};
}

}  // namespace

std::vector<Profile> profiles_of(const Plan& plan, const Step& step) {
  const Options& options = plan.options;
  std::vector<Profile> profiles;
  for (int slot = 0; slot < options.replicas * options.replica_ranks; ++slot) {
    Profile profile{&options, plan.engine.layout, step.number, slot / options.replica_ranks,
                    slot % options.replica_ranks};
    StagePart rollout = stage_part(step.rollouts[static_cast<std::size_t>(*profile.replica)], profile.rank);
    // Only its work shows when an engine generated, since verl stops its profiler with the trainer's.
    rollout.time.end = rollout.program->actions.back().device.end;
    profile.time = {rollout.time.start, step.training.back().time.end};
    profile.stages = {rollout};
    profiles.push_back(placed(std::move(profile), slot, 200'000));
  }
  for (int rank = 0; rank < options.ranks; ++rank) {
    Profile profile{&options, plan.trainer.layout, step.number, std::nullopt, rank};
    for (const sim::StageRun& run : step.training) profile.stages.push_back(stage_part(run, rank));
    profile.time = {profile.stages.front().time.start, profile.stages.back().time.end};
    profiles.push_back(placed(std::move(profile), rank, 41'000));
  }
  return profiles;
}

std::vector<Stretch> stretches_of(const sim::Program& program) {
  struct Edge {
    Nanos time = 0;
    int change = 0;
    bool is_comm = false;
  };
  std::vector<Edge> edges;
  for (const sim::Action& action : program.actions) {
    const bool is_comm = action.operation->is_comm();
    if (!is_comm && !action.operation->is_compute()) continue;
    edges.push_back({action.device.start, 1, is_comm});
    edges.push_back({action.device.end, -1, is_comm});
  }
  std::ranges::sort(edges, {}, &Edge::time);
  std::vector<Stretch> stretches;
  int kernels = 0;
  int collectives = 0;
  Nanos since = 0;
  for (const Edge& edge : edges) {
    if (edge.time > since && kernels + collectives > 0)
      stretches.push_back({{since, edge.time}, kernels > 0, collectives > 0});
    (edge.is_comm ? collectives : kernels) += edge.change;
    since = edge.time;
  }
  return stretches;
}

std::string replica_folder(int replica) { return fmt::format("agent_loop_rollout_replica_{}/", replica); }

std::string file_timestamp(Nanos epoch) {
  std::string digits = utc_text(epoch);
  std::erase_if(digits, [](char c) { return c < '0' || c > '9'; });
  return fmt::format("{}{:03}", digits, epoch % kSecond / kMillisecond);
}

}  // namespace rlinsight::demo
