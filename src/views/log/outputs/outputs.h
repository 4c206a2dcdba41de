#pragma once

#include <memory>
#include <string>

#include "../result.h"
#include "rlinsight/report/picture.h"
#include "rlinsight/report/view.h"

namespace rlinsight::log_view {

ViewResult view_result(const ViewInput& input, const std::shared_ptr<const Result>& result);

std::string headline_of(const Result& result);
std::vector<Section> sections_of(const Result& result);
void write_json(JsonWriter& json, const Result& result);

std::string log_html(const Result& result, const Report& report);
std::string log_png(const Result& result, const Report& report, picture::Size size);
void write_csv(const Result& result, OutputFile& out);
bool is_own_csv(const std::filesystem::path& file);

}  // namespace rlinsight::log_view
