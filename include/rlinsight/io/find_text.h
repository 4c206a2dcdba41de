#pragma once

#include <cstddef>
#include <string_view>

namespace rlinsight {

// The same as text.find(part), and several times as fast for a key among an event's arguments.
std::size_t find_text(std::string_view text, std::string_view part);

inline bool has_text(std::string_view text, std::string_view part) {
  return text.size() >= part.size() && find_text(text, part) != std::string_view::npos;
}

}  // namespace rlinsight
