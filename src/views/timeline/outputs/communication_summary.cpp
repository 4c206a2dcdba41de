// Collectives in summary.json and summary.md.
#include <fmt/format.h>

#include <algorithm>

#include "../diagnosis/questions.h"
#include "outputs.h"
#include "rlinsight/base/byte_size.h"
#include "rlinsight/base/text.h"

namespace rlinsight {
namespace {

void write_collective_row(JsonWriter& json, const Timeline& timeline, const CollectiveRow& row) {
  json.begin_object();
  json.key("stage").text_or_null(row.stage ? std::optional(timeline.stages[*row.stage].name) : std::nullopt);
  json.key("op").text(collective_kind_name(row.kind));
  json.key("group").text_unless_empty(row.group);
  json.key("role").text_unless_empty(group_role_name(row.role));
  json.key("replica").integer(timeline.workers[row.workers.front()].replica);
  json.key("ranks").begin_array();
  for (const std::int64_t rank : ranks_of(timeline, row.workers)) json.integer(rank);
  json.end_array().key("group_size").integer(row.group_size);
  json.key("matched").boolean(row.is_matched).key("all_profiled").boolean(row.is_whole);
  json.key("on_host").boolean(row.on_host);
  json.key("calls").integer(row.calls).key("sizes").integer(row.sizes);
  json.key("bytes").integer(row.bytes).key("total_bytes").integer(row.total_bytes);
  json.key("transfer_ms").millis(row.transfer).key("wait_ms").millis(row.wait);
  json.key("hidden_ms").millis(row.hidden).key("transit_ms").millis(row.transit);
  json.key("bus_gbps").number(row.bus_gbps).end_object();
}

void write_worker_waiting(JsonWriter& json, const Timeline& timeline, const Communication& communication,
                          const WorkerWaiting& own) {
  const Worker& worker = timeline.workers[own.worker];
  json.begin_object().key("worker").text(worker.label);
  json.key("replica").integer(worker.replica).key("rank").integer(worker.rank);
  json.key("pipeline_stage").integer(communication.pipeline_stages[own.worker]);
  json.key("calls").integer(own.calls).key("last").integer(own.last).key("wait_ms").millis(own.wait);
  json.key("exposed_wait_ms").millis(own.exposed_wait).key("caused_wait_ms").millis(own.caused).end_object();
}

}  // namespace

void write_communication_json(JsonWriter& json, const Timeline& timeline,
                              const Communication& communication) {
  const ParallelSizes& sizes = communication.sizes;
  json.key("layout")
      .begin_object()
      .key("tensor")
      .integer(sizes.tensor)
      .key("pipeline")
      .integer(sizes.pipeline);
  json.key("data")
      .integer(sizes.data)
      .key("expert")
      .integer(sizes.expert)
      .key("context")
      .integer(sizes.context);
  json.end_object().key("communication").begin_object();
  json.key("matched").integer(communication.matched.size()).key("unmatched").integer(communication.unmatched);
  json.key("partial").integer(communication.partial).key("transfer_ms").millis(communication.transfer);
  json.key("duration_ms").millis(communication.duration).key("hidden_ms").millis(communication.hidden);
  json.key("ranks").begin_array();
  for (const WorkerWaiting& own : communication.workers)
    write_worker_waiting(json, timeline, communication, own);
  json.end_array().end_object().key("collectives").begin_array();
  for (const CollectiveRow& row : communication.rows) write_collective_row(json, timeline, row);
  json.end_array();
}

Section collective_section(const Timeline& timeline, const Communication& communication) {
  constexpr std::size_t kMostRows = 20;
  Section section{
      .title = "Costliest collectives",
      .columns = {"Stage", "Kind", "Ranks", "Calls", "Size", "Transfer", "Wait per rank", "Bus GB/s"},
      .text_columns = 3,
      .place = Section::Place::Appendix};
  for (const CollectiveRow& row :
       std::span(communication.rows).first(std::min(communication.rows.size(), kMostRows))) {
    if (!row.is_whole)
      section.text = "A transfer with * includes waiting for ranks that were not profiled or matched.";
    section.rows.push_back({row.stage ? timeline.stages[*row.stage].name : "-",
                            std::string(collective_kind_name(row.kind)), workers_words(timeline, row.workers),
                            with_commas(row.calls), row.bytes ? byte_size_text(*row.bytes) : "-",
                            human_duration(row.transfer) + (row.is_whole ? "" : " *"),
                            row.is_matched ? human_duration(row.wait / std::ssize(row.workers)) : "-",
                            row.bus_gbps ? fmt::format("{:.1f}", *row.bus_gbps) : "-"});
  }
  return section;
}

}  // namespace rlinsight
