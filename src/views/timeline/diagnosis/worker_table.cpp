// The rank x stage table: each worker's mean time per step, beside its peers'.
#include <tuple>

#include "questions.h"
#include "rlinsight/base/intervals.h"

namespace rlinsight {
namespace {

TimeSplit median_split(const std::vector<WorkerStage*>& cells) {
  const auto median_of = [&](Nanos TimeSplit::* part) {
    std::vector<Nanos> values;
    values.reserve(cells.size());
    for (const WorkerStage* cell : cells) values.push_back(cell->own.*part);
    return median(std::move(values));
  };
  return {median_of(&TimeSplit::duration), median_of(&TimeSplit::compute),
          median_of(&TimeSplit::exposed_comm), median_of(&TimeSplit::exposed_copy),
          median_of(&TimeSplit::idle)};
}

}  // namespace

void fill_worker_table(DiagnosisContext& context) {
  std::map<std::pair<std::uint32_t, std::uint32_t>, WorkerStage> cells;
  for (const StageRun& stage_run : context.stage_runs) {
    for (const WorkerRun& run : stage_run.worker_runs) {
      WorkerStage& cell =
          cells.try_emplace({run.worker, stage_run.stage}, WorkerStage{run.worker, stage_run.stage, 0, true})
              .first->second;
      ++cell.steps;
      cell.has_device_data = cell.has_device_data && run.has_device_data;
      add_to(cell.own, run.split);
    }
  }

  std::map<std::tuple<std::uint32_t, Pool, std::optional<std::uint32_t>, bool>, std::vector<WorkerStage*>>
      groups;
  for (auto& [key, cell] : cells) {
    cell.own = divided(cell.own, cell.steps);
    groups[{cell.stage, context.timeline.workers[cell.worker].pool, context.layout.stage_of(cell.worker),
            cell.has_device_data}]
        .push_back(&cell);
  }
  for (const auto& [key, group] : groups) {
    const TimeSplit peers = median_split(group);
    for (WorkerStage* cell : group) cell->peers = peers;
  }
  for (const auto& [key, cell] : cells) context.diagnosis.cells.push_back(cell);
}

}  // namespace rlinsight
