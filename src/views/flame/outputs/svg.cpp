// flame.svg: the graph as flame.html opens, for places that run no scripts.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <vector>

#include "html_style.h"
#include "outputs.h"
#include "rlinsight/base/text.h"
#include "rlinsight/report/page.h"

namespace rlinsight::flame_drawing {
namespace {

constexpr double kGraphWidth = 1376;
constexpr double kMargin = 12;
constexpr double kRowHeight = 18;
constexpr double kGraphTop = 76;
constexpr double kNarrowest = 1;
constexpr double kCharacterWidth = 6.7;  // of an 11 px monospace font, whichever the viewer has
constexpr Color kNarrowColor{0xD3, 0xD7, 0xDE};

// By node. The entry after the last node is the root of everything.
struct Tree {
  std::vector<double> total;
  std::vector<double> baseline;
  std::vector<std::vector<std::size_t>> children;  // widest first
};

struct Box {
  std::size_t node = 0;  // the parent, for a box of narrow ones
  std::size_t row = 0;
  double x = 0;
  double amount = 0;
  std::size_t narrow = 0;  // how many children too thin to see it stands for
};

std::size_t parent_of(const Flame& flame, std::size_t node) {
  return std::min<std::size_t>(flame.nodes[node].parent, flame.nodes.size());
}

Tree build_tree(const Flame& flame) {
  Tree tree;
  tree.total = flame.node_totals(flame.weights);
  if (flame.baseline) tree.baseline = flame.node_totals(flame.baseline->weights);
  tree.children.resize(tree.total.size());
  for (std::size_t node = 0; node < flame.nodes.size(); ++node)
    if (tree.total[node] > 0) tree.children[parent_of(flame, node)].push_back(node);
  const auto order = [&](std::size_t node) {
    return std::pair(-tree.total[node], flame.nodes[node].function);
  };
  for (auto& children : tree.children) std::ranges::sort(children, {}, order);
  return tree;
}

double share(double part, double whole) { return whole > 0 ? part / whole : 0; }

double box_width(const Tree& tree, double amount) { return kGraphWidth * share(amount, tree.total.back()); }

// Row by row: the list is its own queue.
std::vector<Box> lay_out(const Tree& tree) {
  std::vector<Box> boxes{{.node = tree.total.size() - 1, .x = kMargin, .amount = tree.total.back()}};
  for (std::size_t next = 0; next < boxes.size(); ++next) {
    const Box parent = boxes[next];
    if (parent.narrow > 0) continue;
    Box rest{.node = parent.node, .row = parent.row + 1, .x = parent.x};
    for (const std::size_t child : tree.children[parent.node]) {
      const double width = box_width(tree, tree.total[child]);
      if (width >= kNarrowest) {
        boxes.push_back({.node = child, .row = rest.row, .x = rest.x, .amount = tree.total[child]});
        rest.x += width;
      } else {
        rest.amount += tree.total[child];
        ++rest.narrow;
      }
    }
    if (rest.narrow > 0) boxes.push_back(rest);
  }
  return boxes;
}

std::string amount_and_share(FlameUnit unit, double amount, double whole) {
  return fmt::format("{}, {:.2f}%", amount_text(unit, amount), 100 * share(amount, whole));
}

// Besides markup, XML forbids "]]>" and two code points that valid UTF-8 allows.
std::string xml_text(std::string_view text) {
  std::string out = html_text(text);
  for (const auto& [from, to] : {std::pair<std::string_view, std::string_view>("]]>", "]]&gt;"),
                                 {"\uFFFE", "\uFFFD"},
                                 {"\uFFFF", "\uFFFD"}})
    for (std::size_t at = out.find(from); at != std::string::npos; at = out.find(from, at))
      out.replace(at, from.size(), to);
  return out;
}

// `change` runs from -1, only in the baseline, to 1, only in the run.
Color change_color(double change) { return mixed(kUnchanged, change > 0 ? kMore : kLess, std::abs(change)); }

Color box_color(const Flame& flame, const Tree& tree, const Box& box) {
  if (box.narrow > 0) return kNarrowColor;
  if (box.row == 0) return kUnchanged;
  if (!flame.baseline) return function_color(flame.functions[flame.nodes[box.node].function]);
  const double now = share(box.amount, tree.total.back());
  const double before = share(tree.baseline[box.node], tree.baseline.back());
  return change_color(share(now - before, std::max(now, before)));
}

std::string box_name(const Flame& flame, const Box& box) {
  if (box.narrow > 0) return counted(box.narrow, "narrow frame");
  return box.row == 0 ? "all" : printable(flame.functions[flame.nodes[box.node].function].label());
}

// Cuts the file before the name. A character outside ASCII may take two cells.
std::string fitted(const std::string& label, double width) {
  const auto wide =
      std::ranges::count_if(label, [](char byte) { return static_cast<unsigned char>(byte) >= 0xE0; });
  const double cells = std::max(0.0, width - 6) / kCharacterWidth;
  const auto room = static_cast<std::size_t>(std::max(cells / 2, cells - static_cast<double>(wide)));
  return room < 4 ? "" : shortened(label, room);
}

void put_box(std::string& out, const Flame& flame, const Tree& tree, const Box& box) {
  const std::string name = box_name(flame, box);
  std::string figures = amount_and_share(flame.unit, box.amount, tree.total.back());
  if (flame.baseline && box.narrow == 0)
    figures += "; baseline " + amount_and_share(flame.unit, tree.baseline[box.node], tree.baseline.back());
  const double width = box_width(tree, box.amount);
  const double top = kGraphTop + kRowHeight * static_cast<double>(box.row);
  fmt::format_to(std::back_inserter(out),
                 R"(<g><title>{} ({})</title><rect x="{:.2f}" y="{}" width="{:.2f}" height="{}" fill="{}"/>)",
                 xml_text(name), figures, box.x, top, width - std::min(1.0, width / 4), kRowHeight - 1,
                 css_color(box_color(flame, tree, box)));
  if (const std::string label = fitted(name, width); !label.empty())
    fmt::format_to(std::back_inserter(out), R"(<text x="{:.1f}" y="{}">{}</text>)", box.x + 3, top + 12.5,
                   xml_text(label));
  out += "</g>\n";
}

std::string key_text(const Flame& flame) {
  return fmt::format(
      "Callers are on top, and width is the share of the whole. {} Point at a box for its figures.",
      flame.baseline ? "Red has a larger share than in the baseline, blue a smaller one."
                     : "Functions of one file share a colour.");
}

void put_heading(std::string& out, const Flame& flame, const Report& report) {
  const bool is_incomplete = std::ranges::any_of(
      report.diagnostics, [](const Diagnostic& one) { return one.severity == Severity::Loss; });
  std::string facts = counted(flame.files, "file") + " · " + amount_text(flame.unit, flame.total);
  if (flame.idle_only) facts += " · only while the device was idle";
  if (flame.baseline) facts += " · against a baseline of " + amount_text(flame.unit, flame.baseline->total);
  fmt::format_to(
      std::back_inserter(out),
      R"(<g font-family="system-ui, sans-serif" font-size="12" fill="{1}">)"
      R"(<text x="{0}" y="26" font-size="16" font-weight="bold" fill="{2}">Flame graph: {3}{4}{5}</text>)"
      R"(<text x="{0}" y="46">{6}</text><text x="{0}" y="64">{7}</text></g>)"
      "\n",
      kMargin, css_color(kMutedInk), is_incomplete ? "#a31515" : css_color(kInk),
      xml_text(shortened(flame.title, 80)), flame.synthetic ? " (synthetic)" : "",
      is_incomplete ? " (incomplete: input was lost)" : "", facts, key_text(flame));
}

}  // namespace
}  // namespace rlinsight::flame_drawing

namespace rlinsight {

std::string flame_svg(const Flame& flame, const Report& report) {
  using flame_drawing::kGraphTop, flame_drawing::kGraphWidth, flame_drawing::kMargin,
      flame_drawing::kRowHeight;
  const auto tree = flame_drawing::build_tree(flame);
  const auto boxes = flame_drawing::lay_out(tree);
  std::string out = fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" )"
      R"(style="max-width:100%;height:auto" )"
      R"(font-family="DejaVu Sans Mono, Menlo, Consolas, monospace" font-size="11" fill="{2}">)"
      R"(<rect width="{0}" height="{1}" fill="#fff"/>)"
      "\n",
      kGraphWidth + 2 * kMargin, kGraphTop + kRowHeight * static_cast<double>(boxes.back().row + 1) + kMargin,
      css_color(kInk));
  flame_drawing::put_heading(out, flame, report);
  for (const auto& box : boxes) flame_drawing::put_box(out, flame, tree, box);
  return out.append("</svg>\n");
}

}  // namespace rlinsight
