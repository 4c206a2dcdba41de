#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "outputs.h"
#include "rlinsight/base/text.h"

namespace rlinsight {
namespace flame_summary {
namespace {

constexpr std::size_t kListedFunctions = 20'000;
constexpr std::size_t kTableRows = 10;

double percent_of(double part, double whole) { return std::round(part / whole * 1e6) / 1e4; }
std::string share_text(double part, double whole) { return fmt::format("{:.1f}%", 100 * part / whole); }

// A column of counts needs no unit in each cell.
std::string amount_cell(double value, FlameUnit unit) {
  return unit == FlameUnit::Samples ? sample_count_text(value) : amount_text(unit, value);
}

// Up to `count` functions whose `size` is above zero, largest first.
template <typename Size>
std::vector<const FlameFunction*> largest(const Flame& flame, std::size_t count, const Size& size) {
  std::vector<std::pair<double, const FlameFunction*>>
      ranked;  // by minus the size, then in the table's order
  for (const FlameFunction& function : flame.functions) {
    if (size(function) > 0) ranked.emplace_back(-size(function), &function);
  }
  const auto end = ranked.begin() + static_cast<std::ptrdiff_t>(std::min(count, ranked.size()));
  std::ranges::partial_sort(ranked, end);
  std::vector<const FlameFunction*> chosen;
  for (auto one = ranked.begin(); one != end; ++one) chosen.push_back(one->second);
  return chosen;
}

double self_of(const FlameFunction& function) { return function.self; }

// The largest by total, and the largest by self weight.
std::vector<const FlameFunction*> listed_functions(const Flame& flame) {
  std::vector<const FlameFunction*> listed = largest(flame, kListedFunctions, self_of);
  for (std::size_t index = 0; index < std::min(kListedFunctions, flame.functions.size()); ++index)
    listed.push_back(&flame.functions[index]);
  std::ranges::sort(listed);
  listed.erase(std::unique(listed.begin(), listed.end()), listed.end());
  return listed;
}

std::map<std::string, FlameWeight> stage_sums(const Flame& flame) {
  std::vector<FlameWeight> groups(flame.groups.size());
  for (const FlameWeight& weight : flame.weights) {
    groups[weight.group].value += weight.value;
    groups[weight.group].idle += weight.idle;
  }
  std::map<std::string, FlameWeight> stages;
  for (std::size_t index = 0; index < groups.size(); ++index) {
    if (flame.groups[index].stage.empty() || groups[index].value == 0) continue;
    stages[flame.groups[index].stage].value += groups[index].value;
    stages[flame.groups[index].stage].idle += groups[index].idle;
  }
  return stages;
}

double to_the_nanosecond(double millis) { return std::round(millis * 1e6) / 1e6; }

void write_function(JsonWriter& json, const FlameFunction& function, const Flame& flame) {
  json.begin_object().key("name").text(function.name);
  json.key("file").text_unless_empty(function.file);
  json.key("self").number(function.self).key("total").number(function.total);
  json.key("self_pct").number(percent_of(function.self, flame.total));
  json.key("total_pct").number(percent_of(function.total, flame.total));
  if (flame.baseline) {
    json.key("baseline_self").number(function.baseline_self);
    json.key("baseline_total").number(function.baseline_total);
  }
  json.end_object();
}

std::vector<std::string> messages_of(const Flame& flame, bool are_changes) {
  std::vector<std::string> messages;
  for (const HotSpot& spot : flame.hot_spots) {
    if (spot.is_change() == are_changes) messages.push_back(spot.message);
  }
  return messages;
}

Section table_of(std::string title, const std::vector<const FlameFunction*>& functions, const Flame& flame) {
  Section section{.title = std::move(title), .columns = {"Function", "Self", "Share", "Total", "Share"}};
  section.rows.reserve(functions.size());
  for (const FlameFunction* one : functions) {
    section.rows.push_back({one->short_label(), amount_cell(one->self, flame.unit),
                            share_text(one->self, flame.total), amount_cell(one->total, flame.unit),
                            share_text(one->total, flame.total)});
  }
  return section;
}

// By share, since two recordings are rarely equally long.
Section changes_of(const Flame& flame, double baseline_total) {
  const auto change = [&](const FlameFunction& one) {
    return 100 * (one.total / flame.total - one.baseline_total / baseline_total);
  };
  Section section{.title = "Functions whose share changed most from the baseline",
                  .columns = {"Function", "Baseline", "Now", "Points"}};
  const auto visible_change = [&](const FlameFunction& one) { return std::abs(change(one)) - 0.05; };
  for (const FlameFunction* one : largest(flame, kTableRows, visible_change)) {
    section.rows.push_back({one->short_label(), share_text(one->baseline_total, baseline_total),
                            share_text(one->total, flame.total), fmt::format("{:+.1f}", change(*one))});
  }
  if (section.rows.empty()) return {.title = section.title, .text = "No function's share has changed."};
  return section;
}

}  // namespace
}  // namespace flame_summary

void write_flame_json(JsonWriter& json, const Flame& flame, std::optional<std::int64_t> folded_bytes) {
  json.begin_object().key("synthetic").boolean(flame.synthetic).key("unit").text(unit_name(flame.unit));
  json.key("total").number(flame.total).key("idle_total").number(flame.idle_total);
  const DeviceTime device = flame.device_time();
  json.key("device_wait_pct")
      .number(device.recorded > 0 ? std::optional(flame_summary::percent_of(device.waited, device.recorded))
                                  : std::nullopt);
  json.key("idle_only").boolean(flame.idle_only).key("folded_bytes").integer(folded_bytes);
  json.key("baseline_total").number(flame.baseline ? std::optional(flame.baseline->total) : std::nullopt);
  json.key("files").integer(static_cast<std::int64_t>(flame.files)).key("formats").begin_array();
  for (const std::string& format : flame.formats) json.text(format);
  std::set<std::string_view> with_device;
  for (const DeviceTime& one : flame.device_times) with_device.insert(one.group.stage);
  json.end_array().key("stages").begin_object();
  for (const auto& [stage, sum] : flame_summary::stage_sums(flame)) {
    json.key(stage).begin_object().key("total").number(flame_summary::to_the_nanosecond(sum.value));
    json.key("idle_total")
        .number(with_device.contains(stage) ? std::optional(flame_summary::to_the_nanosecond(sum.idle))
                                            : std::nullopt);
    json.end_object();
  }
  json.end_object().key("hot_spots").begin_array();
  for (const HotSpot& spot : flame.hot_spots) {
    json.begin_object().key("kind").text(spot.kind).key("name").text(flame.functions[spot.function].name);
    json.key("message").text(spot.message).end_object();
  }
  json.end_array().key("function_count").integer(std::ssize(flame.functions)).key("functions").begin_array();
  for (const FlameFunction* function : flame_summary::listed_functions(flame))
    flame_summary::write_function(json, *function, flame);
  json.end_array().end_object();
}

std::string flame_headline(const Flame& flame) {
  std::string amount = amount_text(flame.unit, flame.total);
  // export_stacks does not say whether it was asked for the host's time or the device's.
  if (flame.unit == FlameUnit::Milliseconds && std::ranges::count(flame.formats, "torch_stacks") == 0)
    amount += " of host time";
  std::string idle;
  if (flame.idle_only) {
    idle = ", counting only the time of an idle device";
  } else if (const DeviceTime device = flame.device_time(); device.recorded > 0) {
    idle = fmt::format("; the device waits for the host {} of the time",
                       flame_summary::share_text(device.waited, device.recorded));
  }
  return fmt::format("{} in {}{}", amount, counted(flame.files, "file"), idle);
}

std::string flame_change(const Flame& flame) {
  if (!flame.baseline) return "";
  const bool is_same = std::ranges::none_of(flame.hot_spots, &HotSpot::is_change);
  return fmt::format("This profile holds {}, against {} in the baseline.{}",
                     amount_text(flame.unit, flame.total), amount_text(flame.unit, flame.baseline->total),
                     is_same ? " Within the time of the threads that work, no function's own share changed "
                               "by a percentage point."
                             : "");
}

std::vector<Section> flame_sections(const Flame& flame) {
  using flame_summary::kTableRows;
  // Leaves out functions such as main, with over 99% of the total and under 1% of their own.
  const auto ranking_total = [&](const FlameFunction& one) {
    return one.total > 0.99 * flame.total && one.self < 0.01 * flame.total ? 0 : one.total;
  };
  std::vector<Section> sections{{.title = "Host functions against the baseline",
                                 .text = flame_change(flame),
                                 .bullets = flame_summary::messages_of(flame, true),
                                 .place = Section::Place::Change},
                                {.title = "Hot spots",
                                 .bullets = flame_summary::messages_of(flame, false),
                                 .place = Section::Place::Next}};
  if (flame.baseline) sections.push_back(flame_summary::changes_of(flame, flame.baseline->total));
  sections.push_back(
      flame_summary::table_of("Functions by self, without their callees",
                              flame_summary::largest(flame, kTableRows, flame_summary::self_of), flame));
  sections.push_back(flame_summary::table_of("Functions by total, with their callees",
                                             flame_summary::largest(flame, kTableRows, ranking_total),
                                             flame));
  return sections;
}

}  // namespace rlinsight
