#include "rlinsight/draw/colormap.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <span>

#include "rlinsight/base/error.h"
#include "rlinsight/base/nearest.h"
#include "rlinsight/base/text.h"

namespace rlinsight {
namespace embedded {
std::string_view colormap_table();
}  // namespace embedded

namespace {

using ColorLevels = std::array<Color, Colormap::kLevels>;

std::vector<std::string_view> colormap_lines() {
  std::vector<std::string_view> lines = split(embedded::colormap_table(), '\n');
  std::erase_if(lines, [](std::string_view line) { return line.empty() || line.starts_with('#'); });
  return lines;
}

std::string_view first_word(std::string_view line) { return line.substr(0, line.find(' ')); }

std::uint8_t hex_byte(std::string_view text, std::size_t offset) {
  std::uint8_t value = 0;
  std::from_chars(&text[offset], &text[offset] + 2, value, 16);
  return value;
}

Color color_of_point(std::string_view point) {
  const std::size_t start = point.size() - 6;
  return {hex_byte(point, start), hex_byte(point, start + 2), hex_byte(point, start + 4)};
}

ColorLevels stepped_levels(std::span<const std::string_view> points) {
  ColorLevels levels;
  for (std::size_t i = 0; i < levels.size(); ++i) {
    levels[i] = color_of_point(points[(2 * i + 1) * points.size() / (2 * levels.size())]);
  }
  return levels;
}

ColorLevels blended_levels(std::span<const std::string_view> points) {
  ColorLevels levels;
  for (std::size_t i = 1; i < points.size(); ++i) {
    const Color from = color_of_point(points[i - 1]);
    const Color to = color_of_point(points[i]);
    const std::size_t first = hex_byte(points[i - 1], 0);
    const std::size_t length = hex_byte(points[i], 0) - first;
    for (std::size_t step = 0; step <= length; ++step) {
      const auto blend = [&](std::size_t low, std::size_t high) {
        return static_cast<std::uint8_t>((low * (length - step) + high * step + length / 2) / length);
      };
      levels[first + step] = {blend(from.red, to.red), blend(from.green, to.green),
                              blend(from.blue, to.blue)};
    }
  }
  return levels;
}

// Newer matplotlib also takes these spellings.
std::string_view usual_spelling(std::string_view name) {
  if (name == "grey") return "gray";
  if (name == "gist_grey") return "gist_gray";
  if (name == "gist_yerg") return "gist_yarg";
  return name == "Grays" ? "Greys" : name;
}

}  // namespace

Colormap colormap_named(std::string_view name) {
  const bool reversed = lowercase(name).ends_with("_r");
  const std::string_view stem = name.substr(0, name.size() - (reversed ? 2 : 0));
  const std::vector<std::string_view> lines = colormap_lines();
  const auto line = std::ranges::find(lines, usual_spelling(stem), first_word);
  if (line == lines.end()) {
    throw Error(fmt::format("unknown colormap '{}'. Did you mean {}{}? The names are matplotlib's, such as "
                            "viridis, magma, coolwarm or YlOrRd.",
                            shortened(printable(name), 60), nearest_word(stem, colormap_names()),
                            reversed ? "_r" : ""),
                ExitCode::Usage);
  }
  const std::vector<std::string_view> words = split(*line, ' ');
  const auto points = std::span(words).subspan(1);
  Colormap colormap{std::string(name),
                    contains(*line, ":") ? blended_levels(points) : stepped_levels(points)};
  if (reversed) std::ranges::reverse(colormap.colors);
  return colormap;
}

std::vector<std::string> colormap_names() {
  std::vector<std::string> names;
  for (const std::string_view line : colormap_lines()) names.emplace_back(first_word(line));
  return names;
}

}  // namespace rlinsight
