#include <fmt/format.h>

#include <algorithm>

#include "flame_builder.h"
#include "host_stacks.h"
#include "problems.h"
#include "rlinsight/base/home_folders.h"
#include "rlinsight/base/problems.h"
#include "rlinsight/base/text.h"
#include "rlinsight/trace/spans.h"

namespace rlinsight {
namespace flame_merge {
namespace {

// torch names a thread "thread 12 (python)". The number differs on every rank, so the name alone is kept.
std::string thread_label(const HostThread& thread) {
  const FrameName parts = text_frame(thread.name);
  if (parts.name.starts_with("thread ") && !parts.file.empty()) return std::string(parts.file);
  return thread.name.empty() ? fmt::format("thread {}", thread.thread) : thread.name;
}

bool passes(const FlameGroup& group, const StackFilter& filter) {
  return (filter.ranks.is_all() || (group.rank && filter.ranks.contains(*group.rank))) &&
         (filter.stages.empty() || filter.stages.contains(group.stage));
}

// Why the filter cannot judge the profile, which is then left out.
std::optional<Diagnostic> cannot_filter(const StackProfile& profile, const StackFilter& filter) {
  if (filter.idle_only && !profile.knows_idle) {
    return diagnose(problems::kIdleUnknown, profile.file,
                    "flame.parser.idle_only leaves it out, since it has no device activity");
  }
  const std::vector<FlameGroup>& groups = profile.groups.groups();
  std::vector<std::string> missing;
  if (!filter.ranks.is_all() && !groups.front().rank) missing.emplace_back("rank");
  if (!filter.steps.is_all() && !profile.step) missing.emplace_back("step");
  if (!filter.stages.empty() && std::ranges::all_of(groups, &std::string::empty, &FlameGroup::stage))
    missing.emplace_back("stage");
  if (missing.empty()) return std::nullopt;
  return diagnose(
      problems::kStacksUnlabelled, profile.file,
      fmt::format("a filter leaves its stacks out, since they have no {}", joined(missing, " or ")));
}

struct ChosenSteps {
  std::optional<std::int64_t> step;  // one of them if there is any, or else another of the capture's
  std::optional<IntervalSet> times;  // none: the capture is one step
};

ChosenSteps choose_steps(const Trace& trace, const StageTable& stages, const NumberSet& wanted) {
  const std::map<std::int64_t, Interval> steps = steps_of_capture(trace, stages);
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

std::string as_shown(std::string_view recorded) {
  std::string text = valid_utf8(recorded);
  shorten_home_folders(text);
  return text;
}

// Returns where each node of `from` is in `into`.
std::vector<std::uint32_t> graft(const StackTree& from, StackTree& into) {
  std::vector<std::uint32_t> functions(from.function_count());
  for (std::uint32_t index = 0; index < functions.size(); ++index) {
    const FrameName frame = from.name_of(index);
    functions[index] = into.copied_function({as_shown(frame.name), as_shown(frame.file)});
  }
  std::vector<std::uint32_t> nodes;
  nodes.reserve(from.nodes().size());
  for (const auto& [parent, function] : from.nodes())
    nodes.push_back(into.child(parent == FlameNode::kNoParent ? parent : nodes[parent], functions[function]));
  return nodes;
}

}  // namespace
}  // namespace flame_merge

void profile_of_trace(const Trace& trace, const StageTable& stages, StackProfile& profile,
                      const NumberSet& steps) {
  const auto chosen = steps.is_all() ? flame_merge::ChosenSteps{trace.origin.step}
                                     : flame_merge::choose_steps(trace, stages, steps);
  const HostStacks stacks = fold_host_stacks(trace, stages, chosen.times);
  profile.identity = trace.identity;
  profile.step = chosen.step;
  profile.synthetic = trace.origin.synthetic;
  profile.knows_idle = stacks.has_device_data;
  profile.diagnostics = trace.diagnostics;

  std::vector<std::uint32_t> nodes;
  nodes.reserve(stacks.frames.size());
  for (const HostFrame& frame : stacks.frames) {
    const std::uint32_t parent =
        frame.parent == HostFrame::kNoParent ? FlameNode::kNoParent : nodes[frame.parent];
    nodes.push_back(profile.tree.child(parent, profile.tree.function(torch_frame(trace.names[frame.name]))));
  }
  std::map<std::pair<std::uint32_t, ThreadId>, std::uint32_t> groups;
  for (const HostWeight& weight : stacks.weights) {
    const auto [place, is_new] = groups.try_emplace({weight.role, weight.thread});
    if (is_new) {
      place->second = profile.groups.intern({stages.stage_of(stacks.roles[weight.role]), trace.origin.rank,
                                             flame_merge::thread_label(trace.threads[weight.thread])});
    }
    profile.weights[FlameUnit::Milliseconds].add({nodes[weight.frame], place->second,
                                                  static_cast<double>(weight.self),
                                                  static_cast<double>(weight.idle)});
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

void FlameBuilder::add(const StackProfile& profile, const StackFilter& filter, bool is_baseline,
                       Diagnostics& diagnostics) {
  MergedStacks& merged = is_baseline ? baseline_ : run_;
  const std::vector<FlameGroup>& groups = profile.groups.groups();
  const bool other_rank =
      !groups.empty() && groups.front().rank && !filter.ranks.contains(*groups.front().rank);
  if (other_rank || (profile.step && !filter.steps.contains(*profile.step))) return;
  diagnostics.insert(diagnostics.end(), profile.diagnostics.begin(), profile.diagnostics.end());
  if (profile.weights.empty()) return;
  if (const auto reason = flame_merge::cannot_filter(profile, filter)) return diagnostics.push_back(*reason);
  if (!profile.identity.empty()) {
    const auto [first, is_new] = merged.files_by_identity.emplace(profile.identity, profile.file);
    if (!is_new) {
      return diagnostics.push_back(
          diagnose(problems::kDuplicateCapture, profile.file, "it is another export of " + first->second));
    }
  }

  std::vector<std::optional<std::uint32_t>> kept(groups.size());
  for (std::size_t index = 0; index < groups.size(); ++index) {
    if (flame_merge::passes(groups[index], filter)) kept[index] = groups_.intern(groups[index]);
  }
  if (std::ranges::count(kept, std::optional<std::uint32_t>()) == std::ssize(kept)) return;
  const std::vector<std::uint32_t> nodes = flame_merge::graft(profile.tree, tree_);
  for (const FlameUnit unit : {FlameUnit::Samples, FlameUnit::Milliseconds, FlameUnit::Bytes}) {
    for (const FlameWeight& one : profile.weights[unit].weights()) {
      if (const auto group = kept[one.group])
        merged.weights[unit].add(
            {nodes[one.node], *group, filter.idle_only ? one.idle : one.value, one.idle});
    }
  }
  ++merged.files;
  merged.formats.insert(profile.format);
  merged.synthetic |= profile.synthetic;
  merged.knows_idle |= profile.knows_idle;
  merged.idle_only = filter.idle_only;
}

}  // namespace rlinsight
