#include "outputs.h"
#include "rlinsight/base/text.h"
#include "rlinsight/io/input_stream.h"
#include "rlinsight/report/csv_cell.h"

namespace rlinsight {
namespace {

constexpr std::string_view kCsvHeader =
    "name,role,domain,start_time_ms,end_time_ms,duration_ms,rank_id,tid,"
    "stage,replica,step,compute_ms,comm_ms,exposed_comm_ms,copy_ms,busy_ms,idle_ms,file";

std::string csv_number(std::optional<std::int64_t> number) { return number ? std::to_string(*number) : ""; }

}  // namespace

bool is_own_timeline_csv(const std::filesystem::path& file) {
  return read_head(file, kCsvHeader.size() + 1) == std::string(kCsvHeader) + '\n';
}

std::string timeline_csv(const Timeline& timeline) {
  std::string out = std::string(kCsvHeader) + '\n';
  for (const Span& span : timeline.spans) {
    const Worker& worker = timeline.workers[span.worker];
    const auto figure = [&](Nanos time) { return span.has_device_data ? exact_millis(time) : ""; };
    out += joined({csv_text(span.role), csv_text(span.role), csv_text(span.domain),
                   exact_millis(span.time.start), exact_millis(span.time.end),
                   exact_millis(span.time.length()), csv_number(worker.rank), csv_number(span.thread),
                   span.stage ? csv_text(timeline.stages[*span.stage].name) : "", csv_number(worker.replica),
                   csv_number(span.step), figure(span.figures.compute), figure(span.figures.comm),
                   figure(span.figures.exposed_comm), figure(span.figures.copy), figure(span.figures.busy),
                   figure(span.idle().value_or(0)), csv_text(timeline.captures[span.capture].file)},
                  ",");
    out += '\n';
  }
  return out;
}

}  // namespace rlinsight
