#include "primus_dump.h"

#include <algorithm>

#include "rlinsight/base/text.h"
#include "rlinsight/io/input_stream.h"
#include "rlinsight/io/json_writer.h"

namespace rlinsight {
namespace primus_dump {
namespace {

void write_kind(JsonWriter& json, const PipelineRank& rank, PipelineOpKind kind, const std::string& name) {
  const auto write_array = [&](const std::string& key, const auto& write) {
    json.key(key).begin_array();
    for (const PipelineOp& op : rank.ops) {
      if (op.kind == kind) write(op);
    }
    json.end_array();
  };
  write_array(name + "_start", [&](const PipelineOp& op) { json.millis(op.start); });
  write_array(name + "_end", [&](const PipelineOp& op) { json.millis(op.end); });
  write_array(name + "_minibatch", [&](const PipelineOp& op) { json.integer(op.micro_batch); });
  write_array(name + "_chunk", [&](const PipelineOp& op) { json.integer(op.chunk); });
}

// The memory after each op that changes it. A backward frees it unless a weight gradient is still to come,
// and a schedule may split some backwards and not others.
void write_activations(JsonWriter& json, const PipelineRank& rank) {
  std::vector<std::pair<std::int32_t, std::uint16_t>> split;
  for (const PipelineOp& op : rank.ops) {
    if (op.kind == PipelineOpKind::WeightGradient) split.emplace_back(op.micro_batch, op.chunk);
  }
  std::ranges::sort(split);
  // Counting keeps rounding errors from adding up.
  std::vector<std::int64_t> held(rank.activations.size());
  json.key("activation_memory_usage").begin_array();
  for (const PipelineOp& op : rank.ops) {
    if (op.kind == PipelineOpKind::Backward &&
        std::ranges::binary_search(split, std::pair(op.micro_batch, op.chunk))) {
      continue;
    }
    held.at(op.chunk) += op.kind == PipelineOpKind::Forward ? 1 : -1;
    double memory = 0;
    for (std::size_t chunk = 0; chunk < held.size(); ++chunk)
      memory += static_cast<double>(held[chunk]) * rank.activations[chunk];
    json.number(memory);
  }
  json.end_array();
}

}  // namespace
}  // namespace primus_dump

std::string primus_config_json(const ScheduleRun& run) {
  JsonWriter json(1);
  json.begin_object().key("pp_size").integer(run.stages).key("vpp_size").integer(run.chunks);
  json.key("micro_batches").integer(run.micro_batches).key("rlinsight_schedule").text(run.schedule);
  return json.end_object().take() + '\n';
}

bool is_of_own_dump(const std::filesystem::path& file) {
  return contains(read_head(file.parent_path() / "config.json", 1024), "\"rlinsight_schedule\"");
}

std::string primus_rank_json(const PipelineRank& rank) {
  JsonWriter json(2);
  json.begin_object()
      .key("0")
      .begin_object()
      .key("total")
      .millis(rank.total)
      .key("memory")
      .number(rank.memory);
  primus_dump::write_kind(json, rank, PipelineOpKind::Forward, "fwd");
  primus_dump::write_kind(json, rank, PipelineOpKind::Backward, "bwd");
  primus_dump::write_kind(json, rank, PipelineOpKind::WeightGradient, "wgrad");
  primus_dump::write_activations(json, rank);
  return json.end_object().end_object().take() + '\n';
}

}  // namespace rlinsight
