#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "rlinsight/report/view.h"

// What a run may do to the files that are in output.path already. The checks throw Error.
namespace rlinsight {

// A report must not take the place of its own baseline.
void check_baseline_is_apart(const Config& config, const OutputPlace& place);

// Checks the files that every run writes, and those that these views will.
void check_room_for(std::span<const View* const> views, const Config& config, const OutputPlace& place);

// Refuses if `output` would replace an input, or a file that rlinsight did not write.
void check_room_for(const Output& output, const Config& config, const OutputPlace& place);

// The files of an earlier report that `outputs` do not replace.
std::vector<std::filesystem::path> stale_files(std::span<const Output> outputs, const Config& config,
                                               const OutputPlace& place);

// With one named view, its page is the report.
inline bool writes_index(const Config& config) { return config.named_views().size() != 1; }

}  // namespace rlinsight
