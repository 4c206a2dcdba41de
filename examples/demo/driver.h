#pragma once

#include <string_view>
#include <vector>

#include "plan.h"
#include "simulator/run.h"

namespace rlinsight::demo {

struct Timer {
  std::string_view name;
  int step = 0;
  Interval time;
};

struct Step {
  int number = 0;
  std::int64_t tokens = 0;              // of the actor's update on all ranks, without faults
  std::vector<sim::StageRun> rollouts;  // one per replica
  std::vector<sim::StageRun> training;
};

// verl's default trainer (V1). In each step the rollout replicas generate, then all training ranks go through
// the training stages together.
class Driver {
 public:
  explicit Driver(const Plan& plan);

  Step run_step(int number);
  // Of the steps so far. Each begins with "step".
  [[nodiscard]] const std::vector<Timer>& timers() const { return timers_; }

 private:
  void generate(Step& step);
  void train(Step& step);
  void work_alone(std::string_view timer, Nanos about);
  void finish_timer(std::string_view name, Nanos end, Nanos gap);

  const Plan& plan_;
  sim::Engine trainer_;
  std::vector<sim::Engine> replicas_;
  Random random_;
  Nanos now_ = sim::kJobStart;
  std::vector<Timer> timers_;
};

}  // namespace rlinsight::demo
