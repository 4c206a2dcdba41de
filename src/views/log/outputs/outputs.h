#pragma once

#include <memory>
#include <string>

#include "../result.h"
#include "rlinsight/report/picture.h"
#include "rlinsight/report/view.h"

namespace rlinsight::log_view {

ViewResult view_result(const ViewInput& input, const std::shared_ptr<const Result>& result);

// The run of the first finding, or else the first run; but only one with steps. Null if none has any.
const RunAnalysis* leading_run(const Result& result);
// None if no run has a step.
std::optional<Lead> lead_of(const Result& result);
// Only the subject, time and caveat, of a run with steps.
Lead step_time_of(const Result& result, const RunAnalysis& own);

// These are empty without a baseline. The rows are stages, or runs where there are several.
std::string change_sentence(const RunAnalysis& own);
std::string change_sentence(const Result& result);
std::vector<ChangeRow> largest_changes(const Result& result);

std::string headline_of(const Result& result);
std::vector<Section> sections_of(const Result& result);
void write_json(JsonWriter& json, const Result& result);

std::string log_html(const Result& result, const Report& report);
std::string log_png(const Result& result, const Report& report, picture::Size size);
void write_csv(const Result& result, OutputFile& out);
bool is_own_csv(const std::filesystem::path& file);

}  // namespace rlinsight::log_view
