#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "digest.h"
#include "operators/shape_pool.h"
#include "rlinsight/base/name_pool.h"
#include "rlinsight/base/number_set.h"
#include "rlinsight/base/stage_table.h"
#include "rlinsight/trace/spans.h"

namespace rlinsight {

// Combines digests into a timeline that does not depend on the order in which they arrive.
class TimelineBuilder {
 public:
  explicit TimelineBuilder(std::size_t heap_bytes = ScratchMemory::kHeapBytes)
      : scratch_(std::make_shared<ScratchMemory>(heap_bytes)) {}

  void reserve(std::size_t digests) { digests_.reserve(digests); }
  void add(Digest digest);

  // Nothing if no span is left. `run` is as in files_of_other_runs.
  std::optional<Timeline> finish(const StageTable& stages, const SpanFilter& filter, Diagnostics& diagnostics,
                                 std::optional<std::int64_t> run = {});
  // After finish(): the roles and stages of the run, whether or not they passed the filter.
  [[nodiscard]] const std::set<std::string>& roles() const { return roles_; }

 private:
  std::shared_ptr<ScratchMemory> scratch_;
  std::set<std::string> roles_;
  NamePool names_;  // shared, because thousands of captures repeat the same long kernel names
  ShapePool shapes_;
  std::vector<Digest> digests_;
};

}  // namespace rlinsight
