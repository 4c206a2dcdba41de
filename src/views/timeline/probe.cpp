#include "probe.h"

#include <algorithm>

namespace rlinsight {

bool has_timeline_files(const ViewInput& input) {
  const NumberSet ranks = input.config.number_set("input.rank_list");
  // What another view has read of them is surer than their names.
  return !input.captures.contents().any_read &&
         std::ranges::any_of(input.captures.search().sources, [&](const CaptureSource& source) {
           return size_of(source) > 0 &&
                  (ranks.is_all() || (source.named_rank && ranks.contains(*source.named_rank)));
         });
}

}  // namespace rlinsight
