#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "flame_builder.h"
#include "problems.h"
#include "rlinsight/base/home_folders.h"
#include "rlinsight/base/problems.h"
#include "rlinsight/base/text.h"

namespace rlinsight {
namespace flame_merge {
namespace {

bool passes(const FlameGroup& group, const StackFilter& filter) {
  return (filter.ranks.is_all() || (group.rank && filter.ranks.contains(*group.rank))) &&
         (filter.stages.empty() || filter.stages.contains(group.stage));
}

bool is_filtered_out(const StackProfile& profile, const StackFilter& filter) {
  const std::vector<FlameGroup>& groups = profile.groups.groups();
  const auto is_other_rank = [&](const FlameGroup& group) {
    return group.rank && !filter.ranks.contains(*group.rank);
  };
  return (!groups.empty() && std::ranges::all_of(groups, is_other_rank)) ||
         (profile.step && !filter.steps.contains(*profile.step));
}

FlameWeight kept_part(const FlameWeight& weight, std::uint32_t node, std::uint32_t group,
                      const StackProfile& profile, const StackFilter& filter) {
  if (profile.idle_only) return {node, group, weight.value, weight.value};
  if (filter.idle_only) return {node, group, weight.idle, weight.idle};
  return {node, group, weight.value, weight.idle, weight.waiting};
}

// Why the filter cannot judge the profile, which is then left out.
std::optional<Diagnostic> cannot_filter(const StackProfile& profile, const StackFilter& filter) {
  if (filter.idle_only && profile.device_times.empty() && !profile.idle_only) {
    return diagnose(problems::kIdleUnknown, profile.file,
                    "flame.parser.idle_only leaves it out, since it does not tell when a device worked");
  }
  const std::vector<FlameGroup>& groups = profile.groups.groups();
  const auto has_rank = [](const FlameGroup& group) { return group.rank.has_value(); };
  std::vector<std::string> missing;
  if (!filter.ranks.is_all() && std::ranges::none_of(groups, has_rank)) missing.emplace_back("rank");
  if (!filter.steps.is_all() && !profile.step) missing.emplace_back("step");
  if (!filter.stages.empty() && std::ranges::all_of(groups, &std::string::empty, &FlameGroup::stage))
    missing.emplace_back("stage");
  if (missing.empty()) return std::nullopt;
  return diagnose(
      problems::kStacksUnlabelled, profile.file,
      fmt::format("a filter leaves its stacks out, since they have no {}", joined(missing, " or ")));
}

Diagnostic unlike_times(const StackProfile& profile) {
  return diagnose(
      problems::kUnlikeUnits, profile.file,
      profile.idle_only
          ? "it is left out, since it holds only the time of an idle device, unlike the files before it"
          : "it is left out, since the files before it hold only the time of an idle device");
}

void add_device_times(const StackProfile& profile, const StackFilter& filter, MergedStacks& merged) {
  for (const DeviceTime& one : profile.device_times) {
    if (!passes(one.group, filter)) continue;
    DeviceTime& sum = merged.device_times[one.group];
    sum = {one.group, sum.recorded + one.recorded, sum.waited + one.waited};
  }
}

std::string as_shown(std::string_view recorded) {
  std::string text = valid_utf8(recorded);
  shorten_home_folders(text);
  return text;
}

bool is_as_shown(const StackTree& tree) {
  for (std::uint32_t index = 0; index < tree.function_count(); ++index) {
    const FrameName frame = tree.name_of(index);
    if (as_shown(frame.name) != frame.name || as_shown(frame.file) != frame.file) return false;
  }
  return true;
}

// Returns where each node of `from` is in `into`.
std::vector<std::uint32_t> graft(StackTree from, StackTree& into) {
  // The first tree can serve as it is, which halves the work for a single large file.
  if (into.nodes().empty() && is_as_shown(from)) {
    into = std::move(from);
    std::vector<std::uint32_t> same(into.nodes().size());
    std::iota(same.begin(), same.end(), 0);
    return same;
  }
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

void FlameBuilder::add(StackProfile profile, const StackFilter& filter, bool is_baseline,
                       Diagnostics& diagnostics) {
  MergedStacks& merged = is_baseline ? baseline_ : run_;
  const std::vector<FlameGroup>& groups = profile.groups.groups();
  if (flame_merge::is_filtered_out(profile, filter)) return;
  diagnostics.insert(diagnostics.end(), profile.diagnostics.begin(), profile.diagnostics.end());
  if (profile.weights.empty()) return;
  if (const auto reason = flame_merge::cannot_filter(profile, filter)) return diagnostics.push_back(*reason);
  const bool idle_only = filter.idle_only || profile.idle_only;
  if (merged.files > 0 && merged.idle_only != idle_only)
    return diagnostics.push_back(flame_merge::unlike_times(profile));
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
  const std::vector<std::uint32_t> nodes = flame_merge::graft(std::move(profile.tree), tree_);
  for (const FlameUnit unit : {FlameUnit::Samples, FlameUnit::Milliseconds, FlameUnit::Bytes}) {
    for (const FlameWeight& one : profile.weights[unit].weights()) {
      if (const auto group = kept[one.group])
        merged.weights[unit].add(flame_merge::kept_part(one, nodes[one.node], *group, profile, filter));
    }
  }
  flame_merge::add_device_times(profile, filter, merged);
  ++merged.files;
  merged.formats.insert(profile.format);
  merged.synthetic |= profile.synthetic;
  merged.idle_only = idle_only;
}

}  // namespace rlinsight
