#pragma once

#include <span>

#include "rlinsight/report/view.h"

namespace rlinsight {

// Throws Error if the report could not be written there.
OutputPlace output_place(const Config& config);

// The files of one report, which replace the earlier report all together or not at all. It throws Error.
class ReportFiles {
 public:
  ReportFiles(const ViewInput& input, std::span<const ViewResult> views);

  // For Report::pages. The first is index.html, if that is written.
  [[nodiscard]] std::vector<ReportPage> pages() const;
  // Writes the outputs that read the captures again, and returns the damage that they met.
  Diagnostics write_streamed();
  // Writes the other outputs, puts all in place, and prints the summary for the terminal, which ends with
  // `other_views`.
  void finish(const Report& report, std::string_view other_views);

 private:
  const ViewInput& input_;
  std::span<const ViewResult> views_;
  std::vector<Output> outputs_;
  OutputSet files_;
};

}  // namespace rlinsight
