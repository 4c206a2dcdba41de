#pragma once

#include <array>

#include "change.h"

namespace rlinsight::replay {

// Turns changes into savings, and decides how firmly they can be stated.
class Predictor {
 public:
  // The time of the steps under each assumption of Absent.
  using StepTimes = std::array<double, 3>;

  // `replay` must have its paths.
  Predictor(const RunGraph& run, const Replay& replay);

  [[nodiscard]] const StepTimes& unchanged() const { return unchanged_; }
  [[nodiscard]] StepTimes after(const Change& change) const;
  [[nodiscard]] Saving saving(const StepTimes& before, const StepTimes& after, bool singles_out) const;
  [[nodiscard]] Saving saving_of(const Change& change) const {
    return saving(unchanged_, after(change), change.singles_out);
  }
  // How many replays one call of `after` makes, and how many nodes it goes through.
  [[nodiscard]] unsigned replays() const { return lacks_ranks_ ? 3 : 1; }
  [[nodiscard]] std::size_t effort() const { return std::size_t{run_.nodes} * replays(); }

 private:
  const RunGraph& run_;
  bool lacks_ranks_;
  bool is_mostly_doubt_;
  bool is_mostly_unknown_;  // even without the transfers that only their timing matched
  StepTimes unchanged_;
};

// More than half of it is inferred, or lacks ranks.
inline bool is_mostly_doubt(const PathTotals& path) {
  return path.inferred + path.unprofiled > path.length / 2;
}

}  // namespace rlinsight::replay
