#include "job.h"

namespace rlinsight::sim {

bool is_on(const Fault& fault, const Layout& layout, int rank, int step) {
  const Place planted = layout.place_of(fault.rank);
  const Place place = layout.place_of(rank);
  switch (fault.kind) {
    case FaultKind::MoreTokens:
      return place.data == planted.data;
    case FaultKind::Uneven:
      return place.data == (planted.data + step - 1) % layout.data;
    case FaultKind::HeavyStage:
      return place.pipeline == planted.pipeline;
    case FaultKind::SlowLink:
      return layout.group_of(fault.role, rank) == layout.group_of(fault.role, fault.rank);
    default:
      return rank == fault.rank;
  }
}

std::vector<int> ranks_with(const Fault& fault, const Layout& layout, int step) {
  std::vector<int> ranks;
  for (int rank = 0; rank < layout.ranks(); ++rank) {
    if (is_on(fault, layout, rank, step)) ranks.push_back(rank);
  }
  return ranks;
}

}  // namespace rlinsight::sim
