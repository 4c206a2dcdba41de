// SGLang's expert-distribution recorder:
//   expert_distribution_recorder_TIME.pt         stat mode, already summed over ranks
//   expert_distribution_recorder_TIME_RANK.pt    per_pass and per_token, by physical expert
//   expert_distribution_rankRANK_timestampTIME.csv   early versions
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "../problems.h"
#include "readers.h"
#include "rlinsight/base/problems.h"
#include "rlinsight/base/text.h"
#include "rlinsight/io/file_names.h"
#include "rlinsight/io/input_stream.h"
#include "rlinsight/io/torch_file.h"
#include "rlinsight/msprobe/dump_layout.h"
#include "token_count.h"

namespace rlinsight {
namespace sglang {
namespace {

using experts::token_count;
using Loads = std::vector<std::vector<std::int64_t>>;  // by layer and expert

constexpr std::string_view kPrefix = "expert_distribution_";

Loads zero_loads(std::size_t layers, std::size_t experts) {
  constexpr std::size_t kMostLayers = 1024;
  // One short line can name a huge layer or expert number, which would size the table.
  constexpr std::size_t kMostLoads = std::size_t{1} << 22U;
  if (layers == 0 || experts == 0 || layers > kMostLayers || experts > kMostExperts ||
      layers * experts > kMostLoads)
    throw Error(fmt::format("it has {} of {}, which no model has", counted(layers, "layer"),
                            counted(experts, "expert")));
  return {layers, std::vector<std::int64_t>(experts)};
}

void add_tokens(std::int64_t& load, std::int64_t tokens) {
  load = token_count(static_cast<double>(load + tokens));
}

[[noreturn]] void refuse_shape(std::string_view name, const Tensor& tensor) {
  throw Error(fmt::format("its {} has the unexpected shape [{}]", name, fmt::join(tensor.shape(), ", ")));
}

// Adds a tensor of the shape [..., layers, experts].
void add_counts(const Tensor& counts, Loads& loads) {
  std::vector<double> row(loads.front().size());
  for (std::size_t index = 0; index < counts.size() / row.size(); ++index) {
    counts.read(index * row.size(), row);
    auto& layer = loads[index % loads.size()];
    for (std::size_t expert = 0; expert < row.size(); ++expert) {
      if (row[expert] != 0) add_tokens(layer[expert], token_count(row[expert]));
    }
  }
}

// Counts the ids of a tensor of the shape [layers, tokens, top k], where -1 pads.
void add_choices(const Tensor& ids, Loads& loads) {
  if (ids.shape().empty() || ids.shape().front() != loads.size()) refuse_shape("topk_ids_of_layer", ids);
  std::vector<double> chosen(ids.size() / loads.size());
  for (std::size_t layer = 0; layer < loads.size(); ++layer) {
    ids.read(layer * chosen.size(), chosen);
    for (const double id : chosen) {
      if (id == -1) continue;
      if (!(id >= 0 && id < static_cast<double>(loads[layer].size())))
        throw Error(fmt::format("it routes a token to expert {}, which its map lacks", id));
      ++loads[layer][static_cast<std::size_t>(id)];
    }
  }
}

Loads read_stat(TorchFile& file, PickleValue logical_count) {
  const Tensor counts = file.tensor(logical_count);
  const auto& shape = counts.shape();
  if (shape.size() != 2 && shape.size() != 3) refuse_shape("logical_count", counts);
  Loads loads = zero_loads(shape[shape.size() - 2], shape.back());
  add_counts(counts, loads);
  return loads;
}

// Several physical experts may be copies of one logical expert.
Loads by_logical_expert(const Loads& physical, const Tensor& map) {
  const std::vector<double> logical_ids = map.values();
  std::int64_t last = 0;
  for (const double id : logical_ids) last = std::max(last, token_count(id));
  Loads logical = zero_loads(physical.size(), static_cast<std::size_t>(last) + 1);
  auto id = logical_ids.begin();
  for (std::size_t layer = 0; layer < physical.size(); ++layer) {
    for (const std::int64_t tokens : physical[layer])
      add_tokens(logical[layer][static_cast<std::size_t>(*id++)], tokens);
  }
  return logical;
}

// With DeepEP, rank r counts only its own block of physical experts, and writes zeros for the rest. Returns
// the size of that block, or 0. A block that is mostly idle is a collapsed router instead.
std::size_t own_block(const Loads& physical, std::int64_t rank) {
  std::set<std::size_t> used;
  for (const auto& layer : physical) {
    for (std::size_t expert = 0; expert < layer.size(); ++expert) {
      if (layer[expert] > 0) used.insert(expert);
    }
  }
  const std::size_t all = physical.front().size();
  const auto own = static_cast<std::size_t>(rank);
  for (std::size_t size = 2; size < all && size < 2 * used.size(); ++size) {
    if (all % size == 0 && *used.begin() / size == own && *used.rbegin() / size == own) return size;
  }
  return 0;
}

struct Record {
  Loads loads;
  std::size_t held = 0;          // as in ExpertLayer
  std::size_t expert_ranks = 0;  // as in ExpertBand
};

Record read_passes(TorchFile& file, PickleValue records, std::optional<std::int64_t> rank) {
  const Tensor map = file.tensor(file.root().find("last_physical_to_logical_map"));
  if (map.shape().size() != 2) refuse_shape("last_physical_to_logical_map", map);
  Loads physical = zero_loads(map.shape()[0], map.shape()[1]);
  bool has_choices = false;  // they are among all experts
  for (std::size_t index = 0; index < records.size(); ++index) {
    const PickleValue counted_already = records[index].find("global_physical_count");
    if (counted_already.is_none()) {
      add_choices(file.tensor(records[index].find("topk_ids_of_layer")), physical);
      has_choices = true;
      continue;
    }
    const Tensor counts = file.tensor(counted_already);
    if (counts.shape() != map.shape()) refuse_shape("global_physical_count", counts);
    add_counts(counts, physical);
  }
  const std::size_t held = rank && !has_choices ? own_block(physical, *rank) : 0;
  return {by_logical_expert(physical, map), held, held > 0 ? physical.front().size() / held : 0};
}

Record read_archive(const std::filesystem::path& path, std::optional<std::int64_t> rank) {
  TorchFile file(path);
  if (const PickleValue counts = file.root().find("logical_count"); !counts.is_none())
    return {read_stat(file, counts)};
  if (const PickleValue records = file.root().find("records"); !records.is_none())
    return read_passes(file, records, rank);
  throw Error("it has neither logical_count nor records");
}

std::string_view take_line(std::string_view& rest) {
  const std::string_view line = rest.substr(0, rest.find('\n'));
  rest.remove_prefix(std::min(line.size() + 1, rest.size()));
  return trimmed(line);
}

std::array<std::int64_t, 3> numbers_in_row(std::string_view row, std::size_t line) {
  std::array<std::int64_t, 3> numbers{-1, -1, -1};
  if (std::ranges::count(row, ',') == 2) {
    std::ranges::transform(split(row, ','), numbers.begin(),
                           [](std::string_view field) { return parse_integer(trimmed(field)).value_or(-1); });
  }
  if (std::ranges::min(numbers) < 0 || std::ranges::max(numbers) > kLargestLoad)
    throw Error(fmt::format("line {} is not a layer, an expert and a count", line));
  return numbers;
}

Loads read_csv(const std::filesystem::path& path) {
  constexpr std::size_t kLargestTable = std::size_t{64} << 20U;
  const std::string text = read_head(path, kLargestTable);
  if (text.size() == kLargestTable) throw Error("it is too large for a table of expert loads");
  std::string_view rest = text;
  if (!take_line(rest).ends_with("layer_id,expert_id,count"))
    throw Error("its first line is not layer_id,expert_id,count");

  std::map<std::pair<std::size_t, std::size_t>, std::int64_t> cells;
  std::size_t experts = 0;
  for (std::size_t line = 2; !rest.empty(); ++line) {
    const std::string_view row = take_line(rest);
    if (row.empty()) continue;
    const auto [layer, expert, tokens] = numbers_in_row(row, line);
    add_tokens(cells[{layer, expert}], tokens);
    experts = std::max(experts, static_cast<std::size_t>(expert) + 1);
  }
  if (cells.empty()) return {};
  Loads loads = zero_loads(cells.rbegin()->first.first + 1, experts);
  for (const auto& [place, tokens] : cells) loads[place.first][place.second] = tokens;
  return loads;
}

std::optional<std::int64_t> rank_in(std::string_view stem) {
  const auto parts = split(stem.substr(kPrefix.size()), '_');
  if (parts.front().starts_with("rank")) return parse_integer(parts.front().substr(4));
  return parts.size() == 3 ? parse_integer(parts.back()) : std::nullopt;
}

// The recorder knows no training step. Successive dumps of one server count as steps, so that drift shows.
void number_dumps(std::vector<LoadSource>& sources) {
  std::map<std::pair<std::string, std::optional<std::int64_t>>, std::int64_t> seen;
  std::vector<LoadSource*> numbered;
  bool several = false;
  for (LoadSource& source : sources) {  // by name, and so by time
    if (source.band.step) continue;
    source.band.step = seen[{source.folder.native(), source.band.rank}]++;
    several |= source.band.step > 0;
    numbered.push_back(&source);
  }
  if (several) return;
  for (LoadSource* source : numbered) source->band.step.reset();
}

}  // namespace
}  // namespace sglang

std::vector<LoadSource> find_sglang_records(const FileTree& tree, const StageTable& stages) {
  std::vector<LoadSource> sources;
  for (const InputFile& file : tree.files) {
    const std::filesystem::path name = plain_file_name(file.relative);
    const bool is_archive = name.extension() == ".pt";
    if (!is_archive && name.extension() != ".csv") continue;
    const std::string stem = name.stem();
    if (!stem.starts_with(fmt::format("{}{}", sglang::kPrefix, is_archive ? "recorder" : "rank"))) continue;
    const msprobe::DumpPlace place = msprobe::place_of_dump(file.path.parent_path(), stages);
    sources.push_back({{.step = place.step,
                        .role = place.role.empty() ? "sglang" : place.role,
                        .rank = sglang::rank_in(stem),
                        .source = file.relative,
                        .lists_all_experts = true},
                       Backward::Never,
                       file.path.parent_path(),
                       {file}});
  }
  sglang::number_dumps(sources);
  return sources;
}

ExpertBand read_sglang_record(const LoadSource& source, Diagnostics& diagnostics) {
  ExpertBand band = source.band;
  const std::filesystem::path& path = source.files.front().path;
  try {
    auto [loads, held, expert_ranks] = plain_file_name(path.native()).ends_with(".csv")
                                           ? sglang::Record{sglang::read_csv(path)}
                                           : sglang::read_archive(path, band.rank);
    band.expert_ranks = static_cast<std::uint32_t>(expert_ranks);
    if (std::ranges::any_of(loads, [](const auto& layer) { return std::ranges::max(layer) > 0; })) {
      const auto recorded = static_cast<std::uint32_t>(std::min(held, loads.front().size()));
      for (auto& layer : loads) band.layers.push_back({.loads = std::move(layer), .held = recorded});
    } else {
      diagnostics.push_back(diagnose(problems::kNoEvents, band.source, "it recorded no token"));
    }
  } catch (const Error& error) {
    diagnostics.push_back(diagnose(problems::kBadLoadFile, band.source, error.what()));
  }
  return band;
}

}  // namespace rlinsight
