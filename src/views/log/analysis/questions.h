#pragma once

#include <string>

#include "../result.h"
#include "../timer_table.h"
#include "statistics.h"

// The steps of a run's analysis, in their order. Each adds its findings, marks and answer. docs/log.md has
// the rules.
namespace rlinsight::log_view {

// The step and role that a profile should cover.
struct Suspicion {
  std::size_t timer = 0;
  std::vector<std::int64_t> steps;
  double cost = 0;
};

struct Context {
  RunAnalysis& out;
  const Run& run;
  const Framework* framework = nullptr;  // verl, where the run names none
  Indexes steady;                        // the steps after warm-up; all of them, if there is no other
  std::optional<Suspicion> suspicion;    // the costliest

  [[nodiscard]] double typical() const { return out.typical_step.value_or(0); }
  [[nodiscard]] double steady_median(const Column& column) const { return median(values_at(column, steady)); }
  // Fills in the run, and the stage of its timer.
  void add_finding(LogFinding finding);
  std::size_t add_mark(Mark mark);
  void answer(std::string topic, std::string question, std::string message,
              std::optional<double> cost = std::nullopt);
  void suspect(Suspicion other);
};

void divide_hours(Context& context);
void measure_speed(Context& context);
void find_slowdowns(Context& context);
void find_slow_steps(Context& context);
void find_large_stages(Context& context);
void explain_rollout(Context& context);
void explain_waiting(Context& context);
void follow_memory(Context& context);
void explain_ending(Context& context);
void suggest_profile(Context& context);

RunAnalysis analyse_run(Run run, const TimerTable& table);

// The columns that a timer's time may follow: tokens, or the lengths where only those are logged.
std::vector<const Column*> drivers_of(const Run& run, const Timer& timer);

}  // namespace rlinsight::log_view
