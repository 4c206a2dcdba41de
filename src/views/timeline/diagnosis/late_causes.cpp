// Why a rank is late: its operators and its host, set against those of its typical peer in the same steps.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "idle_advice.h"
#include "late_ranks.h"
#include "rlinsight/base/stage_table.h"
#include "rlinsight/base/text.h"
#include "rlinsight/trace/format.h"

namespace rlinsight {
namespace {

struct LoadPair {
  OperatorLoad own;
  OperatorLoad peer;
};

// How the extra time of the late ranks divides, in nanoseconds.
struct ExtraWork {
  double peer = 0;  // all of the peer's time
  double extra = 0;
  double by_calls = 0;
  double by_shapes = 0;
  double by_data = 0;  // in operators whose work depends on more than their shapes
  std::string_view data_operator;
  double in_experts = 0;
  double unlike = 0;  // all time of the operators whose calls or shapes differ, or are not known
  // Of the other operators that have shapes: their time, and what the peer would take for the same shapes.
  double sized = 0;
  double sized_at_peer = 0;
  double steady_peer = 0;  // the peer's time in those others, with shapes or not
};

// Attention grows with the square of each sequence in a packed batch, and experts get what the router sends.
bool depends_on_data(std::string_view name) {
  constexpr std::array<std::string_view, 4> kWords{"attention", "attn", "flash", "fmha"};
  const std::string letters = lowercase(name);
  return is_expert_operator(name) ||
         std::ranges::any_of(kWords, [&](std::string_view word) { return contains(letters, word); });
}

// That of the tensor which differs most: the weights of a product stay as they are. None without shapes.
std::optional<double> growth_of(const LoadPair& pair) {
  std::optional<double> growth;
  for (const auto elements : {&OperatorLoad::first, &OperatorLoad::second, &OperatorLoad::third}) {
    if (pair.own.*elements <= 0 || pair.peer.*elements <= 0) continue;
    const double ratio = pair.own.*elements / pair.peer.*elements;
    if (!growth || std::abs(std::log(ratio)) > std::abs(std::log(*growth))) growth = ratio;
  }
  return growth;
}

std::map<std::uint32_t, LoadPair> loads_of(const std::vector<LateStep>& steps) {
  std::map<std::uint32_t, LoadPair> loads;
  for (const LateStep& step : steps) {
    for (const Span* span : step.own->run->spans) {
      for (const OperatorLoad& load : span->loads) loads[load.name].own.add(load);
    }
    for (const Span* span : step.peers->typical->spans) {
      for (const OperatorLoad& load : span->loads) loads[load.name].peer.add(load);
    }
  }
  return loads;
}

ExtraWork extra_work_of(const Timeline& timeline, const std::vector<LateStep>& steps) {
  ExtraWork work;
  double only_own = 0;
  double only_peer = 0;
  double most_by_data = 0;
  for (const auto& [name, pair] : loads_of(steps)) {
    const auto own = static_cast<double>(pair.own.time);
    const auto peer = static_cast<double>(pair.peer.time);
    work.peer += peer;
    work.extra += own - peer;
    if (is_expert_operator(timeline.names[name])) work.in_experts += own - peer;
    if (!(std::abs(growth_of(pair).value_or(0) - 1) <= 0.05)) work.unlike += std::max(own, peer);
    if (pair.own.calls == 0 || pair.peer.calls == 0) {
      only_own += own;
      only_peer += peer;
      continue;
    }
    const double calls = static_cast<double>(pair.own.calls) / static_cast<double>(pair.peer.calls);
    const std::optional<double> growth = growth_of(pair);
    const double explained = std::min(peer * (growth.value_or(calls) - 1), std::max(own - peer, 0.0));
    (calls * calls > growth.value_or(1) && calls > 1 ? work.by_calls : work.by_shapes) += explained;
    if (depends_on_data(timeline.names[name])) {
      const double rest = own - peer - explained;
      work.by_data += rest;
      if (rest > most_by_data) work.data_operator = timeline.names[name];
      most_by_data = std::max(most_by_data, rest);
      continue;
    }
    work.steady_peer += peer;
    work.sized += growth ? own : 0;
    work.sized_at_peer += peer * growth.value_or(0);
  }
  // Kernels that replace each other, as a library's choices for two shapes do, are no further calls.
  if (only_peer < only_own / 4) work.by_calls += only_own - only_peer;
  return work;
}

// The ranks of a tensor-parallel group get the same tokens, and an equal share of each layer.
std::optional<std::uint32_t> faster_twin(const DiagnosisContext& context,
                                         const std::vector<LateStep>& steps) {
  const Graph& graph = context.graph;
  const std::uint32_t worker = steps.front().own->run->worker;
  const auto is_own = [&](std::uint32_t lane) { return graph.lanes[lane].worker == worker; };
  for (std::size_t group = 0; group < graph.groups.size(); ++group) {
    const std::vector<std::uint32_t>& lanes = graph.groups[group].lanes;
    if (context.layout.roles[group] != GroupRole::Tensor || std::ranges::none_of(lanes, is_own)) continue;
    // Data parallelism that does not overlap its all-reduces looks the same, if it is the only kind.
    const bool is_named = graph.groups[group].recorded != nullptr &&
                          role_in_description(graph.groups[group].recorded->description) == GroupRole::Tensor;
    if (!is_named && !context.layout.sizes.data) continue;
    for (const std::uint32_t lane : lanes) {
      const auto is_faster = [&](const LateStep& step) {
        const auto twin = std::ranges::find(step.peers->samples, graph.lanes[lane].worker,
                                            [](const PeerSample& one) { return one.run->worker; });
        return step.own->run->worker == worker && twin != step.peers->samples.end() &&
               step.own->value - twin->value >= step.own->excess / 2;
      };
      if (std::ranges::all_of(steps, is_faster)) return graph.lanes[lane].worker;
    }
  }
  return std::nullopt;
}

// How much larger its tensor-parallel messages are, which grow with the tokens.
double growth_of_activations(const DiagnosisContext& context, const std::vector<LateStep>& steps) {
  double own = 0;
  double peer = 0;
  for (const LateStep& step : steps) {
    for (const Span* span : step.own->run->spans)
      own += context.span_calls[context.index_of(*span)].activations;
    for (const Span* span : step.peers->typical->spans)
      peer += context.span_calls[context.index_of(*span)].activations;
  }
  return peer > 0 ? own / peer - 1 : 0;
}

std::string share_text(double share) { return fmt::format("{:.0f}%", 100 * share); }

LateCause slow_device(const LateStep& step, std::string evidence) {
  const std::string& host = step.own->run->capture->origin.host;
  return {"slow_device", std::move(evidence),
          fmt::format(
              "Check that device{} for throttling, errors and other processes ({}), or move the job off it.",
              host.empty() ? "" : " on " + shortened(host, 60),
              find_trace_format(step.own->run->capture->format)->device_check)};
}

std::string shapes_advice(const Stage& stage, const Capture& capture) {
  const std::string_view tool = find_trace_format(capture.format)->verl_tool;
  const std::string how = is_verls_own(stage.name) && !tool.empty()
                              ? fmt::format("with shapes in the profiler's tool_config.{}.contents", tool)
                              : "with record_shapes=True";
  return fmt::format(
      "Check that device for throttling, and that rank's batch for more tokens; record {} to tell which.",
      how);
}

// Where the host sets the pace, further calls show on it and not on the device.
bool has_more_calls(const std::vector<LateStep>& steps) {
  double own = 0;
  double peer = 0;
  for (const auto& [name, pair] : loads_of(steps)) {
    own += static_cast<double>(pair.own.calls);
    peer += static_cast<double>(pair.peer.calls);
  }
  double share = 0;
  for (const LateStep& step : steps)
    share += step.peers->share(*step.own) / static_cast<double>(steps.size());
  return peer > 0 && own / peer - 1 >= std::max(share / 2, 0.05);
}

// The cause in which the late ranks' devices wait longest beyond their peers'.
std::optional<HostCause> extra_host_cause(const std::vector<LateStep>& steps) {
  std::map<std::pair<HostActivity, std::string_view>, Nanos> times;
  const auto add = [&](const WorkerRun& run, Nanos sign) {
    for (const Span* span : run.spans) {
      for (const auto* causes : {&span->host_causes, &span->causes_before}) {
        for (const HostCause& cause : *causes) times[{cause.activity, cause.name}] += sign * cause.time;
      }
    }
  };
  Nanos excess = 0;
  for (const LateStep& step : steps) {
    add(*step.own->run, 1);
    add(*step.peers->typical, -1);
    excess += step.own->excess;
  }
  const auto most = std::ranges::max_element(times, {}, [](const auto& entry) { return entry.second; });
  if (most == times.end() || 2 * most->second < excess) return std::nullopt;
  return HostCause{most->first.first, std::string(most->first.second), most->second};
}

}  // namespace

bool is_expert_operator(std::string_view name) {
  constexpr std::array<std::string_view, 4> kWords{"grouped", "moe", "gmm", "expert"};
  const std::string letters = lowercase(name);
  return std::ranges::any_of(kWords, [&](std::string_view word) { return contains(letters, word); });
}

std::string expert_advice() {
  return "See with the heatmap view which experts get the most tokens, and spread those over the ranks or "
         "balance the router.";
}

std::optional<LateCause> slow_on_same_operators(const DiagnosisContext& context,
                                                const std::vector<LateStep>& steps) {
  const ExtraWork work = extra_work_of(context.timeline, steps);
  if (work.peer <= 0 || work.unlike > work.peer / 4) return std::nullopt;
  const LateCause cause = cause_of_work(context, steps);
  return cause.name == "slow_device" ? std::optional(cause) : std::nullopt;
}

std::string balancing_advice(const Stage& stage) {
  if (stage.name == kRolloutStage)
    return "Spread the requests evenly over that engine's ranks, by their tokens.";
  if (!is_verls_own(stage.name))
    return "Give each rank and micro-batch an equal load, by tokens and the squares of sequence lengths, not "
           "by samples.";
  const bool is_critic = contains(stage.name, "critic") || contains(stage.name, "values");
  return fmt::format(
      "Check that trainer.balance_batch is true, and size micro-batches by tokens with "
      "{}.use_dynamic_bsz=true.",
      is_critic ? "critic" : "actor_rollout_ref.actor");
}

LateCause cause_of_work(const DiagnosisContext& context, const std::vector<LateStep>& steps) {
  const Stage& stage = context.timeline.stages[steps.front().peers->stage_run->stage];
  const ExtraWork work = extra_work_of(context.timeline, steps);
  const auto more_work = [&](std::string evidence) {
    return LateCause{"more_work", std::move(evidence),
                     work.in_experts > work.extra / 2 ? expert_advice() : balancing_advice(stage)};
  };
  if (work.peer > 0 && work.extra > 0) {
    const double share = work.extra / work.peer;
    const double slowdown = work.sized_at_peer >= work.peer / 4 ? work.sized / work.sized_at_peer - 1 : 0;
    if (slowdown >= std::max(share / 2, 0.025))
      return slow_device(steps.front(),
                         fmt::format("its device takes {} longer for the same work", share_text(slowdown)));
    if (slowdown >= std::max(share / 4, 0.05) && work.by_calls + work.by_shapes >= work.extra / 4) {
      return slow_device(
          steps.front(),
          fmt::format("it has {} more work, and its device also takes {} longer for the same work",
                      share_text((work.by_calls + work.by_shapes) / work.peer), share_text(slowdown)));
    }
    if (work.by_calls + work.by_shapes >= work.extra / 2)
      return more_work(work.by_calls > work.by_shapes ? "it makes more calls"
                                                      : "its operators get larger shapes");
    // On a slow device the other kernels would take longer too.
    if (work.by_calls + work.by_shapes + work.by_data >= 0.8 * work.extra && work.by_data > 0 &&
        work.steady_peer >= 0.4 * work.peer) {
      return more_work(fmt::format("only kernels whose work depends on the data take longer, most of all {}",
                                   short_kernel_name(work.data_operator)));
    }
    if (const double growth = growth_of_activations(context, steps); growth >= share / 2)
      return more_work(
          fmt::format("it has more tokens, by its {} larger tensor-parallel messages", share_text(growth)));
    if (const auto twin = faster_twin(context, steps); twin && !context.layout.sizes.expert) {
      return slow_device(steps.front(),
                         fmt::format("its device is slower than that of {}, which shares its tokens",
                                     workers_words(context.timeline, {*twin})));
    }
  }
  if (work.sized > work.peer / 4) {
    return {"", "its shapes do not tell a slow device from more work",
            "Compare its kernels with a peer's on the page, and check that device for throttling."};
  }
  return {"", "the capture cannot tell a slow device from more work",
          shapes_advice(stage, *steps.front().own->run->capture)};
}

LateCause cause_on_host(const DiagnosisContext& context, const std::vector<LateStep>& steps) {
  const WorkerRun& run = *steps.front().own->run;
  const Stage& stage = context.timeline.stages[steps.front().peers->stage_run->stage];
  if (has_more_calls(steps))
    return {"more_work", "it makes more calls, which its host must launch", balancing_advice(stage)};
  if (run.has_device_data && std::ranges::none_of(run.capture->devices, [](const DeviceRow& row) {
        return row.host_wait.has_value();
      })) {
    return {"", "its device idles, and the capture has no launches to tell why",
            "Record the host's activity too, with stacks, to see what that rank's host does."};
  }
  const std::string late = run.has_device_data ? "its host launches late" : "its host is late";
  const HostCause cause = extra_host_cause(steps).value_or(HostCause{});
  if (cause.activity == HostActivity::Unknown || cause.activity == HostActivity::SmallLaunches) {
    return {"host",
            cause.activity == HostActivity::Unknown ? late : late + ", a little at each of many launches",
            "Look for other load on that host's cores, and if there is none, record that rank with Python "
            "stacks."};
  }
  const bool is_collector = cause.activity == HostActivity::GarbageCollection && cause.name.empty();
  return {
      "host", fmt::format("{}, spending the time {}", late, host_cause_words(cause)),
      is_collector
          ? "Call gc.disable(), and gc.collect() on all ranks at the same point, so that they pause together."
          : host_cause_advice(cause, {.verl_stage = stage.name})};
}

}  // namespace rlinsight
