#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "rlinsight/base/diagnostics.h"
#include "rlinsight/model/comparison.h"
#include "rlinsight/model/diagnosis.h"
#include "rlinsight/model/flame.h"
#include "rlinsight/model/heatmap.h"
#include "rlinsight/model/memory.h"
#include "rlinsight/model/precision.h"
#include "rlinsight/model/schedule.h"
#include "rlinsight/model/timeline.h"

namespace rlinsight {

// Something that is wrong with the run.
struct Finding {
  std::string kind;     // "straggler", "long_tail", ...
  std::string message;  // one sentence, with its evidence and its cost
  std::optional<Nanos> cost;
  std::optional<std::string> stage;
  std::optional<std::int64_t> rank;
  std::optional<std::int64_t> replica;
  std::optional<Evidence> evidence;  // only for findings about the timeline
  std::string title;                 // for pages, where the kind is only a view's name: "leak"
};

using GateValue = std::variant<std::monostate, double, bool, std::string>;  // monostate is null

struct GateResult {
  std::string rule;
  GateValue value;
  bool passed = false;
  std::string message;  // the metric, its value and the limit
};

// Everything a run found. Outputs draw it and compute nothing of their own, so they cannot disagree.
struct Report {
  Diagnostics diagnostics;        // losses first
  std::vector<Finding> findings;  // costliest first
  std::vector<GateResult> gates;
  std::optional<Timeline> timeline;
  Diagnosis diagnosis;  // of the timeline
  std::optional<Comparison> comparison;
  std::optional<Heatmap> heatmap;
  std::optional<Precision> precision;
  std::optional<Memory> memory;
  std::optional<Schedule> schedule;
  std::optional<Flame> flame;
};

}  // namespace rlinsight
