// Turns a capture's host stacks into the profile that a file of stacks would give.
#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "flame_builder.h"
#include "host_stacks.h"
#include "problems.h"
#include "rlinsight/base/text.h"

namespace rlinsight {
namespace flame_trace {
namespace {

// torch names a thread "thread 12 (python)". The number differs on every rank, so the name alone is kept.
std::string thread_label(const HostThread& thread) {
  const FrameName parts = text_frame(thread.name);
  if (parts.name.starts_with("thread ") && !parts.file.empty()) return std::string(parts.file);
  return thread.name.empty() ? fmt::format("thread {}", thread.thread) : thread.name;
}

// The main thread is the first of its name, and torch's thread 0, which never woke, the last.
IdTable<ThreadId, std::string> thread_labels(const Trace& trace) {
  std::vector<ThreadId> order;
  order.reserve(trace.threads.size());
  for (const ThreadId id : trace.threads.ids()) order.push_back(id);
  std::ranges::stable_sort(order, {}, [&](ThreadId id) {
    const HostThread& one = trace.threads[id];
    return std::tuple(one.process, one.thread != trace.origin.pid.value_or(one.process), one.thread <= 0);
  });
  IdTable<ThreadId, std::string> labels(order.size());
  ThreadLabels distinct;
  for (const ThreadId id : order) labels[id] = distinct.next(thread_label(trace.threads[id]));
  return labels;
}

struct ChosenSteps {
  std::optional<std::int64_t> step;  // one of them if there is any, or else another of the capture's
  std::optional<IntervalSet> times;  // none: the capture is one step
};

ChosenSteps choose_steps(const std::vector<HostSpan>& spans, const StageTable& stages,
                         const NumberSet& wanted) {
  const std::map<std::int64_t, Interval> steps = steps_of_capture(spans, stages);
  if (steps.empty()) return {};
  if (steps.size() == 1) return {steps.begin()->first};
  std::int64_t step = steps.begin()->first;
  std::vector<Interval> times;
  for (const auto& [number, time] : steps) {
    if (!wanted.contains(number)) continue;
    step = number;
    times.push_back(time);
  }
  return {step, IntervalSet(std::move(times))};
}

void report_oddities(const HostStacks& stacks, StackProfile& profile) {
  if (stacks.unclosed_calls > 0) {
    profile.diagnostics.push_back(
        diagnose(problems::kUnclosedCalls, profile.file,
                 fmt::format("the profiler missed the end of {}", counted(stacks.unclosed_calls, "call")),
                 stacks.unclosed_calls));
  }
  if (stacks.overlapping_events > 0) {
    profile.diagnostics.push_back(diagnose(problems::kOverlappingEvents, profile.file,
                                           fmt::format("it has {} that outlast the event they start in",
                                                       counted(stacks.overlapping_events, "host event")),
                                           stacks.overlapping_events));
  }
  if (profile.weights.empty() && !any_loss(profile.diagnostics)) {
    profile.diagnostics.push_back(diagnose(
        problems::kNoStacks, profile.file,
        "it has no host events. Profile with CPU activity, and with stacks to see Python functions"));
  }
}

}  // namespace
}  // namespace flame_trace

void profile_of_trace(const Trace& trace, const std::vector<HostSpan>& spans, const StageTable& stages,
                      StackProfile& profile, const NumberSet& steps) {
  const auto chosen = steps.is_all() ? flame_trace::ChosenSteps{trace.origin.step}
                                     : flame_trace::choose_steps(spans, stages, steps);
  const HostStacks stacks = fold_host_stacks(trace, spans, chosen.times);
  profile.identity = trace.identity;
  profile.step = chosen.step;
  profile.synthetic = trace.origin.synthetic;
  profile.diagnostics = trace.diagnostics;
  for (std::size_t role = 0; role < stacks.device_times.size(); ++role) {
    const auto [recorded, waited] = stacks.device_times[role];
    if (recorded == 0) continue;
    profile.device_times.push_back({{stages.stage_of(stacks.roles[role]), trace.origin.rank},
                                    static_cast<double>(recorded),
                                    static_cast<double>(waited)});
  }

  std::vector<std::uint32_t> nodes;
  nodes.reserve(stacks.frames.size());
  for (const HostFrame& frame : stacks.frames) {
    const std::uint32_t parent =
        frame.parent == HostFrame::kNoParent ? FlameNode::kNoParent : nodes[frame.parent];
    nodes.push_back(profile.tree.child(parent, profile.tree.function(torch_frame(trace.names[frame.name]))));
  }
  const auto labels = flame_trace::thread_labels(trace);
  std::map<std::pair<std::uint32_t, ThreadId>, std::uint32_t> groups;
  for (const HostWeight& weight : stacks.weights) {
    const auto [place, is_new] = groups.try_emplace({weight.role, weight.thread});
    if (is_new) {
      const std::string& role = stacks.roles[weight.role];
      const auto replica = trace.origin.replica ? trace.origin.replica : replica_in(role);
      place->second =
          profile.groups.intern({stages.stage_of(role), trace.origin.rank, labels[weight.thread], replica});
    }
    profile.weights[FlameUnit::Milliseconds].add(
        {nodes[weight.frame], place->second, static_cast<double>(weight.self),
         static_cast<double>(weight.idle), static_cast<double>(weight.waiting)});
  }
  flame_trace::report_oddities(stacks, profile);
}

}  // namespace rlinsight
