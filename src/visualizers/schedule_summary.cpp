#include "summary_parts.h"

namespace rlinsight {

void write_schedule_json(JsonWriter& json, const Schedule& /*schedule*/) { json.null(); }
std::string schedule_headline(const Schedule& /*schedule*/) { return {}; }
std::vector<Section> schedule_sections(const Schedule& /*schedule*/) { return {}; }

}  // namespace rlinsight
