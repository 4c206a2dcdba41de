#pragma once

#include <array>
#include <string_view>

#include "input_folder.h"

namespace rlinsight::fuzz {

// Each target reads any bytes as the program would, and throws if a promise of the reader is broken. It
// returns whether they gave something to show, as every seed must.
bool read_json(std::string_view input);
bool read_pickle(std::string_view input);
bool read_csv(std::string_view input);
bool read_overrides(std::string_view input);
bool read_gates(std::string_view input);
bool read_stacks(std::string_view input);
bool read_digests(std::string_view input);
bool read_logs(std::string_view input);
bool read_databases(std::string_view input);
bool read_archives(std::string_view input);

// The wire form changes with the model, so these are not stored: they are what the other seeds give.
Files digest_seeds();

struct Target {
  std::string_view name;  // also of its seeds, dictionary and findings
  bool (*read)(std::string_view input);
};

inline constexpr std::array kTargets{
    Target{"json", read_json},           Target{"pickle", read_pickle}, Target{"csv", read_csv},
    Target{"overrides", read_overrides}, Target{"gates", read_gates},   Target{"stacks", read_stacks},
    Target{"digests", read_digests},     Target{"logs", read_logs},     Target{"databases", read_databases},
    Target{"archives", read_archives}};

inline Files seeds_of(const Target& target) {
  return target.read == read_digests ? digest_seeds() : stored_inputs("seeds", target.name);
}

}  // namespace rlinsight::fuzz
