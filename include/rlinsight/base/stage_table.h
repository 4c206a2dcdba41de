#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rlinsight {

// The stage of rollout replicas, which rules about tails and pools refer to.
inline constexpr std::string_view kRolloutStage = "rollout_generate";
// The driver's range around a whole training step: a span, but no stage.
inline constexpr std::string_view kStepRole = "step";

struct StageEntry {
  std::string stage;
  // Other spellings. A range with one of these names, or the stage's own, is a span.
  std::vector<std::string> names;
  // Short names such as "ref", which are too common to turn a range into a span. They only give the stage of
  // a range that is a span anyway.
  std::vector<std::string> driver_names;
};

// Maps the names that verl versions use to one stage name. Hyphens count as underscores.
class StageTable {
 public:
  StageTable() = default;
  // A later entry extends an earlier one of the same stage, and takes over the names it lists.
  explicit StageTable(std::vector<StageEntry> entries);

  [[nodiscard]] bool is_known(std::string_view name) const;
  // Also true for a driver's name.
  [[nodiscard]] bool names_stage(std::string_view name) const {
    return position_of(stage_of(name)).has_value();
  }
  // An unknown role is its own stage.
  [[nodiscard]] std::string stage_of(std::string_view role) const;
  [[nodiscard]] std::optional<std::size_t> position_of(std::string_view stage) const;
  // A slot of the palette for each of a run's distinct stages. A known stage has its position, so that its
  // colour is the same in every run and view; the others take the first slots left.
  [[nodiscard]] std::vector<std::uint32_t> color_slots(const std::vector<std::string>& stages) const;
  [[nodiscard]] const std::vector<StageEntry>& entries() const { return entries_; }

 private:
  struct Meaning {
    std::size_t position;
    bool makes_span;
  };
  std::vector<StageEntry> entries_;
  std::vector<std::string> stages_;
  std::map<std::string, Meaning, std::less<>> meanings_;
};

// The n of "agent_loop_rollout_replica_n" or "rollout-replican".
std::optional<std::int64_t> replica_in(std::string_view name);

}  // namespace rlinsight
