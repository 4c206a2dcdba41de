#include "summary_parts.h"

namespace rlinsight {

void write_heatmap_json(JsonWriter& json, const Heatmap& /*heatmap*/) { json.null(); }
std::string heatmap_headline(const Heatmap& /*heatmap*/) { return {}; }
std::vector<Section> heatmap_sections(const Heatmap& /*heatmap*/) { return {}; }

}  // namespace rlinsight
