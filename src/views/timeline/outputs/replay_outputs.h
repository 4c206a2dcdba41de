#pragma once

#include <vector>

#include "../replay/replay.h"
#include "../timeline.h"
#include "rlinsight/io/json_writer.h"
#include "rlinsight/report/section.h"

namespace rlinsight {

// The members `replay` and `what_if` of the timeline's object.
void write_replay_json(JsonWriter& json, const Timeline& timeline, const Replay& replay);
std::vector<Section> replay_sections(const Timeline& timeline, const Replay& replay);

}  // namespace rlinsight
