#pragma once

#include <optional>
#include <string>
#include <vector>

#include "rlinsight/base/time.h"
#include "rlinsight/report/finding.h"

// This run against a baseline. Every time is per step, so runs of different lengths compare.
namespace rlinsight {

struct StageDelta {
  std::string stage;
  std::optional<Nanos> baseline;  // none when only one run has the stage
  std::optional<Nanos> current;
  bool regressed = false;        // by more than the limits allow
  std::string why_incomparable;  // if both have it, but measure different things; `baseline` is then none

  [[nodiscard]] std::optional<Nanos> delta() const {
    return baseline && current ? std::optional(*current - *baseline) : std::nullopt;
  }
  [[nodiscard]] std::optional<double> delta_pct() const {
    if (!current || baseline.value_or(0) <= 0) return std::nullopt;
    return 100 * static_cast<double>(*current - *baseline) / static_cast<double>(*baseline);
  }
};

// Per step and worker.
struct KernelDelta {
  std::string stage;
  std::string name;
  // None when that run lists only larger kernels. Then `delta` is the least that the change can be.
  std::optional<Nanos> baseline;
  std::optional<Nanos> current;
  Nanos delta = 0;
};

struct Comparison {
  std::string name;                  // of the baseline's file or folder
  StageDelta step;                   // the whole step
  std::vector<StageDelta> stages;    // the largest growth first
  std::vector<KernelDelta> kernels;  // the largest changes, either way
  std::vector<Unjudged> gaps;
};

}  // namespace rlinsight
