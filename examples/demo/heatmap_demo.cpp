// msprobe dumps of a simulated MoE model under verl's FSDP: three grouped matmuls in a layer, and two more
// for each in the backward pass. One expert grows hotter from step to step, and one gets no token.
#include <algorithm>
#include <array>
#include <numeric>

#include "files.h"
#include "kinds.h"
#include "rlinsight/base/parallel.h"
#include "rlinsight/base/text.h"
#include "rlinsight/io/json_writer.h"
#include "simulator/random.h"
#include "tensor_file.h"

namespace rlinsight::demo {
namespace gmm {
namespace {

using Loads = std::vector<std::int64_t>;

constexpr std::array<std::string_view, 3> kRoles{"actor_compute_log_prob", "ref_compute_log_prob",
                                                 "actor_update"};
constexpr int kCallsPerLayer = 3;

struct Place {
  std::int64_t layer;
  std::int64_t expert;
};

struct Planted {
  Place hot;
  Place dead;
};

struct Dump {
  int step;
  std::string_view role;
  int rank;
  std::vector<Loads> layers;
};

Planted plant(const Options& options) {
  Random random(options.seed, {});
  const Place hot{random.between(0, options.layers - 1), random.between(0, options.experts - 1)};
  return {hot,
          {random.between(0, options.layers - 1),
           (hot.expert + random.between(1, options.experts - 1)) % options.experts}};
}

// The router's taste. The reference model keeps the one of the first step.
Loads popularity(const Options& options, int layer, int updates) {
  Random random(options.seed, {1, layer});
  Loads weights(static_cast<std::size_t>(options.experts));
  for (std::int64_t& weight : weights) {
    weight = random.around(1000, 30);
    weight += random.between(-40, 40) * std::min(updates, 8);
  }
  if (options.healthy) return weights;
  const auto [hot, dead] = plant(options);
  if (layer == hot.layer) weights[static_cast<std::size_t>(hot.expert)] = 3000 + 750 * std::min(updates, 8);
  if (layer == dead.layer) weights[static_cast<std::size_t>(dead.expert)] = 0;
  return weights;
}

// Every layer routes all of the rank's tokens.
void route(const Options& options, Dump& dump) {
  const std::int64_t tokens =
      Random(options.seed, {2, dump.step, dump.rank}).around(256, 10) * options.experts;
  for (int layer = 0; layer < options.layers; ++layer) {
    Random random(options.seed, {3, dump.step, dump.rank, layer});
    Loads loads = popularity(options, layer, dump.role.starts_with("ref") ? 0 : dump.step - 1);
    for (std::int64_t& load : loads) load = random.around(load, 15);
    std::partial_sum(loads.begin(), loads.end(), loads.begin());
    const std::int64_t whole = loads.back();
    for (std::int64_t& end : loads) end = end * tokens / whole;
    std::adjacent_difference(loads.begin(), loads.end(), loads.begin());
    dump.layers.push_back(std::move(loads));
  }
}

Loads group_list(Loads loads, int type) {
  if (type == 0) std::partial_sum(loads.begin(), loads.end(), loads.begin());
  if (type != 2) return loads;
  Loads pairs;
  for (std::size_t expert = 0; expert < loads.size(); ++expert)
    pairs.insert(pairs.end(), {static_cast<std::int64_t>(expert), loads[expert]});
  return pairs;
}

void write_dump(const Options& options, const Dump& dump, const std::filesystem::path& root) {
  const auto folder = root / fmt::format("step_{}/{}/step0/rank{}", dump.step, dump.role, dump.rank);
  std::filesystem::create_directories(folder / "dump_tensor_data");
  const bool pairs = options.group_list_type == 2;
  std::vector<std::string> entries;
  const auto next_key = [&] { return fmt::format("NPU.npu_grouped_matmul.{}.forward", entries.size()); };
  const auto record = [&](const Loads& loads, int group_type) {
    const std::string key = next_key();
    const std::string file = key + ".kwargs.group_list.pt";
    save_tensor(folder / "dump_tensor_data" / file, group_list(loads, options.group_list_type),
                pairs ? 2 : 1);
    entries.push_back(fmt::format(
        R"(  "{}": {{"input_args": [], "input_kwargs": {{"group_list": {{"type": "torch.Tensor", "dtype": "torch.int64", )"
        R"("shape": [{}{}], "data_name": "{}"}}, "group_type": {{"type": "int", "value": {}}}, )"
        R"("group_list_type": {{"type": "int", "value": {}}}}}, "output": []}})",
        key, loads.size(), pairs ? ", 2" : "", file, group_type, options.group_list_type));
  };
  JsonWriter construct(2);
  construct.begin_object();
  for (std::size_t layer = 0; layer < dump.layers.size(); ++layer) {
    for (int call = 0; call < kCallsPerLayer; ++call) {
      construct.key(next_key())
          .text(fmt::format("Module.model.layers.{}.mlp.SparseMoeBlock.forward.0", layer));
      record(dump.layers[layer], 0);
    }
  }
  save(folder / "construct.json", construct.end_object().take());
  for (std::size_t layer = dump.layers.size(); dump.role == "actor_update" && layer-- > 0;) {
    for (int call = 0; call < 2 * kCallsPerLayer; ++call) record(dump.layers[layer], call % 2 == 0 ? 0 : 2);
  }
  save(folder / "dump.json", fmt::format("{{\"rlinsight_synthetic\": true, \"task\": \"tensor\", \"level\": "
                                         "\"mix\", \"data\": {{\n{}\n}}}}\n",
                                         joined(entries, ",\n")));
}

std::string truth_of(const Options& options, const std::vector<Dump>& dumps) {
  JsonWriter json(2);
  json.begin_object();
  if (!options.healthy) {
    const auto [hot, dead] = plant(options);
    for (const auto& [name, place] : {std::pair{"hot", hot}, std::pair{"dead", dead}})
      json.key(name)
          .begin_object()
          .key("layer")
          .integer(place.layer)
          .key("expert")
          .integer(place.expert)
          .end_object();
  }
  json.key("layers").begin_array();
  for (const Dump& dump : dumps) {
    std::int64_t layer = 0;
    for (const Loads& loads : dump.layers) {
      json.begin_object().key("step").integer(dump.step).key("role").text(dump.role).key("rank").integer(
          dump.rank);
      json.key("layer").integer(layer++).key("loads").begin_array();
      for (const std::int64_t load : loads) json.integer(load);
      json.end_array().end_object();
    }
  }
  return json.end_array().end_object().take();
}

}  // namespace
}  // namespace gmm

void write_heatmap_demo(const Options& options, const std::filesystem::path& folder) {
  std::vector<gmm::Dump> dumps;
  for (int step = 1; step <= options.steps; ++step) {
    for (std::size_t role = 0; role < std::min(gmm::kRoles.size(), static_cast<std::size_t>(options.stages));
         ++role) {
      for (int rank = 0; rank < options.ranks; ++rank) dumps.push_back({step, gmm::kRoles[role], rank});
    }
  }
  save(folder / "README.txt",
       "Synthetic msprobe dumps of a simulated MoE model, written by rlinsight-demo.\n"
       "truth.json has the planted experts and every layer's loads.\n");
  parallel_for(dumps.size(), usable_cores(), [&](std::size_t index) {
    gmm::route(options, dumps[index]);
    gmm::write_dump(options, dumps[index], folder);
  });
  save(folder / "truth.json", gmm::truth_of(options, dumps));
}

}  // namespace rlinsight::demo
