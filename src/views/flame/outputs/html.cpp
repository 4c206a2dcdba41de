// The data of flame.html. web/data.ts describes the same shapes.
#include <algorithm>
#include <cmath>
#include <span>

#include "html_style.h"
#include "outputs.h"
#include "rlinsight/base/text.h"
#include "rlinsight/io/json_writer.h"
#include "rlinsight/report/page.h"

namespace rlinsight::embedded {
std::string_view flame_script();
std::string_view flame_style();
}  // namespace rlinsight::embedded

namespace rlinsight::flame_drawing {
namespace {

std::span<const FlameWeight> baseline_weights(const Flame& flame) {
  if (!flame.baseline) return {};
  return flame.baseline->weights;
}

// Weights travel as whole numbers, which pack well: this many for one of the unit. Sums of them stay exact.
double ticks_per_unit(const Flame& flame) {
  constexpr double kLargestExact = 9e15;
  const auto is_whole = [](const FlameWeight& weight) {
    return weight.value == std::floor(weight.value) && weight.idle == std::floor(weight.idle);
  };
  const bool all_whole =
      std::ranges::all_of(flame.weights, is_whole) && std::ranges::all_of(baseline_weights(flame), is_whole);
  const double largest = std::max({1.0, flame.total, flame.baseline ? flame.baseline->total : 0});
  return std::min(all_whole ? 1 : 1e6, kLargestExact / largest);
}

std::string overview_json(const Flame& flame, double ticks) {
  JsonWriter json;
  json.begin_object().key("unit").text(unit_name(flame.unit)).key("ticksPerUnit").number(ticks);
  json.key("files").integer(static_cast<std::int64_t>(flame.files));
  json.key("hasBaseline").boolean(flame.baseline.has_value()).key("change").text(flame_change(flame));
  json.key("knowsIdle").boolean(flame.idle_total.has_value()).key("isIdleOnly").boolean(flame.idle_only);
  json.key("changeColors").begin_object().key("unchanged").text(css_color(kUnchanged));
  json.key("more").text(css_color(kMore)).key("less").text(css_color(kLess)).end_object();
  json.key("hotSpots").begin_array();
  for (const HotSpot& spot : flame.hot_spots) {
    json.begin_object().key("kind").text(spot.kind).key("message").text(printable(spot.message));
    json.key("fn").integer(std::int64_t{spot.function});
    json.key("node")
        .integer(spot.node ? std::optional(std::int64_t{*spot.node} + 1) : std::nullopt)
        .end_object();
  }
  json.end_array().key("groups").begin_array();
  for (const FlameGroup& group : flame.groups) {
    json.begin_object().key("stage").text(printable(group.stage));
    json.key("rank").text(group.rank ? std::to_string(*group.rank) : "");
    json.key("replica").text(group.replica ? std::to_string(*group.replica) : "");
    json.key("thread").text(printable(group.thread)).end_object();
  }
  json.end_array().key("functions").begin_array();
  for (const FlameFunction& function : flame.functions) {
    json.begin_object().key("name").text(printable(function.name)).key("file").text(printable(function.file));
    json.key("color").text(css_color(function_color(function))).end_object();
  }
  return json.end_array().end_object().take();
}

// The page's node 0 is the root of everything, so its numbers are the model's plus one.
void add_nodes(Page& page, const Flame& flame) {
  std::int64_t index = -1;
  page.add_column("nodes.up", flame.nodes, [&index](const FlameNode& node) {
    ++index;
    return node.parent == FlameNode::kNoParent ? index + 1 : index - node.parent;
  });
  page.add_column("nodes.fn", flame.nodes, [](const FlameNode& node) { return node.function; });
}

void add_weights(Page& page, const std::string& side, std::span<const FlameWeight> weights, double ticks) {
  page.add_column(side + ".node", weights, [](const FlameWeight& weight) { return weight.node + 1; });
  page.add_column(side + ".group", weights, [](const FlameWeight& weight) { return weight.group; });
  page.add_column(side + ".self", weights,
                  [ticks](const FlameWeight& weight) { return std::llround(weight.value * ticks); });
  page.add_column(side + ".idle", weights,
                  [ticks](const FlameWeight& weight) { return std::llround(weight.idle * ticks); });
}

}  // namespace
}  // namespace rlinsight::flame_drawing

namespace rlinsight {

std::string flame_html(const Flame& flame, const Report& report) {
  Page page({embedded::flame_script(), embedded::flame_style()},
            {"Flame graph", flame.title, flame.synthetic}, report);
  const double ticks = flame_drawing::ticks_per_unit(flame);
  page.add_block("overview", flame_drawing::overview_json(flame, ticks));
  flame_drawing::add_nodes(page, flame);
  flame_drawing::add_weights(page, "run", flame.weights, ticks);
  flame_drawing::add_weights(page, "baseline", flame_drawing::baseline_weights(flame), ticks);
  return page.html();
}

}  // namespace rlinsight
