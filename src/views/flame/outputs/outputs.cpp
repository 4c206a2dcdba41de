#include "outputs.h"

#include "folded.h"

namespace rlinsight {

ViewResult flame_result(const ViewInput& input, const std::shared_ptr<const Flame>& flame) {
  const auto wants = [&](std::string_view type) { return input.config.lists("flame.visualizer.type", type); };
  std::vector<Output> outputs;
  if (wants("html")) {
    outputs.push_back({"flame.html", "Where the host's time goes.",
                       [=](const Report& report) { return flame_html(*flame, report); }});
  }
  if (wants("svg")) {
    outputs.push_back({"flame.svg", "The flame graph as a picture.",
                       [=](const Report& report) { return flame_svg(*flame, report); }});
  }
  std::optional<std::int64_t> folded_bytes;
  if (wants("folded")) {
    const auto folded = std::make_shared<const std::string>(flame_folded(*flame));
    folded_bytes = std::ssize(*folded);
    outputs.push_back({"flame.folded", "The merged stacks as text, for other tools and as a baseline.",
                       [=](const Report& /*report*/) { return *folded; }});
  }
  return {.headline = {"Flame graph", "flame.html", flame->title, flame->synthetic, flame_headline(*flame)},
          .json = {{"flame", [=](JsonWriter& json) { write_flame_json(json, *flame, folded_bytes); }}},
          .sections = flame_sections(*flame),
          .outputs = std::move(outputs),
          .has_hints = !flame->hot_spots.empty()};
}

}  // namespace rlinsight
