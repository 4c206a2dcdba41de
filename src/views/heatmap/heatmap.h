#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// How many tokens each expert of a mixture-of-experts model got.
namespace rlinsight {

// One layer's routing, summed over micro-batches: a row of the heatmap.
struct ExpertLayer {
  std::vector<std::int64_t> loads;  // tokens by expert; never empty, but layers may differ in length
  std::int64_t tokens = 0;          // the sum of the loads
  double mean = 0;                  // tokens per expert; a cell's ratio to the mean is its load over this
  double max_vio = 0;               // max / mean - 1; 0 without tokens
  std::uint32_t hottest = 0;        // the first expert with the largest load
  std::uint32_t dead = 0;           // experts without a token
  std::uint32_t calls = 0;          // grouped matmuls that shared these loads; 0 for sums and for SGLang
  std::uint64_t first_call = 0;     // the number that msprobe gave to the first of them
  bool lost = false;     // its files are damaged; the loads are zeros that keep later layers' numbers right
  bool absent = false;   // it is `lost`, but nothing is damaged: the layer is dense, or on another rank
  bool partial = false;  // some micro-batch or rank that it should sum is lost
  std::uint32_t summed = 0;  // in a sum over ranks, the bands that have this layer
  std::uint32_t held = 0;    // the experts that were recorded, if the others only show as 0

  [[nodiscard]] bool is_damaged() const { return partial || (lost && !absent); }
  [[nodiscard]] std::size_t experts() const { return held > 0 ? held : loads.size(); }
};

// What tells which layer a routing belongs to.
enum class LayerSource : std::uint8_t {
  Format,
  ModuleNames,
  Weights,
  Backward,
  Key,
  Tokens,
  Loads,
  OtherDumps,
  Count,
  Guess
};

// The layers of one step, role and rank. A layer's number is its index.
struct ExpertBand {
  std::optional<std::int64_t> step;
  std::string role;
  std::optional<std::int64_t> rank;  // none in a sum over ranks, or if the input has none
  std::string source;                // the folder or file, relative to input.path; empty in a sum over ranks
  std::vector<ExpertLayer> layers;   // never empty
  std::int64_t tokens = 0;
  double max_vio = 0;                // of the worst layer
  std::uint64_t calls_left_out = 0;  // backward and recompute calls
  bool lists_all_experts = false;    // the format guarantees it, as SGLang's does
  std::uint32_t expert_ranks = 0;    // how many ranks share the experts, if it recorded only its own
  std::uint32_t micro_batches = 0;   // 0 for sums and for SGLang, or if the layers are a guess
  LayerSource layer_source = LayerSource::Format;
  bool receives_input = false;  // from another rank before its first layer, as a later pipeline stage does
};

// One step and role, over its ranks.
struct ExpertGroup {
  ExpertBand sum;                // each layer summed over the ranks
  std::uint32_t first_band = 0;  // its ranks are Heatmap::bands[first_band, first_band + bands)
  std::uint32_t bands = 0;
  std::vector<std::int64_t> missing_ranks;  // of the role's, those that this step lacks or lost
  // The ranks seem to list only their own experts (expert parallelism), so a column of `sum` mixes several
  // experts.
  bool local_experts = false;
  // The ranks are pipeline stages that each count layers from 0, so a row of `sum` mixes several layers.
  bool local_layers = false;
  double mean_max_vio = 0;                   // over the layers of `sum`
  double rank_imbalance = 0;                 // max / mean - 1 of the ranks' tokens
  std::optional<std::int64_t> busiest_rank;  // none with fewer than two ranks
  std::vector<double> layer_rank_imbalance;  // the same for each layer of `sum`

  [[nodiscard]] bool sum_mixes() const { return local_experts || local_layers; }
};

// An expert of one layer of a role, with its tokens summed over steps, and over ranks unless each has its own
// experts.
struct ExpertPlace {
  std::string role;
  std::optional<std::int64_t> rank;  // only under expert parallelism
  std::uint32_t layer = 0;
  std::uint32_t expert = 0;
  std::int64_t tokens = 0;
  double ratio = 0;  // to the layer's mean
};

// How a role's routing, summed over ranks, moved since the role's previous step.
struct ExpertDrift {
  std::string role;
  std::int64_t from_step = 0;
  std::int64_t step = 0;
  std::uint32_t from_group = 0;  // indices into Heatmap::groups
  std::uint32_t group = 0;
  std::vector<double>
      layers;  // the share of tokens, 0 to 1, that would have to change expert (total variation)
  double mean = 0;
  double max = 0;
};

// How some of the group_lists were read.
struct GroupListReading {
  std::string type;    // "counts", "cumulative" or "pairs"
  std::string source;  // "override", "dump.json", "op_name", "values" or "format" (SGLang has only counts)
  std::uint64_t calls = 0;
  std::string message;  // a sentence that says both
};

// Loads of a role that could not be read, so that the lack of a finding proves nothing.
struct LoadGap {
  std::string role;
  std::string reason;  // a clause
};

inline constexpr std::size_t kListedExperts = 20;

struct Heatmap {
  std::vector<ExpertBand> bands;    // by step, role and rank; never empty
  std::vector<ExpertGroup> groups;  // by step and role
  std::uint32_t experts = 0;        // of the widest layer
  double max_vio = 0;               // of the worst layer, which is bands[worst_band].layers[worst_layer]
  std::uint32_t worst_band = 0;
  std::uint32_t worst_layer = 0;
  double mean_max_vio = 0;           // over all layers that have tokens
  double rank_imbalance = 0;         // of the worst group
  std::vector<ExpertPlace> hottest;  // the kListedExperts with the highest ratio, highest first
  std::vector<ExpertPlace> dead;     // the first kListedExperts that never got a token
  std::uint64_t dead_experts = 0;    // how many there are in all
  bool dead_unknown = false;         // there may be more, where loads are lost or the layers are a guess
  std::vector<LoadGap> gaps;
  std::vector<ExpertDrift> drift;  // by role and step; empty with one step
  std::vector<GroupListReading> readings;
  std::uint64_t calls = 0;  // group_lists read
  std::uint64_t calls_left_out = 0;
  bool synthetic = false;  // made by rlinsight-demo
  std::string title;       // the name of the input
};

}  // namespace rlinsight
