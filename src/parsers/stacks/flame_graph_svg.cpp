// Reads a drawn flame graph back. Each box gives its total and its place: its caller is the box of the row
// before that starts last, but not after it. Its self weight is what its callees leave.
#include <algorithm>
#include <array>
#include <limits>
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

std::string unescaped_xml(std::string_view text) {
  using Entity = std::pair<std::string_view, char>;
  static constexpr std::array kEntities{Entity{"&lt;", '<'},   Entity{"&gt;", '>'},    Entity{"&amp;", '&'},
                                        Entity{"&quot;", '"'}, Entity{"&apos;", '\''}, Entity{"&#39;", '\''}};
  std::string plain;
  while (!text.empty()) {
    Entity next{text.substr(0, 1), text.front()};
    for (const Entity& entity : kEntities) {
      if (text.front() == '&' && text.starts_with(entity.first)) next = entity;
    }
    plain += next.second;
    text.remove_prefix(next.first.size());
  }
  return plain;
}

std::string_view text_between(std::string_view text, std::string_view before, std::string_view after) {
  const std::size_t start = text.find(before);
  if (start == std::string_view::npos) return {};
  text.remove_prefix(start + before.size());
  const std::size_t end = text.find(after);
  return end == std::string_view::npos ? std::string_view() : text.substr(0, end);
}

std::optional<double> number_attribute(std::string_view tag, std::string_view opening) {
  std::string_view value = text_between(tag, opening, "\"");
  if (value.ends_with('%')) value.remove_suffix(1);
  return parse_weight(value);
}

// `element` starts with a title such as "spin (toy.py:6) (1,016 samples, 7.96%)".
std::optional<Box> parse_box(std::string_view element) {
  const std::string_view title = text_between(element, "<title>", "</title>");
  const std::string_view rect = text_between(element, "<rect", ">");
  const std::size_t open = title.rfind(" (");
  if (open == std::string_view::npos) return std::nullopt;
  std::string count(text_between(title.substr(open), "(", " "));
  std::erase(count, ',');
  const auto total = parse_weight(count);
  const auto row = number_attribute(rect, " y=\"");
  const auto exact = number_attribute(rect, " fg:x=\"");
  const auto left = exact ? exact : number_attribute(rect, " x=\"");
  if (!total || !row || !left) return std::nullopt;
  Box box{.frame = unescaped_xml(title.substr(0, open)), .row = *row, .left = *left, .total = *total};
  box.self = *total;
  box.in_bytes = contains(title.substr(open), " bytes");
  if (exact) box.right = *left + *total;
  return box;
}

std::vector<Box> parse_boxes(std::string_view text, Recorder& recorder) {
  std::vector<Box> boxes;
  std::uint64_t number = 0;
  for (std::size_t at = text.find("<title>"); at != std::string_view::npos;) {
    const std::size_t next = text.find("<title>", at + 1);
    ++number;
    if (auto box = parse_box(text.substr(at, next - at))) {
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
