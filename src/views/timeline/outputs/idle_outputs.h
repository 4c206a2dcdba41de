// Why devices were idle, for the summaries and the page.
#pragma once

#include "../timeline_result.h"
#include "rlinsight/io/json_writer.h"
#include "rlinsight/report/page.h"
#include "rlinsight/report/section.h"

namespace rlinsight {

// Members of a stage's object, and of the timeline's.
void write_idle_split(JsonWriter& json, const StageIdle& idle, bool is_known);
void write_idle_lists(JsonWriter& json, const Timeline& timeline, const IdleTime& idle);

Section idle_cause_section(const Timeline& timeline, const IdleTime& idle);
Section longest_gap_section(const Timeline& timeline, const IdleTime& idle);

void add_idle_block(Page& page, const Timeline& timeline, const IdleTime& idle);

}  // namespace rlinsight
