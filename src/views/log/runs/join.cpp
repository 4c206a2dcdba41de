#include "join.h"

#include <fmt/format.h>

#include <algorithm>

#include "rlinsight/base/text.h"
#include "rlinsight/io/file_names.h"

namespace rlinsight::log_view {
namespace {

// "job-7" for job-7.out and job-7.err, and "" for stdout.log and stderr.log; with its folder.
std::string stream_stem(const std::string& file) {
  std::string stem = lowercase(without_compression(file));
  for (const std::string_view word : {"stdout", "stderr", ".out", ".err"}) {
    if (const std::size_t at = stem.rfind(word); at != std::string::npos) return stem.erase(at, word.size());
  }
  return stem;
}

// A scheduler keeps the errors in a file of their own.
bool lend_ending(const Launch& stepless, std::vector<Launch>& runs) {
  const auto is_other_stream = [&](const Launch& run) {
    return std::ranges::any_of(run.files, [&](const std::string& file) {
      return stream_stem(file) == stream_stem(stepless.files.front());
    });
  };
  const auto run = std::find_if(runs.rbegin(), runs.rend(), is_other_stream);
  if (run == runs.rend()) return false;
  if (run->ending.how == End::Stops) run->ending = stepless.ending;
  run->files.push_back(stepless.files.front());
  return true;
}

}  // namespace

const Column* column_of(const Launch& launch, const std::string& key) {
  const auto found = std::ranges::find(launch.series, key, &Series::key);
  return found == launch.series.end() ? nullptr : &found->values;
}

std::pair<double, double> clock_range(const Launch& launch) {
  std::pair range(HUGE_VAL, -HUGE_VAL);
  for (const double time : launch.clock)
    range = {std::fmin(range.first, time), std::fmax(range.second, time)};
  return range;
}

std::filesystem::path folder_of(const Launch& launch) {
  return std::filesystem::path(launch.files.front()).parent_path();
}

void merge_curves(Launch& run, std::vector<Curve> more, const std::vector<std::uint32_t>& places) {
  for (Curve& curve : more) {
    auto own = std::ranges::find(run.curves, curve.name, &Curve::name);
    if (own == run.curves.end()) own = run.curves.insert(own, {curve.name});
    std::vector<CurvePoint>& points = own->points;
    for (CurvePoint& point : curve.points) point.index = places[point.index];
    // Its own points stay where it has any.
    const auto is_covered = [&](const CurvePoint& point) {
      return !points.empty() && points.front().index <= point.index && point.index <= points.back().index;
    };
    std::erase_if(curve.points, is_covered);
    const auto later =
        points.empty() ? curve.points.end()
                       : std::ranges::lower_bound(curve.points, points.front().index, {}, &CurvePoint::index);
    points.insert(points.begin(), curve.points.begin(), later);
    points.insert(points.end(), later, curve.points.end());
  }
}

void add_files(Launch& run, const Launch& more, const Problem& problem, std::string_view relation,
               Diagnostics& diagnostics) {
  for (const std::string& file : more.files) {
    if (std::ranges::count(run.files, file) > 0) continue;
    diagnostics.push_back(diagnose(problem, file, fmt::format("{} {}", relation, run.files.front())));
    run.files.push_back(file);
  }
  run.has_console = run.has_console || more.has_console;
  run.synthetic = run.synthetic || more.synthetic;
  run.planned_steps = std::max(run.planned_steps, more.planned_steps);
  if (run.label.empty()) run.label = more.label;
}

std::vector<Launch> join_launches(std::vector<Launch> launches, const TimerTable& table,
                                  Diagnostics& diagnostics) {
  std::vector<Launch> stepless;
  std::vector<Launch> runs;
  for (Launch& launch : launches) (launch.steps.empty() ? stepless : runs).push_back(std::move(launch));
  std::erase_if(stepless, [&](const Launch& launch) { return lend_ending(launch, runs); });
  // A table has only the steps that were kept after a restart, so it is matched with the whole run.
  merge_copies(runs, false, table, diagnostics);
  append_resumed(runs, table, diagnostics);
  merge_copies(runs, true, table, diagnostics);
  std::erase_if(runs, [&](const Launch& run) { return framework_of(table, run) == nullptr; });
  std::ranges::move(stepless, std::back_inserter(runs));
  return runs;
}

}  // namespace rlinsight::log_view
