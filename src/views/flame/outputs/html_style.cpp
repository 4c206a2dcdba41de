#include "html_style.h"

#include <array>
#include <cstdint>
#include <string_view>

namespace rlinsight::flame_drawing {
namespace {

constexpr std::array kFamilies{Color{0xF0, 0x9A, 0x3E}, Color{0xE8, 0xC2, 0x3A}, Color{0xEE, 0x82, 0x62},
                               Color{0x8F, 0xBF, 0x6A}, Color{0x5C, 0xB8, 0xA8}, Color{0x74, 0xAE, 0xE0},
                               Color{0xCC, 0xA0, 0x72}, Color{0xB4, 0x9C, 0xDC}};

// FNV-1a, because std::hash differs between libraries.
std::uint32_t stable_hash(std::string_view text) {
  std::uint32_t hash = 2166136261U;
  for (const char character : text) hash = (hash ^ static_cast<unsigned char>(character)) * 16777619U;
  return hash ^ (hash >> 16U);
}

}  // namespace

Color function_color(const FlameFunction& function) {
  const std::string_view name = function.name;
  const std::string_view family = function.file.empty() ? name.substr(0, name.find(':')) : function.file;
  return mixed(kFamilies.at(stable_hash(family) % kFamilies.size()), kWhite,
               0.1 + 0.07 * (stable_hash(name) % 7));
}

}  // namespace rlinsight::flame_drawing
