#include "views.h"

#include <array>

namespace rlinsight {

std::span<const View> all_views() {
  static constexpr std::array kViews{
      View{"timeline", analyse_timeline, timeline_outputs},
  };
  return kViews;
}

}  // namespace rlinsight
