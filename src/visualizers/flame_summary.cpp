#include "summary_parts.h"

namespace rlinsight {

void write_flame_json(JsonWriter& json, const Flame& /*flame*/) { json.null(); }
std::string flame_headline(const Flame& /*flame*/) { return {}; }
std::vector<Section> flame_sections(const Flame& /*flame*/) { return {}; }

}  // namespace rlinsight
