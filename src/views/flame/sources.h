#pragma once

#include "readers/stack_files.h"
#include "rlinsight/report/view.h"

// What the flame view reads of an input.
namespace rlinsight::flame_view {

struct Sources {
  std::vector<StackFile> files;
  std::vector<CaptureSource> captures;  // only if the user named the view
  Diagnostics diagnostics;
  bool are_stored = false;  // `files` holds the flame.folded of an earlier report, which is the baseline

  [[nodiscard]] std::size_t count() const { return files.size() + captures.size(); }
};

Sources find_sources(const ViewInput& input, const NumberSet& ranks);

}  // namespace rlinsight::flame_view
