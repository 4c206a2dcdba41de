// Reads a drawn flame graph back. Each box gives its total and its place: its caller is the box of the row
// before that starts last, but not after it. Its self weight is what its callees leave.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <limits>
#include <pugixml.hpp>
#include <span>
#include <tuple>

#include "readers.h"
#include "rlinsight/base/problems.h"
#include "rlinsight/base/text.h"

namespace rlinsight::stacks {
namespace {

struct Box {
  std::string frame;
  double row = 0;
  double left = 0;
  double right = std::numeric_limits<double>::infinity();  // known only where positions are exact
  double total = 0;
  FlameUnit unit = FlameUnit::Samples;
  double factor = 1;  // to nanoseconds, for time
  double self = 0;
  Cursor at;
};

std::optional<double> number_attribute(pugi::xml_node element, const char* name) {
  std::string_view value = element.attribute(name).value();
  if (value.ends_with('%')) value.remove_suffix(1);
  return parse_weight(value);
}

// flamegraph.pl's --countname can name a unit of time.
std::optional<double> nanos_per(std::string_view unit) {
  if (unit == "ns") return 1;
  if (unit == "us" || unit == "μs" || unit == "µs" || unit == "microseconds") return 1e3;
  return unit == "ms" ? std::optional(1e6) : std::nullopt;
}

// A title that was edited by hand can have Python's "<module>" as it is, which is no XML.
std::string with_title_escaped(std::string_view box) {
  constexpr std::size_t kTitleStart = std::string_view("<title>").size();
  std::string xml(box);
  const std::size_t end = xml.find("</title>");
  if (end == std::string::npos) return xml;
  return xml.replace(
      kTitleStart, end - kTitleStart,
      fmt::format("{}", fmt::join(split(box.substr(kTitleStart, end - kTitleStart), '<'), "&lt;")));
}

// `xml` starts with a title such as "spin (toy.py:6) (1,016 samples, 7.96%)", and the box's rectangle
// follows.
std::optional<Box> parse_box(std::string_view xml) {
  // A tag that is cut off may lack the exact position.
  xml = xml.substr(0, xml.rfind('>') + 1);
  // The parser stops at the end tag of the box's group, and keeps the elements before it.
  pugi::xml_document elements;
  elements.load_buffer(xml.data(), xml.size(), pugi::parse_escapes, pugi::encoding_utf8);
  const std::string_view title = elements.child_value("title");
  const pugi::xml_node rect = elements.child("rect");
  const std::size_t open = title.rfind(" (");
  if (open == std::string_view::npos) return std::nullopt;
  const std::string_view figures = title.substr(open + 2);
  if (!contains(figures, " ")) return std::nullopt;
  std::string count(figures.substr(0, figures.find(' ')));
  std::erase(count, ',');
  const auto total = parse_weight(count);
  const auto row = number_attribute(rect, "y");
  const auto exact = number_attribute(rect, "fg:x");
  const auto left = exact ? exact : number_attribute(rect, "x");
  if (!total || !row || !left) return std::nullopt;
  Box box{.frame = std::string(title.substr(0, open)), .row = *row, .left = *left, .total = *total};
  box.self = *total;
  const std::string_view unit = figures.substr(figures.find(' ') + 1);
  if (unit.starts_with("bytes")) box.unit = FlameUnit::Bytes;
  if (const auto nanos = nanos_per(unit.substr(0, unit.find_first_of(",.)")))) {
    box.unit = FlameUnit::Milliseconds;
    box.factor = *nanos;
  }
  if (exact) box.right = *left + *total;
  return box;
}

// XML parsers stop at the first fault. Each box is parsed alone, so that damage costs only that box.
std::vector<Box> parse_boxes(std::string_view text, Recorder& recorder) {
  std::vector<Box> boxes;
  std::uint64_t number = 0;
  for (std::size_t at = text.find("<title>"); at != std::string_view::npos;) {
    const std::size_t next = text.find("<title>", at + 1);
    ++number;
    if (auto box = parse_box(with_title_escaped(text.substr(at, next - at)))) {
      boxes.push_back(std::move(*box));
    } else {
      recorder.reject(number);
    }
    at = next;
  }
  return boxes;
}

// Sorts the boxes by row from the root's on, then from left to right.
void sort_from_root(std::vector<Box>& boxes, bool declared_inverted) {
  if (boxes.empty()) return;
  const auto [top, bottom] = std::ranges::minmax_element(boxes, {}, &Box::row);
  const bool root_on_top = top->frame == "all" || (bottom->frame != "all" && declared_inverted);
  for (Box& box : boxes) box.row = root_on_top ? box.row : -box.row;
  std::ranges::stable_sort(boxes, {}, [](const Box& box) { return std::tuple(box.row, box.left); });
}

// The box of the row that spans a position.
Box* box_at(std::span<Box> row, double left) {
  const auto after = std::ranges::upper_bound(row, left, {}, &Box::left);
  return after != row.begin() && left < std::prev(after)->right ? &*std::prev(after) : nullptr;
}

// Returns how many boxes have lost their caller. Each goes below the nearest box that is left, whose self
// weight would otherwise count it again.
std::uint64_t link_boxes(std::vector<Box>& boxes, Recorder& recorder) {
  constexpr std::size_t kMostLostRows = 64;
  std::uint64_t orphans = 0;
  std::vector<std::span<Box>> rows;
  for (auto row = boxes.begin(); row != boxes.end();) {
    const auto end = std::find_if(row, boxes.end(), [&](const Box& box) { return box.row != row->row; });
    for (auto box = row; box != end; ++box) {
      if (box == boxes.begin() && box->frame == "all") continue;
      Box* caller = nullptr;
      std::size_t up = 0;
      while (caller == nullptr && up < std::min(rows.size(), kMostLostRows))
        caller = box_at(rows[rows.size() - ++up], box->left);
      Cursor at = caller == nullptr ? Cursor{} : caller->at;
      if (caller != nullptr) caller->self -= box->total;
      if (caller == nullptr || up > 1) {
        at = recorder.enter(at, {"(caller lost)"});
        ++orphans;
      }
      box->at = recorder.enter_text(at, box->frame);
    }
    rows.emplace_back(row, end);
    row = end;
  }
  return orphans;
}

}  // namespace

void read_svg(const std::filesystem::path& path, Recorder& recorder) {
  const std::string text = read_whole(path);
  std::vector<Box> boxes = parse_boxes(text, recorder);
  sort_from_root(boxes, contains(text, "inverted = true"));
  const std::uint64_t orphans = link_boxes(boxes, recorder);
  for (const Box& box : boxes) recorder.add(box.at, box.unit, box.self * box.factor);
  recorder.finish("frame", trimmed(text).ends_with("</svg>") ? StreamDamage::None : StreamDamage::Cut);
  StackProfile& profile = recorder.profile();
  if (orphans > 0 && !any_loss(profile.diagnostics)) {
    profile.diagnostics.push_back(
        diagnose(problems::kBadRecord, profile.file,
                 fmt::format("it has {} without a caller", counted(orphans, "frame")), orphans));
  }
}

}  // namespace rlinsight::stacks
