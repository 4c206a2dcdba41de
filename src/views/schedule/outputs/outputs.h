#pragma once

#include <memory>

#include "../schedule.h"
#include "page_detail.h"
#include "rlinsight/report/perfetto_writer.h"
#include "rlinsight/report/picture.h"
#include "rlinsight/report/view.h"

namespace rlinsight {

// The view's part of the summaries, and the files that the keys ask for. What the page leaves out is noted
// in the report.
ViewResult schedule_result(const ViewInput& input, const std::shared_ptr<const Schedule>& schedule,
                           Report& so_far);

// For summary.json, summary.md and the terminal.
void write_schedule_json(JsonWriter& json, const Schedule& schedule);
std::string schedule_headline(const Schedule& schedule);
std::vector<Section> schedule_sections(const Schedule& schedule);

std::string schedule_html(const Schedule& schedule, const schedule_page::Detail& detail,
                          const Report& report);
std::string schedule_png(const Schedule& schedule, const Report& report, picture::Size size);

namespace perfetto {
Part schedule_trace(const Schedule& schedule);
}  // namespace perfetto

}  // namespace rlinsight
