#include <cmath>

#include "../png/words.h"
#include "outputs.h"
#include "rlinsight/base/text.h"
#include "rlinsight/base/varint.h"
#include "rlinsight/io/json_writer.h"
#include "rlinsight/report/page.h"
#include "words.h"

// Writes what web/run.ts reads.
namespace rlinsight {
namespace embedded {
std::string_view heatmap_script();
std::string_view heatmap_style();
}  // namespace embedded

namespace heatmap_page {
namespace {

template <typename Items, typename Write>
void write_list(JsonWriter& json, std::string_view key, const Items& items, Write write) {
  json.key(key).begin_array();
  for (const auto& item : items) write(json, item);
  json.end_array();
}

void write_number(JsonWriter& json, double value) { json.number(value); }

void write_band(JsonWriter& json, const ExpertBand& band, std::string_view distinction) {
  json.begin_object();
  json.key("step").integer(band.step).key("role").text(printable(band.role)).key("rank").integer(band.rank);
  json.key("source").text(printable(band.source)).key("tokens").integer(band.tokens);
  json.key("distinction").text(printable(distinction)).key("maxVio").number(band.max_vio);
  json.key("layerCount").integer(std::ssize(band.layers));
  json.end_object();
}

void write_group(JsonWriter& json, const ExpertGroup& group) {
  json.begin_object();
  write_band(json.key("sum"), group.sum, "");
  json.key("firstBand").integer(group.first_band).key("bandCount").integer(group.bands);
  json.key("missingRanks").integer(std::ssize(group.missing_ranks));
  json.key("sumMixes").boolean(group.sum_mixes()).key("meanMaxVio").number(group.mean_max_vio);
  json.key("rankImbalance").number(group.rank_imbalance).key("busiestRank").integer(group.busiest_rank);
  write_list(json, "layerRankImbalance", group.layer_rank_imbalance, write_number);
  json.end_object();
}

void write_place(JsonWriter& json, const ExpertPlace& place) {
  json.begin_object();
  json.key("role").text(printable(place.role)).key("rank").integer(place.rank);
  json.key("layer").integer(place.layer).key("expert").integer(place.expert);
  json.key("tokens").integer(place.tokens).key("ratio").number(place.ratio);
  json.end_object();
}

void write_drift(JsonWriter& json, const ExpertDrift& drift) {
  json.begin_object();
  json.key("fromGroup").integer(drift.from_group).key("group").integer(drift.group);
  json.key("mean").number(drift.mean).key("max").number(drift.max);
  write_list(json, "layers", drift.layers, write_number);
  json.end_object();
}

void write_color(JsonWriter& json, Color color) { json.text(css_color(color)); }

std::string overview_json(const Heatmap& heatmap, const Colormap& colormap) {
  JsonWriter json;
  json.begin_object();
  json.key("experts").integer(heatmap.experts).key("meanMaxVio").number(heatmap.mean_max_vio);
  json.key("worstBand").integer(heatmap.worst_band).key("worstLayer").integer(heatmap.worst_layer);
  json.key("deadExperts").integer(static_cast<std::int64_t>(heatmap.dead_experts));
  json.key("deadUnknown").boolean(heatmap.dead_unknown);
  json.key("callsLeftOut").integer(static_cast<std::int64_t>(heatmap.calls_left_out));
  write_list(json, "bands", heatmap.bands, [&](JsonWriter& out, const ExpertBand& band) {
    write_band(out, band, heatmap_picture::distinction(heatmap, band));
  });
  write_list(json, "groups", heatmap.groups, write_group);
  write_list(json, "hottest", heatmap.hottest, write_place);
  write_list(json, "dead", heatmap.dead, write_place);
  write_list(json, "drift", heatmap.drift, write_drift);
  write_list(json, "readings", heatmap_words::reading_sentences(heatmap),
             [](JsonWriter& out, const std::string& sentence) { out.text(printable(sentence)); });
  write_list(json, "colors", colormap.colors, write_color);
  write_list(json, "changeColors", colormap_named("RdBu_r").colors, write_color);
  return json.end_object().take();
}

void write_row(JsonWriter& json, const std::optional<HeatmapRow>& row) {
  if (!row) {
    json.null();
    return;
  }
  json.begin_object().key("group").integer(row->group).key("band").integer(row->band);
  json.key("layer").integer(row->layer).end_object();
}

std::string evidence_json(const std::vector<ExpertImbalance>& findings) {
  JsonWriter json;
  json.begin_array();
  for (const ExpertImbalance& finding : findings) {
    write_row(json.begin_object().key("hotExpert"), finding.hot_expert);
    write_row(json.key("busyRank"), finding.busy_rank);
    json.end_object();
  }
  return json.end_array().take();
}

// Those of the bands, then those of the groups' sums.
std::vector<const ExpertLayer*> all_layers(const Heatmap& heatmap) {
  std::vector<const ExpertLayer*> layers;
  const auto add = [&](const ExpertBand& band) {
    for (const ExpertLayer& layer : band.layers) layers.push_back(&layer);
  };
  for (const ExpertBand& band : heatmap.bands) add(band);
  for (const ExpertGroup& group : heatmap.groups) add(group.sum);
  return layers;
}

void add_layers(Page& page, const std::vector<const ExpertLayer*>& layers) {
  using Layer = const ExpertLayer*;
  page.add_column("layers.experts", layers, [](Layer layer) { return layer->loads.size(); });
  page.add_column("layers.tokens", layers, [](Layer layer) { return layer->tokens; });
  page.add_column("layers.maxVioPpm", layers, [](Layer layer) { return std::round(layer->max_vio * 1e6); });
  page.add_column("layers.hottest", layers, [](Layer layer) { return layer->hottest; });
  page.add_column("layers.lost", layers, [](Layer layer) { return layer->lost; });
  page.add_column("layers.absent", layers, [](Layer layer) { return layer->absent; });
  page.add_column("layers.summed", layers, [](Layer layer) { return layer->summed; });
  page.add_column("layers.recorded", layers, [](Layer layer) { return layer->experts(); });
  page.add_column("layers.dead", layers, [](Layer layer) { return layer->dead; });
  page.add_column("layers.calls", layers, [](Layer layer) { return layer->calls; });
  page.add_column("layers.firstCall", layers, [](Layer layer) { return layer->first_call; });
  std::string loads;
  for (const Layer layer : layers) {
    for (const std::int64_t load : layer->loads) append_varint(loads, static_cast<std::uint64_t>(load));
  }
  page.add_block("loads", loads);
}

}  // namespace
}  // namespace heatmap_page

std::string heatmap_html(const Heatmap& heatmap, const std::vector<ExpertImbalance>& findings,
                         const Report& report, const Colormap& colormap) {
  Page page({embedded::heatmap_script(), embedded::heatmap_style()},
            {"Heatmap", heatmap.title, heatmap.synthetic}, report,
            std::vector<Finding>(findings.begin(), findings.end()));
  page.add_block("evidence", heatmap_page::evidence_json(findings));
  page.add_block("overview", heatmap_page::overview_json(heatmap, colormap));
  heatmap_page::add_layers(page, heatmap_page::all_layers(heatmap));
  return page.html();
}

}  // namespace rlinsight
