#pragma once

#include <functional>
#include <vector>

#include "../diagnosis/peers.h"
#include "change.h"

// Changes that make a rank like others. Each starts from the run as the change so far has left it.
namespace rlinsight::replay {

using WorkerRuns = std::vector<const WorkerRun*>;

class Leveller {
 public:
  Leveller(const DiagnosisContext& context, const RunGraph& run, Change& change)
      : context_(context), run_(run), change_(change) {}

  // Gives each of `own` the median of the others' work, or at most their median host time.
  void make_like(const WorkerRuns& own, const WorkerRuns& others, Measure measure);
  // Shortens their transfers as far as they are larger than the others'.
  void shrink_messages(const WorkerRuns& own, const WorkerRuns& others);
  // Shares out their work evenly.
  void even_out(const WorkerRuns& peers);
  // Moves layers among the pipeline stages that these are, until their median ranks work equally long.
  void even_out_stages(const std::vector<WorkerRuns>& stages);
  // Makes a pipeline stage as quick as the median of the others, likewise.
  void make_stage_like(const WorkerRuns& own, const std::vector<WorkerRuns>& others, Measure measure);
  // Shortens the chosen replicas of a rollout to the median one's time.
  void cut_tail(const StageRun& rollout, const std::function<bool(std::uint32_t worker)>& is_chosen);

  void scale(const WorkerRun& own, const Factors& factors);

 private:
  // One kind of time, in a section and among its factors.
  struct Component {
    float Section::* time;
    Factor factor;  // null if nothing scales it
  };
  using Times = std::vector<double>;

  static std::vector<Component> components_of(Measure measure);
  // Calls `visit` with the part, the number and the row of each.
  template <typename Visit>
  void for_each_section(const WorkerRun& own, const Visit& visit) const;
  [[nodiscard]] Times times_of(const WorkerRun& own, Component component) const;
  [[nodiscard]] std::vector<Times> times_of(const WorkerRuns& runs, Component component) const;
  [[nodiscard]] double median_total(const WorkerRuns& runs, Component component) const;
  void level(const WorkerRuns& own, const WorkerRuns& others, Component component, double (*average)(Times&));
  void level_leads(const WorkerRuns& own, const WorkerRuns& others);

  const DiagnosisContext& context_;
  const RunGraph& run_;
  Change& change_;
};

}  // namespace rlinsight::replay
