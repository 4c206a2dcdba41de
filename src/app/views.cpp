#include "views.h"

#include <array>

#include "rlinsight/base/text.h"

namespace rlinsight {

std::span<const View> all_views() {
  static constexpr std::array kViews{
      View{"timeline", analyse_timeline, timeline_outputs},
      View{"heatmap", analyse_heatmap, heatmap_outputs},
      View{"precision", analyse_precision, precision_outputs},
      View{"memory", analyse_memory, memory_outputs},
      View{"schedule", analyse_schedule, schedule_outputs},
      View{"flame", analyse_flame, flame_outputs},
  };
  return kViews;
}

std::optional<std::string> chosen_picture_name(const Config& config) {
  const std::filesystem::path path = config.text("output.path");
  const bool may_draw_heatmap = config.named_views().empty() || config.named_views().contains("heatmap");
  std::error_code absent;
  if (!may_draw_heatmap || lowercase(path.extension().native()) != ".png" ||
      std::filesystem::is_directory(path, absent))
    return std::nullopt;
  return path.filename();
}

std::filesystem::path output_folder(const Config& config) {
  std::filesystem::path path = config.text("output.path");
  if (!chosen_picture_name(config)) return path;
  return path.has_parent_path() ? path.parent_path() : ".";
}

}  // namespace rlinsight
