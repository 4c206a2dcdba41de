#pragma once

#include <filesystem>

#include "../problems.h"
#include "launch.h"

// The two ways in which launches are one run, and what they share.
namespace rlinsight::log_view {

// Launches that tell of the same steps become one. Those of tables take part only with `of_tables`.
void merge_copies(std::vector<Launch>& launches, bool of_tables, const TimerTable& table,
                  Diagnostics& diagnostics);
void append_resumed(std::vector<Launch>& launches, const TimerTable& table, Diagnostics& diagnostics);

const Column* column_of(const Launch& launch, const std::string& key);
// Its first and last time; reversed infinities without a clock.
std::pair<double, double> clock_range(const Launch& launch);
std::filesystem::path folder_of(const Launch& launch);
inline const Framework* framework_of(const TimerTable& table, const Launch& launch) {
  return framework_of(table, keys_of(launch.series));
}

// `places` has the run's index for each step of the launch that the curves are from.
void merge_curves(Launch& run, std::vector<Curve> more, const std::vector<std::uint32_t>& places);
// Each new file gets a note: `relation`, and then the run's first file.
void add_files(Launch& run, const Launch& more, const Problem& problem, std::string_view relation,
               Diagnostics& diagnostics);

}  // namespace rlinsight::log_view
