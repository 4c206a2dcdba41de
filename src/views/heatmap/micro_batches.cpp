#include "micro_batches.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "layer_numbers.h"
#include "problems.h"
#include "rlinsight/base/text.h"

namespace rlinsight::experts {
namespace {

struct NumberedDump {
  ExpertBand band;
  Layering layering;
  LayerNumbers numbers;
  bool is_countable = false;  // no routing is missing, or is a backward call
};

using Pass = std::vector<std::uint32_t>;

// A dump that is damaged, or evenly routed, may not tell how many calls a layer makes. The role's others do.
std::vector<Layering> layerings_of(const std::vector<GmmDump>& dumps,
                                   std::optional<std::size_t> gmm_per_layer) {
  std::vector<Layering> layerings;
  layerings.reserve(dumps.size());
  std::map<std::string, std::set<std::size_t>> calls_by_role;
  for (const GmmDump& dump : dumps) {
    const Layering& layering = layerings.emplace_back(form_layers(dump, gmm_per_layer));
    if (layering.calls_per_layer && !layering.overruled)
      calls_by_role[dump.band.role].insert(*layering.calls_per_layer);
  }
  for (std::size_t index = 0; index < dumps.size() && !gmm_per_layer; ++index) {
    const std::set<std::size_t>& calls = calls_by_role[dumps[index].band.role];
    if (!layerings[index].calls_per_layer && calls.size() == 1)
      layerings[index] = form_layers(dumps[index], *calls.begin());
  }
  return layerings;
}

// The actor and its reference have the same layers. The critic and the reward model need not.
std::pair<std::string, std::size_t> model_of(const NumberedDump& dump) {
  const std::string& role = dump.band.role;
  return {contains(role, "actor") || role.starts_with("ref") || contains(role, "log_prob") ? "actor" : role,
          dump.layering.routings.front().layer.loads.size()};
}

// Ranks may be pipeline stages with different layers, so only what they agree on counts for another rank.
void settle_guesses(std::vector<NumberedDump>& dumps) {
  using Model = std::pair<std::string, std::size_t>;
  std::map<Model, std::set<Pass>> of_model;
  std::map<std::pair<Model, std::optional<std::int64_t>>, std::set<Pass>> of_rank;
  for (const NumberedDump& dump : dumps) {
    if (dump.numbers.source == LayerSource::Guess) continue;
    const Pass pass = one_pass_of(dump.numbers);
    of_model[model_of(dump)].insert(pass);
    of_rank[{model_of(dump), dump.band.rank}].insert(pass);
  }
  for (NumberedDump& dump : dumps) {
    if (dump.numbers.source != LayerSource::Guess || !dump.is_countable) continue;
    const std::size_t count = dump.layering.routings.size();
    const std::set<Pass>& own = of_rank[{model_of(dump), dump.band.rank}];
    const std::set<Pass>& passes = own.empty() ? of_model[model_of(dump)] : own;
    if (passes.size() == 1 && !passes.begin()->empty() && count % passes.begin()->size() == 0) {
      dump.numbers = {repeated(*passes.begin(), count), LayerSource::OtherDumps};
    } else if (passes.empty() && must_be_one_pass(dump.layering.routings)) {
      dump.numbers.source = LayerSource::Count;
    }
  }
}

void add_routing(ExpertLayer& layer, ExpertLayer routing) {
  if (layer.absent) {
    layer = std::move(routing);
    return;
  }
  layer.loads.resize(std::max(layer.loads.size(), routing.loads.size()));
  for (std::size_t expert = 0; expert < routing.loads.size(); ++expert)
    layer.loads[expert] += routing.loads[expert];
  layer.partial = layer.partial || layer.lost != routing.lost;
  layer.lost = layer.lost && routing.lost;
  layer.calls += routing.calls;
}

ExpertBand band_of(NumberedDump dump) {
  ExpertBand band = std::move(dump.band);
  std::vector<Routing>& routings = dump.layering.routings;
  band.calls_left_out = dump.layering.calls_left_out;
  if (routings.empty()) return band;
  const Pass& numbers = dump.numbers.of_routing;
  band.layer_source = dump.numbers.source;
  if (band.layer_source != LayerSource::Guess)
    band.micro_batches = static_cast<std::uint32_t>(std::ranges::count(numbers, numbers.front()));
  band.layers.assign(std::ranges::max(numbers) + 1,
                     {.loads = std::vector<std::int64_t>(routings.front().layer.loads.size()),
                      .lost = true,
                      .absent = true});
  for (std::size_t index = 0; index < routings.size(); ++index)
    add_routing(band.layers[numbers[index]], std::move(routings[index].layer));
  return band;
}

void warn_of_calls_per_layer(const std::vector<NumberedDump>& dumps, std::size_t used,
                             Diagnostics& diagnostics) {
  std::map<std::size_t, std::vector<std::string>> disagreeing;  // folders, by the number that they suggest
  for (const NumberedDump& dump : dumps) {
    if (dump.layering.overruled) disagreeing[*dump.layering.calls_per_layer].push_back(dump.band.source);
  }
  for (const auto& [calls, folders] : disagreeing) {
    diagnostics.push_back(diagnose(
        problems::kGmmPerLayer, folders.front(),
        fmt::format(
            "in {}, most layers seem to make {}, not {}. If so, set heatmap.visualizer.gmm_per_layer={}",
            counted(folders.size(), "dump"), counted(calls, "grouped matmul"), used, calls),
        folders.size()));
  }
}

void warn_of_guesses(const std::vector<NumberedDump>& dumps, std::optional<std::size_t> layers,
                     Diagnostics& diagnostics) {
  const auto is_guess = [](const NumberedDump& dump) {
    return dump.is_countable && dump.numbers.source == LayerSource::Guess;
  };
  const auto first = std::ranges::find_if(dumps, is_guess);
  if (first == dumps.end()) return;
  const std::string routings = counted(first->layering.routings.size(), "routing");
  const auto count = static_cast<std::uint64_t>(std::ranges::count_if(dumps, is_guess));
  const std::string cause =
      layers ? fmt::format("its {} are no multiple of heatmap.parser.layers={}", routings, *layers)
             : fmt::format(
                   "nothing shows whether its {} are that many layers, or several micro-batches of fewer",
                   routings);
  diagnostics.push_back(diagnose(
      problems::kLayersUnknown, first->band.source,
      count > 1 ? fmt::format("{} (likewise in {})", cause, counted(count - 1, "more dump")) : cause, count));
}

}  // namespace

std::vector<ExpertBand> sum_micro_batches(std::vector<GmmDump> dumps, const LayerOptions& options,
                                          Diagnostics& diagnostics) {
  std::erase_if(dumps, [](const GmmDump& dump) { return dump.calls.empty(); });
  std::vector<Layering> layerings = layerings_of(dumps, options.gmm_per_layer);
  std::vector<NumberedDump> numbered;
  for (std::size_t index = 0; index < dumps.size(); ++index) {
    GmmDump& dump = dumps[index];
    NumberedDump& one = numbered.emplace_back(NumberedDump{dump.band, std::move(layerings[index])});
    if (one.layering.backward_unknown) {
      diagnostics.push_back(
          diagnose(problems::kBackwardUnknown, dump.band.source,
                   "its routing is even throughout, so backward calls look like further layers"));
    }
    if (one.layering.routings.empty()) continue;
    one.numbers = number_layers(dump, one.layering, options.layers);
    one.is_countable = !dump.skips_calls && !one.layering.backward_unknown;
    dump = {};
  }
  if (!options.layers) settle_guesses(numbered);
  warn_of_calls_per_layer(numbered, options.gmm_per_layer.value_or(kUsualGmmPerLayer), diagnostics);
  warn_of_guesses(numbered, options.layers, diagnostics);
  std::vector<ExpertBand> bands;
  bands.reserve(numbered.size());
  for (NumberedDump& dump : numbered) bands.push_back(band_of(std::move(dump)));
  return bands;
}

}  // namespace rlinsight::experts
