#include "rlinsight/base/stage_table.h"

#include <algorithm>
#include <set>

#include "rlinsight/base/text.h"

namespace rlinsight {
namespace {

std::string with_underscores(std::string_view name) {
  std::string out(name);
  std::ranges::replace(out, '-', '_');
  return out;
}

}  // namespace

StageTable::StageTable(std::vector<StageEntry> entries) : entries_(std::move(entries)) {
  for (const StageEntry& entry : entries_) {
    const std::size_t position = position_of(entry.stage).value_or(stages_.size());
    if (position == stages_.size()) stages_.push_back(entry.stage);
    meanings_[with_underscores(entry.stage)] = {position, true};
    for (const std::string& name : entry.names) meanings_[with_underscores(name)] = {position, true};
    for (const std::string& name : entry.driver_names) meanings_[with_underscores(name)] = {position, false};
  }
}

bool StageTable::is_known(std::string_view name) const {
  const auto found = meanings_.find(with_underscores(name));
  return found == meanings_.end() ? replica_in(name).has_value() : found->second.makes_span;
}

std::string StageTable::stage_of(std::string_view role) const {
  const auto found = meanings_.find(with_underscores(role));
  if (found != meanings_.end()) return stages_[found->second.position];
  return std::string(replica_in(role) ? kRolloutStage : role);
}

std::optional<std::size_t> StageTable::position_of(std::string_view stage) const {
  const auto found = std::ranges::find(stages_, stage);
  if (found == stages_.end()) return std::nullopt;
  return static_cast<std::size_t>(found - stages_.begin());
}

std::vector<std::uint32_t> StageTable::color_slots(const std::vector<std::string>& stages) const {
  std::set<std::optional<std::size_t>> taken;
  for (const std::string& stage : stages) taken.insert(position_of(stage));
  std::vector<std::uint32_t> slots;
  std::size_t spare = 0;
  for (const std::string& stage : stages) {
    const auto position = position_of(stage);
    while (taken.contains(spare)) ++spare;
    slots.push_back(static_cast<std::uint32_t>(position ? *position : spare++));
  }
  return slots;
}

std::optional<std::int64_t> replica_in(std::string_view name) {
  if (!name.starts_with("agent") && !name.starts_with("rollout")) return std::nullopt;
  const std::string spelled = with_underscores(name);
  std::string_view rest = spelled;
  const auto take = [&rest](std::string_view prefix) {
    const bool present = rest.starts_with(prefix);
    if (present) rest.remove_prefix(prefix.size());
    return present;
  };
  take("agent_loop_");
  if (!take("rollout_replica")) return std::nullopt;
  take("_");
  return parse_integer(rest);
}

}  // namespace rlinsight
