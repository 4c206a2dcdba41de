#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "operations.h"
#include "options.h"
#include "rlinsight/base/time.h"
#include "simulator/random.h"

// A script is what all ranks of a group do in one stage, before any of them is fast or slow.
namespace rlinsight::demo {

struct Beat {
  const Operation* operation = nullptr;
  Nanos idle_before = 0;
  Nanos length = 0;
};

// A nested annotation around the beats first..last.
struct Section {
  std::string name;
  std::size_t first = 0;
  std::size_t last = 0;
};

struct Script {
  std::vector<Beat> beats;
  std::vector<Section> sections;
};

// Each has about `kernels` beats, which take about `duration`.
Script inference_script(int kernels, Nanos duration, Random& random);
Script update_script(int kernels, Nanos duration, Random& random);
Script rollout_script(int kernels, Nanos duration, bool tensor_parallel, Random& random);

}  // namespace rlinsight::demo
