#include "activity.h"

#include <algorithm>

#include "../outputs/chart_style.h"

namespace rlinsight::picture {

ActivityColors activity_colors(Color stage) {
  return {stage, kExposedCommColor, kExposedCopyColor, mixed(stage, kWhite, kIdleFade)};
}

Layers layers_of(std::span<const ActivityShare> slices, double from, double to,
                 const ActivityColors& colors) {
  from *= static_cast<double>(slices.size());
  to *= static_cast<double>(slices.size());
  double compute = 0;
  double comm = 0;
  double copy = 0;
  for (auto i = static_cast<std::size_t>(from); i < slices.size() && static_cast<double>(i) < to; ++i) {
    const auto start = static_cast<double>(i);
    const double weight = (std::min(start + 1, to) - std::max(start, from)) / (to - from) / 255;
    compute += weight * slices[i].compute;
    comm += weight * slices[i].exposed_comm;
    copy += weight * slices[i].exposed_copy;
  }
  const double idle = std::max(1 - compute - comm - copy, 0.0);
  return {{{compute, colors.compute}, {comm, colors.comm}, {copy, colors.copy}, {idle, colors.idle}}};
}

}  // namespace rlinsight::picture
