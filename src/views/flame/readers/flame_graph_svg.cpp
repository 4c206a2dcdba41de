// Reads a drawn flame graph back. Each box gives its total and its place: its caller is the box of the row
// before that starts last, but not after it. Its self weight is what its callees leave.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <limits>
#include <pugixml.hpp>
#include <tuple>

#include "readers.h"
#include "rlinsight/base/text.h"

namespace rlinsight::stacks {
namespace {

struct Box {
  std::string frame;
  double row = 0;
  double left = 0;
  double right = std::numeric_limits<double>::infinity();  // known only where positions are exact
  double total = 0;
  bool in_bytes = false;
  double self = 0;
  Cursor at;
};

std::optional<double> number_attribute(pugi::xml_node element, const char* name) {
  std::string_view value = element.attribute(name).value();
  if (value.ends_with('%')) value.remove_suffix(1);
  return parse_weight(value);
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
  box.in_bytes = contains(figures, " bytes");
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

void link_boxes(std::vector<Box>& boxes, Recorder& recorder) {
  auto callers = boxes.begin();
  for (auto row = boxes.begin(); row != boxes.end();) {
    const auto end = std::find_if(row, boxes.end(), [&](const Box& box) { return box.row != row->row; });
    for (auto box = row; box != end; ++box) {
      const auto after = std::ranges::upper_bound(callers, row, box->left, {}, &Box::left);
      if (after != callers && box->left < std::prev(after)->right) {
        std::prev(after)->self -= box->total;
        box->at = recorder.enter_text(std::prev(after)->at, box->frame);
      } else if (box != boxes.begin() || box->frame != "all") {
        box->at = recorder.enter_text(recorder.enter({}, {"(caller lost)"}), box->frame);
      }
    }
    callers = row;
    row = end;
  }
}

}  // namespace

void read_svg(const std::filesystem::path& path, Recorder& recorder) {
  const std::string text = read_whole(path);
  std::vector<Box> boxes = parse_boxes(text, recorder);
  sort_from_root(boxes, contains(text, "inverted = true"));
  link_boxes(boxes, recorder);
  for (const Box& box : boxes)
    recorder.add(box.at, box.in_bytes ? FlameUnit::Bytes : FlameUnit::Samples, box.self);
  recorder.finish("frame", trimmed(text).ends_with("</svg>") ? StreamDamage::None : StreamDamage::Cut);
}

}  // namespace rlinsight::stacks
