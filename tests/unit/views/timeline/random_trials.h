#pragma once

#include <string>
#include <vector>

#include "simulator/capture.h"

// Small jobs and their recording conditions, drawn from a seed. Nothing here asks the analysis.
namespace rlinsight::testing {

struct Trial {
  sim::Job job;
  sim::Conditions conditions;
  // By fault: without it, and with the others still there, the steps are at least 10% shorter.
  std::vector<bool> is_clear;
};

Trial healthy_trial(unsigned seed);
// At least one fault is clear, and for each the captures have something sound to compare with.
Trial faulty_trial(unsigned seed, int faults);
// One clear fault, on a rank that was not profiled.
Trial unseen_fault_trial(unsigned seed);

std::string_view fault_name(sim::FaultKind kind);
// The traits of the job and of its recording, a few words each, for a tally.
std::vector<std::string> traits_of(const Trial& trial);
std::string describe(const Trial& trial);

}  // namespace rlinsight::testing
