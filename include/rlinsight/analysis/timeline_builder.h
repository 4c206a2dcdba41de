#pragma once

#include <optional>
#include <string>
#include <vector>

#include "rlinsight/base/number_set.h"
#include "rlinsight/base/stage_table.h"
#include "rlinsight/model/digest.h"
#include "rlinsight/model/name_pool.h"

namespace rlinsight {

struct SpanFilter {
  NumberSet ranks;
  NumberSet steps;
  std::vector<std::string> roles;  // roles or stages; none means all
};

// Combines digests into a timeline that does not depend on the order in which they arrive.
class TimelineBuilder {
 public:
  void add(Digest digest);

  // Nothing if no span is left.
  std::optional<Timeline> finish(const StageTable& stages, const SpanFilter& filter,
                                 Diagnostics& diagnostics);

 private:
  NamePool names_;  // shared, because thousands of captures repeat the same long kernel names
  std::vector<Digest> digests_;
};

}  // namespace rlinsight
