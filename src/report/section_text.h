#pragma once

#include <string>
#include <string_view>

#include "rlinsight/report/section.h"

// One section, as Markdown and for the terminal. Each cuts a long section, and says how much it left out.
namespace rlinsight {

std::string markdown_text(std::string_view plain);
std::string markdown_section(Section section, bool is_folded);

inline constexpr std::size_t kTerminalBullets = 6;

// Shows `bullets` of the section's bullets at most.
std::string terminal_section(Section section, std::size_t bullets = kTerminalBullets);

}  // namespace rlinsight
