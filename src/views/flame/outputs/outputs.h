#pragma once

#include <memory>

#include "../flame.h"
#include "rlinsight/report/view.h"

namespace rlinsight {

// The view's part of the summaries, and the files that the keys ask for.
ViewResult flame_result(const ViewInput& input, const std::shared_ptr<const Flame>& flame);

// For summary.json, summary.md and the terminal.
void write_flame_json(JsonWriter& json, const Flame& flame, std::optional<std::int64_t> folded_bytes);
std::string flame_headline(const Flame& flame);
// What a comparison opens on. Empty without a baseline.
std::string flame_change(const Flame& flame);
std::vector<Section> flame_sections(const Flame& flame);

// With Flame::baseline, these two are differential graphs.
std::string flame_html(const Flame& flame, const Report& report);
// The whole graph, callers on top, as a picture without scripts.
std::string flame_svg(const Flame& flame, const Report& report);

}  // namespace rlinsight
