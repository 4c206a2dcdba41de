// The heatmap's part of summary.json, summary.md and the terminal.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <span>

#include "outputs.h"
#include "rlinsight/base/text.h"
#include "words.h"

namespace rlinsight {
namespace heatmap_summary {
namespace {

void write_count(JsonWriter& json, std::string_view key, std::uint64_t count) {
  json.key(key).integer(static_cast<std::int64_t>(count));
}

void write_role(JsonWriter& json, const std::string& role) { json.key("role").text_unless_empty(role); }

void write_numbers(JsonWriter& json, std::string_view key, const std::vector<double>& numbers) {
  json.key(key).begin_array();
  for (const double number : numbers) json.number(number);
  json.end_array();
}

void write_layers(JsonWriter& json, const ExpertBand& band) {
  for (std::size_t index = 0; index < band.layers.size(); ++index) {
    const ExpertLayer& layer = band.layers[index];
    if (layer.lost) continue;
    json.begin_object().key("step").integer(band.step);
    write_role(json, band.role);
    json.key("rank").integer(band.rank);
    write_count(json, "layer", index);
    json.key("max_vio").number(layer.max_vio).key("tokens").integer(layer.tokens);
    write_count(json, "hottest_expert", layer.hottest);
    write_count(json, "idle_experts", layer.dead);
    write_count(json, "calls", layer.calls);
    json.key("micro_batches")
        .integer(band.micro_batches > 0 ? std::optional<std::int64_t>(band.micro_batches) : std::nullopt);
    json.key("layer_source").text(heatmap_words::source_name(band.layer_source));
    json.key("file").text(band.source).key("loads").begin_array();
    for (const std::int64_t load : layer.loads) json.integer(load);
    json.end_array().end_object();
  }
}

void write_group(JsonWriter& json, const ExpertGroup& group) {
  json.begin_object().key("step").integer(group.sum.step);
  write_role(json, group.sum.role);
  write_count(json, "dumps", group.bands);
  write_count(json, "layers", heatmap_words::layer_count(group.sum));
  json.key("missing_ranks").begin_array();
  for (const std::int64_t rank : group.missing_ranks) json.integer(rank);
  json.end_array().key("dumps_by_layer").begin_array();
  for (const ExpertLayer& layer : group.sum.layers) json.integer(layer.summed);
  json.end_array();
  json.key("tokens").integer(group.sum.tokens).key("local_experts").boolean(group.local_experts);
  json.key("local_layers").boolean(group.local_layers);
  json.key("max_vio").number(group.sum.max_vio).key("mean_max_vio").number(group.mean_max_vio);
  json.key("rank_imbalance").number(group.rank_imbalance).key("busiest_rank").integer(group.busiest_rank);
  write_numbers(json, "rank_imbalance_by_layer", group.layer_rank_imbalance);
  json.end_object();
}

void write_experts(JsonWriter& json, std::string_view key, const std::vector<ExpertPlace>& places) {
  json.key(key).begin_array();
  for (const ExpertPlace& place : places) {
    write_role(json.begin_object(), place.role);
    json.key("rank")
        .integer(place.rank)
        .key("layer")
        .integer(place.layer)
        .key("expert")
        .integer(place.expert);
    json.key("tokens").integer(place.tokens).key("ratio").number(place.ratio).end_object();
  }
  json.end_array();
}

void write_drift(JsonWriter& json, const ExpertDrift& drift) {
  write_role(json.begin_object(), drift.role);
  json.key("from_step").integer(drift.from_step).key("step").integer(drift.step);
  json.key("mean").number(drift.mean).key("max").number(drift.max);
  write_numbers(json, "by_layer", drift.layers);
  json.end_object();
}

std::string cell(std::optional<std::int64_t> number) { return number ? std::to_string(*number) : "-"; }
std::string cell(const std::string& role) { return role.empty() ? "-" : role; }
std::string percent(double share) { return fmt::format("{:.1f}%", 100 * share); }

// "8", "7 of 8", or "7-8 of 8" where only some layers lack a rank.
std::string dumps_cell(const ExpertGroup& group) {
  std::uint32_t least = group.bands;
  std::uint32_t most = 0;
  for (const ExpertLayer& layer : group.sum.layers) {
    if (layer.lost) continue;
    least = std::min(least, layer.summed);
    most = std::max(most, layer.summed);
  }
  const std::size_t all = group.bands + group.missing_ranks.size();
  if (least == all) return std::to_string(all);
  return least < most ? fmt::format("{}-{} of {}", least, most, all) : fmt::format("{} of {}", most, all);
}

double worst_of_ranks(const Heatmap& heatmap, const ExpertGroup& group) {
  const auto bands = std::span(heatmap.bands).subspan(group.first_band, group.bands);
  return std::ranges::max_element(bands, {}, &ExpertBand::max_vio)->max_vio;
}

// The summaries cut a long table, which must not lose its worst rows.
constexpr std::size_t kRowsInOrder = 12;

void put_worst_first(const Heatmap& heatmap, Section& section) {
  std::multimap<double, std::vector<std::string>, std::greater<>> rows;
  for (std::size_t index = 0; index < heatmap.groups.size(); ++index)
    rows.emplace(worst_of_ranks(heatmap, heatmap.groups[index]), std::move(section.rows[index]));
  section.rows.clear();
  for (auto& [max_vio, row] : rows) section.rows.push_back(std::move(row));
  section.title += ", worst first";
}

Section groups_section(const Heatmap& heatmap) {
  Section section{.title = "Expert loads",
                  .columns = {"Role", "Step", "Dumps", "Layers", "MaxVio of a rank", "MaxVio of sum",
                              "Rank imbalance", "Drift"}};
  std::vector<std::string>& sentences = section.bullets = heatmap_words::reading_sentences(heatmap);
  if (heatmap.calls_left_out > 0)
    sentences.push_back(
        fmt::format("Left out {}.", counted(heatmap.calls_left_out, "backward or recompute call")));
  for (const ExpertGroup& group : heatmap.groups) {
    section.rows.push_back({cell(group.sum.role), cell(group.sum.step), dumps_cell(group),
                            std::to_string(heatmap_words::layer_count(group.sum)),
                            fmt::format("{:.2f}", worst_of_ranks(heatmap, group)),
                            group.sum_mixes() ? "-" : fmt::format("{:.2f}", group.sum.max_vio),
                            group.busiest_rank ? percent(group.rank_imbalance) : "-", "-"});
  }
  for (const ExpertDrift& drift : heatmap.drift) section.rows[drift.group].back() = percent(drift.mean);
  if (section.rows.size() > kRowsInOrder) put_worst_first(heatmap, section);
  return section;
}

Section experts_section(std::string title, std::string text, const std::vector<ExpertPlace>& places) {
  Section section{.title = std::move(title),
                  .text = places.empty() ? "" : std::move(text),
                  .columns = {"Role", "Rank", "Layer", "Expert", "Tokens", "Ratio to mean"},
                  .place = Section::Place::Appendix};
  for (const ExpertPlace& place : places) {
    section.rows.push_back({cell(place.role), place.rank ? cell(place.rank) : "all", cell(place.layer),
                            cell(place.expert), cell(place.tokens), fmt::format("{:.2f}", place.ratio)});
  }
  return section;
}

}  // namespace
}  // namespace heatmap_summary

void write_heatmap_json(JsonWriter& json, const Heatmap& heatmap) {
  using namespace heatmap_summary;
  json.begin_object().key("synthetic").boolean(heatmap.synthetic);
  json.key("max_vio").number(heatmap.max_vio).key("mean_max_vio").number(heatmap.mean_max_vio);
  json.key("rank_imbalance").number(heatmap.rank_imbalance);
  write_count(json, "experts", heatmap.experts);
  json.key("dead_experts")
      .integer(heatmap.dead_unknown ? std::nullopt
                                    : std::optional(static_cast<std::int64_t>(heatmap.dead_experts)));
  write_count(json, "calls", heatmap.calls);
  write_count(json, "calls_left_out", heatmap.calls_left_out);
  json.key("readings").begin_array();
  for (const GroupListReading& reading : heatmap.readings) {
    json.begin_object().key("type").text(reading.type).key("source").text(reading.source);
    write_count(json, "count", reading.calls);
    json.end_object();
  }
  json.end_array();
  write_experts(json, "hottest", heatmap.hottest);
  write_experts(json, "dead", heatmap.dead);
  json.key("sums").begin_array();
  for (const ExpertGroup& group : heatmap.groups) write_group(json, group);
  json.end_array().key("drift").begin_array();
  for (const ExpertDrift& drift : heatmap.drift) write_drift(json, drift);
  json.end_array().key("layers").begin_array();
  for (const ExpertBand& band : heatmap.bands) write_layers(json, band);
  json.end_array().end_object();
}

std::string heatmap_headline(const Heatmap& heatmap) {
  return fmt::format("{}, {}, {} {:.2f} in the worst layer and {:.2f} on average, {}",
                     counted(heatmap.bands.size(), "dump"), counted(heatmap.experts, "expert"),
                     heatmap_words::max_vio_name(heatmap), heatmap.max_vio, heatmap.mean_max_vio,
                     heatmap_words::dead_experts_text(heatmap));
}

std::vector<Section> heatmap_sections(const Heatmap& heatmap) {
  using namespace heatmap_summary;
  return {
      groups_section(heatmap), experts_section("Hottest experts", "Summed over steps.", heatmap.hottest),
      experts_section("Dead experts",
                      fmt::format("{} of {} that got no token in any step.", with_commas(heatmap.dead.size()),
                                  counted(heatmap.dead_experts, "expert")),
                      heatmap.dead)};
}

}  // namespace rlinsight
