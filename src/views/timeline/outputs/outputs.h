#pragma once

#include <memory>

#include "../timeline_result.h"
#include "rlinsight/report/picture.h"
#include "rlinsight/report/view.h"

namespace rlinsight {

// The view's part of the summaries, and the files that the keys ask for.
ViewResult timeline_result(const ViewInput& input, const std::shared_ptr<const TimelineResult>& result);

// For summary.json, summary.md and the terminal.
void write_communication_json(JsonWriter& json, const Timeline& timeline, const Communication& communication);
Section collective_section(const Timeline& timeline, const Communication& communication);
void write_timeline_json(JsonWriter& json, const Timeline& timeline, const Diagnosis& diagnosis);
std::string timeline_headline(const Timeline& timeline);
std::optional<Lead> timeline_lead(const TimelineResult& result);
std::vector<Section> timeline_sections(const Timeline& timeline, const Diagnosis& diagnosis,
                                       const std::optional<Lead>& lead);
// Those that regressed first, then the largest changes either way.
std::vector<StageDelta> stages_by_change(const Comparison& comparison);
void write_comparison_json(JsonWriter& json, const Comparison& comparison);
std::vector<Section> comparison_sections(const Comparison& comparison, const Diagnosis& diagnosis,
                                         const std::optional<Lead>& lead);

std::string timeline_html(const TimelineResult& result, const std::optional<Lead>& lead,
                          const Report& report);
std::string timeline_png(const TimelineResult& result, const Report& report, picture::Size size);
std::string timeline_csv(const Timeline& timeline);
bool is_own_timeline_csv(const std::filesystem::path& file);

}  // namespace rlinsight
