#include "summary_parts.h"

namespace rlinsight {

void write_memory_json(JsonWriter& json, const Memory& /*memory*/) { json.null(); }
std::string memory_headline(const Memory& /*memory*/) { return {}; }
std::vector<Section> memory_sections(const Memory& /*memory*/) { return {}; }

}  // namespace rlinsight
