#pragma once

#include <memory>

#include "../precision.h"
#include "rlinsight/report/view.h"

namespace rlinsight {

// The view's part of the summaries, and its page.
ViewResult precision_result(const std::shared_ptr<const Precision>& precision);

// For summary.json, summary.md and the terminal.
void write_precision_json(JsonWriter& json, const Precision& precision);
std::string precision_headline(const Precision& precision);
std::vector<Section> precision_sections(const Precision& precision);

std::string precision_html(const Precision& precision, const Report& report);

}  // namespace rlinsight
