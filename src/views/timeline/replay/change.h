#pragma once

#include <cstdint>
#include <optional>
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

// How a run differs from its recording.
struct Change {
  explicit Change(const RunGraph& run) : sections(run.sections.size()), leads(run.parts.size(), 1) {}

  std::vector<Factors> sections;
  std::vector<float> leads;         // by part
  std::vector<bool> has_no_bubble;  // by part: its sends and receives wait for no other rank; may be empty
  std::vector<float> transfers;     // by call of the Graph; may be shorter
  float gaps = 1;                   // between the stages of a step
  std::optional<std::uint32_t> scenario;  // whose editions to use
  bool ends_waiting = false;  // in collectives with absent ranks, as far as it scales their transfers
  bool singles_out = false;  // it is about some ranks, and so leaves those that were not profiled as they are

  void scale(const Part& part, const Factors& factors) {
    for (std::uint32_t section = part.first_section; section < part.end_section; ++section)
      sections[section] *= factors;
  }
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
