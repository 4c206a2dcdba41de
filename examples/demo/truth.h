#pragma once

#include <optional>
#include <string>
#include <vector>

#include "profile.h"

// What a correct analysis of the demo finds, taken from the simulation and not from the files.
namespace rlinsight::demo {

struct TrueSpan {
  std::string file;
  std::string name;  // a worker's stage, or a timer of the driver
  std::optional<int> replica;
  std::optional<int> rank;  // none for the driver
  int step = 0;
  Interval time;
  Nanos compute = 0;
  Nanos comm = 0;
  Nanos exposed_comm = 0;
  Nanos copy = 0;
};

std::vector<TrueSpan> worker_spans(const Profile& profile, const std::string& file);
std::vector<TrueSpan> driver_spans(const std::vector<Timer>& timers, const std::string& file);

std::string truth_json(const Plan& plan, const std::vector<TrueSpan>& spans);
std::string readme_text(const Plan& plan);

}  // namespace rlinsight::demo
