#pragma once

#include <string>

#include "../result.h"

// The values of log.html, as bytes. web/columns.ts reads them.
//
// A value is a float without the lowest bits of its mantissa. A column holds the differences between
// neighbours, so a steady timer takes a byte or two for each step, and one that is seldom logged next to
// nothing.
namespace rlinsight::log_view {

// What a large input gives up, so that its page stays small.
struct Packing {
  unsigned dropped_bits = 0;
  std::size_t longest_curve = 0;  // in points; a longer one is folded
};

Packing packing_of(const Result& result);

// The steps' numbers, the timers of the bar, and then tokens, response tokens and response length, of which
// each may be empty. Every column starts with its length.
std::string step_bytes(const Run& run, Packing packing);

// For each curve, its points' indexes and counts, their means, and their least and most if any is folded.
std::string curve_bytes(const Run& run, Packing packing);

}  // namespace rlinsight::log_view
