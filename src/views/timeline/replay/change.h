#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "replay.h"
#include "run_graph.h"

namespace rlinsight::replay {

// Of the parts of a Route, and of the transfer that ends a section.
struct Factors {
  float host = 1;
  float pause = 1;
  float work = 1;
  float rest = 1;
  float transfer = 1;
  float send = 1;  // in place of `transfer`, for a send or receive

  void operator*=(const Factors& more) {
    *this = {host * more.host, pause * more.pause,       work * more.work,
             rest * more.rest, transfer * more.transfer, send * more.send};
  }
};

using Factor = float Factors::*;

// The Factors of each section. Most changes scale whole parts, so a factor gets a column of its own only when
// single sections are scaled.
class SectionFactors {
 public:
  explicit SectionFactors(const RunGraph& run) : run_(&run), by_part_(run.parts.size()) {}

  [[nodiscard]] Factors at(std::uint32_t part, std::uint32_t section) const {
    Factors factors = by_part_[part];
    for (const auto& [factor, column] : columns_) factors.*factor = column[section];
    return factors;
  }
  void scale(const Part& part, const Factors& factors);
  // By section.
  std::span<float> column_of(Factor factor);

  [[gnu::always_inline]] void prefetch(std::uint32_t part, std::uint32_t section) const {
    __builtin_prefetch(by_part_.data() + part);
    for (const auto& [factor, column] : columns_) __builtin_prefetch(column.data() + section);
  }

 private:
  const RunGraph* run_;
  std::vector<Factors> by_part_;
  std::vector<std::pair<Factor, std::vector<float>>> columns_;
};

// How a run differs from its recording.
struct Change {
  explicit Change(const RunGraph& run) : sections(run), leads(run.parts.size(), 1) {}

  SectionFactors sections;
  std::vector<float> leads;         // by part
  std::vector<bool> has_no_bubble;  // by part: its sends and receives wait for no other rank; may be empty
  std::vector<float> transfers;     // by call of the Graph; may be shorter
  float gaps = 1;                   // between the stages of a step
  std::optional<std::uint32_t> scenario;  // whose editions to use
  bool ends_waiting = false;  // in collectives with absent ranks, as far as it scales their transfers
  bool singles_out = false;  // it is about some ranks, and so leaves those that were not profiled as they are
};

// What is assumed about the time in a collective with ranks that were not profiled, which can be transfer or
// waiting for them.
enum class Absent : std::uint8_t {
  Transfer,  // it is all transfer, unless the profile tells how much is
  Unmoved,   // it is waiting, and the change does not help those ranks
  Alike,     // it shrinks as much as anything before it
};

// The time of the profiled steps after the change.
double step_time_after(const RunGraph& run, const Change& change, Absent absent);

}  // namespace rlinsight::replay
