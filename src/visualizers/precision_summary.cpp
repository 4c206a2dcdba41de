#include "summary_parts.h"

namespace rlinsight {

void write_precision_json(JsonWriter& json, const Precision& /*precision*/) { json.null(); }
std::string precision_headline(const Precision& /*precision*/) { return {}; }
std::vector<Section> precision_sections(const Precision& /*precision*/) { return {}; }

}  // namespace rlinsight
