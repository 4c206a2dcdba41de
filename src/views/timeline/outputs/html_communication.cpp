// Times are written as nanoseconds since the timeline's start; stages and workers as their indices.
#include "html_communication.h"

#include <algorithm>
#include <map>
#include <span>

#include "rlinsight/base/text.h"
#include "rlinsight/io/json_writer.h"
#include "waiting_grid.h"

namespace rlinsight {
namespace {

// These bound the page's size, however many ranks and groups the run has.
constexpr std::size_t kMostCollectiveRows = 10'000;
constexpr std::uint32_t kMostGridRows = 72;  // 64, and room for a small pool beside them

void write_count(JsonWriter& json, std::string_view key, std::uint64_t count) {
  json.key(key).integer(static_cast<std::int64_t>(count));
}

void write_communication_totals(JsonWriter& json, const Communication& all) {
  write_count(json, "matched", all.matched.size());
  write_count(json, "unmatched", all.unmatched);
  write_count(json, "partial", all.partial);
  json.key("transfer").integer(all.transfer).key("duration").integer(all.duration);
  json.key("hidden").integer(all.hidden);
  json.key("sizes").begin_object().key("tensor").integer(all.sizes.tensor);
  json.key("context").integer(all.sizes.context).key("expert").integer(all.sizes.expert);
  json.key("pipeline").integer(all.sizes.pipeline).key("data").integer(all.sizes.data).end_object();
}

void write_collective_row(JsonWriter& json, const CollectiveRow& row, std::size_t members) {
  json.begin_object().key("stage").integer(row.stage).key("kind").text(collective_kind_name(row.kind));
  json.key("group").text(printable(row.group)).key("role").text(group_role_name(row.role));
  write_count(json, "members", members);
  json.key("groupSize").integer(row.group_size).key("isMatched").boolean(row.is_matched);
  json.key("leastGroupSize").integer(row.least_group_size);
  json.key("isWhole").boolean(row.is_whole).key("onHost").boolean(row.on_host);
  write_count(json, "calls", row.calls);
  write_count(json, "sizes", row.sizes);
  json.key("bytes").integer(row.bytes).key("transfer").integer(row.transfer).key("wait").integer(row.wait);
  json.key("duration").integer(row.duration).key("hidden").integer(row.hidden);
  json.key("transit").integer(row.transit).key("busGbps").number(row.bus_gbps);
  json.key("mostOftenLast").integer(row.most_often_last);
  write_count(json, "timesLast", row.times_last);
  json.end_object();
}

// Many rows have the same members, so each holds only the number of its list.
void write_collective_rows(JsonWriter& json, const std::vector<CollectiveRow>& all) {
  const std::span rows(all.data(), std::min(all.size(), kMostCollectiveRows));
  std::map<std::vector<std::uint32_t>, std::size_t> numbers;
  json.key("memberLists").begin_array();
  for (const CollectiveRow& row : rows) {
    if (!numbers.try_emplace(row.workers, numbers.size()).second) continue;
    json.begin_array();
    for (const std::uint32_t worker : row.workers) json.integer(worker);
    json.end_array();
  }
  json.end_array().key("rows").begin_array();
  for (const CollectiveRow& row : rows) write_collective_row(json, row, numbers[row.workers]);
  json.end_array();
  write_count(json, "rowsOmitted", all.size() - rows.size());
}

void write_worker_waiting(JsonWriter& json, const Communication& communication) {
  std::map<std::uint32_t, WaitingPair> longest;  // by waiter
  for (const WaitingPair& pair : communication.pairs) {
    if (WaitingPair& known = longest[pair.waiter]; pair.wait > known.wait) known = pair;
  }
  json.key("workers").begin_array();
  for (const WorkerWaiting& one : communication.workers) {
    json.begin_object().key("worker").integer(one.worker);
    write_count(json, "calls", one.calls);
    write_count(json, "last", one.last);
    json.key("wait").integer(one.wait).key("exposedWait").integer(one.exposed_wait);
    json.key("caused").integer(one.caused);
    const WaitingPair& pair = longest[one.worker];
    json.key("longestFor").integer(pair.wait > 0 ? std::optional(pair.last) : std::nullopt);
    json.key("longestWait").integer(pair.wait).end_object();
  }
  json.end_array();
}

void write_waiting_grid(JsonWriter& json, const WaitingGrid& grid) {
  json.key("fold").integer(grid.fold).key("starts").begin_array();
  for (const std::uint32_t start : grid.starts) json.integer(start);
  json.end_array().key("cells").begin_array();
  for (const WaitingGrid::Cell& cell : grid.cells) {
    json.begin_object().key("row").integer(cell.row).key("column").integer(cell.column);
    json.key("wait").integer(cell.wait).key("longest").begin_object();
    json.key("waiter").integer(cell.longest.waiter).key("last").integer(cell.longest.last);
    write_count(json, "calls", cell.longest.calls);
    json.key("wait").integer(cell.longest.wait).end_object().end_object();
  }
  json.end_array();
}

// A part is placed by how long before its call it ends, since ranks end a call nearly together.
void add_shown_calls(Page& page, JsonWriter& json, const std::vector<ShownCall>& shown, Nanos origin) {
  using Part = ShownCall::Part;
  std::vector<Part> parts;
  json.key("calls").begin_array();
  for (const ShownCall& call : shown) {
    if (call.row >= kMostCollectiveRows) break;
    Extent extent;
    for (const Part& part : call.parts) extent.add(part.time);
    const auto [start, end] = extent.interval();
    json.begin_object().key("row").integer(call.row).key("step").integer(call.step);
    json.key("start")
        .integer(start - origin)
        .key("end")
        .integer(end - origin)
        .key("transfer")
        .integer(call.transfer);
    json.key("last").integer(call.last);
    write_count(json, "parts", call.parts.size());
    json.end_object();
    for (const Part& part : call.parts) parts.push_back({part.worker, part.time.shifted(-end)});
  }
  json.end_array();
  page.add_column("part.worker", parts, [](const Part& part) { return part.worker; });
  page.add_column("part.early", parts, [](const Part& part) { return -part.time.end; });
  page.add_column("part.length", parts, [](const Part& part) { return part.time.length(); });
}

}  // namespace

void add_communication_blocks(Page& page, const TimelineResult& result) {
  const Communication& communication = result.diagnosis.communication;
  JsonWriter json;
  json.begin_object();
  write_communication_totals(json, communication);
  write_collective_rows(json, communication.rows);
  write_worker_waiting(json, communication);
  write_waiting_grid(json, waiting_grid(communication, result.timeline.workers, kMostGridRows));
  add_shown_calls(page, json, communication.shown, result.timeline.time.start);
  page.add_block("communication", json.end_object().take());
}

}  // namespace rlinsight
