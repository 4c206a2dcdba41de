#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "replay/scenario.h"
#include "rlinsight/report/view.h"
#include "timeline_builder.h"
#include "timeline_result.h"

namespace rlinsight {

// From the captures of a run, or of its baseline, to its timeline and diagnosis.
class TimelineReader {
 public:
  // Requests a digest of each capture. The requests refer to this object, so it must stay where it is.
  explicit TimelineReader(const ViewInput& input);
  TimelineReader(const TimelineReader&) = delete;
  TimelineReader& operator=(const TimelineReader&) = delete;
  ~TimelineReader() = default;

  [[nodiscard]] bool has_captures() const { return capture_count_ > 0; }

  // Once the captures are read. Adds to `diagnostics`, which also tell the diagnosis what was lost.
  std::variant<TimelineResult, NothingToShow> finish(Diagnostics& diagnostics);

 private:
  void request_digests(const std::vector<CaptureSource>& sources);

  const ViewInput& input_;
  SpanFilter filter_;
  std::vector<Scenario> scenarios_;
  std::size_t capture_count_ = 0;
  std::optional<NothingToShow> no_captures_;
  TimelineBuilder builder_;
  Diagnostics search_diagnostics_;
  std::vector<Diagnostics> capture_diagnostics_;  // by capture, since they arrive in any order
};

}  // namespace rlinsight
