#pragma once

#include <set>

#include "peers.h"
#include "rlinsight/report/lead.h"

// The bars that prove a finding. Each is made with its finding, from the figures of its sentence.
namespace rlinsight {

inline constexpr std::size_t kMostBars = 8;

BarChart::Bar time_bar(std::string label, Nanos time, bool is_marked = false, Nanos rest = 0);

// All, if they are few. Else the longest of the marked bars and of the others, and of each kind the median of
// the rest: "median of 240 other ranks".
std::vector<BarChart::Bar> telling_bars(std::vector<BarChart::Bar> bars, std::string_view noun);

// Without those below a hundredth of the longest, and the longest first.
std::vector<BarChart::Bar> largest_bars(std::vector<BarChart::Bar> bars);

// Turns bars of times that are summed over `steps` into those of the mean step, as the plan's figures are.
BarChart of_mean_step(BarChart chart, std::uint64_t steps);

// For bars that divide the time of a stage's mean worker.
std::string mean_device_title(const Timeline& timeline, std::uint32_t stage, std::size_t workers);

// One bar for each of the peers, in their order. `who` is "the peer ranks".
BarChart peer_bars(const Timeline& timeline, const PeerRun& peers, Measure measure,
                   const std::set<std::uint32_t>& marked, std::string_view who);

}  // namespace rlinsight
