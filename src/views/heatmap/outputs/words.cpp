#include "words.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "rlinsight/base/text.h"

namespace rlinsight::heatmap_words {
namespace {

struct SourceWords {
  std::string_view name;
  std::string_view clause;
};

const SourceWords& words_of(LayerSource source) {
  static constexpr std::array<SourceWords, 10> kWords{{
      {"format", ""},
      {"module_names", "the modules' names"},
      {"weights", "the statistics of their weights"},
      {"backward", "the backward pass"},
      {"key", "heatmap.parser.layers"},
      {"tokens", "the micro-batches' numbers of tokens"},
      {"loads", "loads that repeat"},
      {"other_dumps", "the model's other dumps"},
      {"count", "the number of routings, which does not divide into micro-batches"},
      {"guess", ""},
  }};
  return kWords.at(static_cast<std::size_t>(source));
}

std::string layers_sentence(LayerSource source, const std::vector<std::uint32_t>& micro_batches) {
  const std::string dumps = counted(micro_batches.size(), "dump");
  if (source == LayerSource::Guess) return fmt::format("The layers of {} are a guess.", dumps);
  const auto [least, most] = std::ranges::minmax(micro_batches);
  const std::string sums =
      most > 1 ? fmt::format(", and each sums {}{} micro-batches", least < most ? "up to " : "", most) : "";
  return fmt::format("The layers of {} are taken from {}{}.", dumps, words_of(source).clause, sums);
}

}  // namespace

std::string_view source_name(LayerSource source) { return words_of(source).name; }

std::size_t layer_count(const ExpertBand& band) {
  return static_cast<std::size_t>(std::ranges::count(band.layers, false, &ExpertLayer::absent));
}

std::vector<std::string> reading_sentences(const Heatmap& heatmap) {
  std::vector<std::string> sentences(heatmap.readings.size());
  std::ranges::transform(heatmap.readings, sentences.begin(), &GroupListReading::message);
  std::map<LayerSource, std::vector<std::uint32_t>> micro_batches;
  for (const ExpertBand& band : heatmap.bands) {
    if (band.layer_source != LayerSource::Format)
      micro_batches[band.layer_source].push_back(band.micro_batches);
  }
  for (const auto& [source, counts] : micro_batches) sentences.push_back(layers_sentence(source, counts));
  return sentences;
}

std::string_view max_vio_name(const Heatmap& heatmap) {
  return heatmap.bands.size() > heatmap.groups.size() ? "per-rank MaxVio" : "MaxVio";
}

// Roles may be different models, so expert 3 of the actor need not be expert 3 of the critic.
std::string dead_experts_text(const Heatmap& heatmap) {
  const bool several_roles = std::ranges::any_of(
      heatmap.bands, [&](const ExpertBand& band) { return band.role != heatmap.bands.front().role; });
  if (heatmap.dead_unknown && heatmap.dead_experts == 0) return "dead experts unknown";
  return (heatmap.dead_unknown ? "at least " : "") + counted(heatmap.dead_experts, "dead expert") +
         (several_roles && heatmap.dead_experts > 1 ? " (counted once per role)" : "");
}

}  // namespace rlinsight::heatmap_words
