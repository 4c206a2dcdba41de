#include "views.h"

#include "views/flame/view.h"
#include "views/heatmap/view.h"
#include "views/log/view.h"
#include "views/memory/view.h"
#include "views/precision/view.h"
#include "views/schedule/view.h"
#include "views/timeline/view.h"

namespace rlinsight {

const std::vector<View>& all_views() {
  static const std::vector<View> views{
      // The timeline asks the log how typical its steps are.
      make_log_view(),    make_timeline_view(), make_heatmap_view(), make_precision_view(),
      make_memory_view(), make_schedule_view(), make_flame_view(),
  };
  return views;
}

std::vector<const View*> chosen_views(const Config& config) {
  const auto& named = config.named_views();
  std::vector<const View*> chosen;
  for (const View& view : all_views()) {
    if (named.empty() || named.contains(std::string(view.name))) chosen.push_back(&view);
  }
  return chosen;
}

}  // namespace rlinsight
