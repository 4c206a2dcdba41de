#pragma once

#include <optional>
#include <vector>

#include "graph.h"

// Which calls of one rank are which of another, where no id says so.
namespace rlinsight {

// Calls of one lane that may all have the same partners, in their order.
struct Channel {
  std::uint32_t lane = 0;
  std::vector<const Arrival*> arrivals;
  Nanos quick = 0;          // a duration that few of them undercut, and so little more than a transfer
  bool is_unbroken = true;  // none was taken out from between them
};

Channel channel_of(std::uint32_t lane, std::vector<const Arrival*> arrivals);

// What is known of two channels beforehand, and so how much their times must prove.
enum class Kinship : std::uint8_t {
  SameGroup,     // they hold the same calls in the same order, but for some at the ends of each capture
  Unknown,       // they may hold the same calls
  UnknownSends,  // they may share some: a pipeline stage sends to two neighbours
};

// What the clock of the second channel is ahead of the first's.
struct ClockGuess {
  Nanos offset = 0;
  std::optional<Nanos> error;  // none if it can be anything
};

struct Pairing {
  std::vector<std::pair<std::uint32_t, std::uint32_t>> pairs;  // indices into the two channels
  std::size_t first_misses = 0;                                // calls passed over between the pairs
  std::size_t second_misses = 0;
  Nanos first_distance = 0;  // between the ends of the first pair, by the offset that the walk began with
  Nanos clock_distance = 0;  // the same by the guessed offset
  Nanos end_distance = 0;    // the mean of the later ones, by the offset that the first shows
  Nanos duration_difference = 0;  // the mean

  // Of two that fit, the lower is likelier. One call that follows another at a steady distance looks like an
  // offset.
  [[nodiscard]] Nanos doubt() const { return end_distance + std::min(clock_distance, kMillisecond) / 20; }

  // Partners end together however far apart they start. Ranks that merely run in step differ as much in both.
  [[nodiscard]] bool shows_waiting() const { return duration_difference > 3 * end_distance; }
};

// Nothing unless the evidence is clear.
std::optional<Pairing> pair_channels(const Channel& first, const Channel& second, Kinship kinship,
                                     ClockGuess clock);

}  // namespace rlinsight
