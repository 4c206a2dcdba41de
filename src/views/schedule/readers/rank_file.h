#pragma once

#include <array>
#include <functional>
#include <limits>
#include <string_view>
#include <vector>

#include "rlinsight/io/file_tree.h"

namespace rlinsight::primus {

// What starts the names of the arrays, in the order of PipelineOpKind.
inline constexpr std::array<std::string_view, 3> kKindNames{"fwd", "bwd", "wgrad"};
inline constexpr double kNoNumber = std::numeric_limits<double>::quiet_NaN();

// The arrays of one kind of op, as written.
struct OpArrays {
  std::vector<double> starts;
  std::vector<double> ends;
  std::vector<double> micro_batches;
  std::vector<double> chunks;
};

// One iteration of a rank file. Whatever is absent, or is no number, is kNoNumber.
struct RankEntry {
  std::int64_t iteration = 0;
  double total = kNoNumber;
  double memory = kNoNumber;
  std::array<OpArrays, 3> kinds;
  std::vector<double> activation_usage;
};

// Streams the entries, and keeps those before any damage. False if it had to report some.
bool read_rank_file(const InputFile& file, const std::function<void(const RankEntry&)>& visit,
                    Diagnostics& diagnostics);

}  // namespace rlinsight::primus
