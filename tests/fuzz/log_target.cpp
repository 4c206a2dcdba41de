#include <algorithm>
#include <bit>
#include <boost/crc.hpp>

#include "targets.h"
#include "views/log/analysis/questions.h"
#include "views/log/outputs/outputs.h"
#include "views/log/runs/launch.h"
#include "whole_run.h"

namespace rlinsight::fuzz {
namespace {

std::string with_checksum(std::string bytes) {
  boost::crc_optimal<32, 0x1EDC6F41, 0xFFFFFFFF, 0xFFFFFFFF, true, true> crc;
  crc.process_bytes(bytes.data(), bytes.size());
  const std::uint32_t masked = std::rotr(static_cast<std::uint32_t>(crc.checksum()), 15) + 0xA282EAD8U;
  for (unsigned shift = 0; shift < 32; shift += 8) bytes += static_cast<char>(masked >> shift);
  return bytes;
}

// A mutation would never get past the checksums. So each message comes after one byte of length, and gets
// them here.
std::string event_records(std::string_view messages) {
  std::string records;
  while (!messages.empty()) {
    const std::string_view message = messages.substr(1, static_cast<unsigned char>(messages[0]));
    records += with_checksum(static_cast<char>(message.size()) + std::string(7, '\0')) +
               with_checksum(std::string(message));
    messages.remove_prefix(1 + message.size());
  }
  return records;
}

void check_run(const log_view::RunAnalysis& own) {
  const log_view::Run& run = own.run;
  require(std::ranges::is_sorted(run.steps), "a run's steps ascend");
  for (const log_view::Timer& timer : run.timers)
    require(timer.seconds.size() == run.steps.size(), "a timer has a value for each step");
  for (const log_view::Curve& curve : run.curves) {
    require(std::ranges::is_sorted(curve.points, {}, &log_view::CurvePoint::index), "a curve is in order");
    require(curve.points.empty() || curve.points.back().index < run.steps.size(),
            "a curve lies within the steps");
  }
  for (const log_view::Share& share : own.shares)
    require(share.seconds >= -1e-6 && std::isfinite(share.seconds), "no share is negative");
  for (const log_view::Mark& mark : own.marks)
    require(mark.first <= mark.last && mark.last < run.steps.size(), "a mark lies within the steps");
  for (const Finding& finding : own.findings) require(finding.cost.value_or(0) >= 0, "no cost is negative");
}

}  // namespace

bool read_logs(std::string_view input) {
  using namespace log_view;
  static const TimerTable table = builtin_timer_table();
  Files files = split_files(input, {"train.log", "train.err", "more.log", "steps.csv", "raw.tfevents",
                                    "framed.tfevents", "summary.json"});
  if (files.contains("framed.tfevents")) files["framed.tfevents"] = event_records(files["framed.tfevents"]);
  if (files.contains("summary.json")) {
    static const Config config = comparing_config("log");
    return compare_with_summary(config, write_files(files));
  }
  Diagnostics diagnostics;
  std::vector<Launch> launches;
  for (const LogSource& source : find_logs(write_files(files), {}, table, true, 1)) {
    for (Recording& recording : read_log(source, table).recordings)
      std::ranges::move(launches_of(std::move(recording), source, table, diagnostics),
                        std::back_inserter(launches));
  }
  Result result;
  for (Launch& launch : join_launches(std::move(launches), table, diagnostics))
    check_run(result.runs.emplace_back(
        analyse_run(run_of(std::move(launch), table, builtin_stages(), diagnostics), table)));
  if (result.runs.empty()) return false;
  JsonWriter json;
  write_json(json, result);
  sections_of(result);
  return std::ranges::any_of(result.runs, [](const RunAnalysis& one) { return !one.run.steps.empty(); });
}

}  // namespace rlinsight::fuzz
