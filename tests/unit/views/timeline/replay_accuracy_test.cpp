// Predictions against the simulator's second run, with the change made. RLINSIGHT_FIRST_SEED=N draws other
// jobs than usual.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cmath>
#include <cstdlib>
#include <map>
#include <numeric>

#include "random_trials.h"
#include "simulated_trace.h"
#include "support/sanitized.h"

namespace rlinsight::testing {
namespace {

// Errors as shares of the recorded steps' time.
class ErrorTable {
 public:
  void add(const std::string& row, unsigned seed, const Trial& trial, Nanos predicted, Nanos truth,
           Nanos steps) {
    const double error = std::abs(static_cast<double>(predicted - truth)) / static_cast<double>(steps);
    rows_[row].push_back(error);
    rows_["all"].push_back(error);
    if (error > 0.05 && std::getenv("RLINSIGHT_FIRST_SEED") != nullptr) {
      fmt::print("seed {}, {}: {} for {} of {}; {}\n", seed, row, human_duration(predicted),
                 human_duration(truth), human_duration(steps), describe(trial));
    }
  }

  void expect_accurate() {
    for (auto& [row, errors] : rows_) {
      std::ranges::sort(errors);
      const double middle = errors[errors.size() / 2];
      const double high = errors[(errors.size() - 1) * 9 / 10];
      fmt::print("{:32} {:4} predictions: median {:.2f}%, p90 {:.2f}%, worst {:.1f}%\n", row, errors.size(),
                 100 * middle, 100 * high, 100 * errors.back());
      if (row != "all") continue;
      EXPECT_LE(middle, 0.02);
      EXPECT_LE(high, 0.05);
    }
    EXPECT_FALSE(rows_.empty());
  }

 private:
  std::map<std::string, std::vector<double>> rows_;
};

std::vector<unsigned> seeds_of_replays(unsigned count) {
  const char* const from = std::getenv("RLINSIGHT_FIRST_SEED");
  std::vector<unsigned> seeds(count);
  std::iota(seeds.begin(), seeds.end(), from == nullptr ? 0 : static_cast<unsigned>(std::stoul(from)));
  return seeds;
}

struct Experiment {
  std::string scenario;
  std::vector<sim::Scaling> scalings;
};

std::vector<Experiment> experiments_on(const Trial& trial) {
  using enum sim::Scaling::Target;
  std::vector<Experiment> all{{"comm=0.5", {{Transfers, 0.5}}},
                              {"comm=3", {{Transfers, 3}}},
                              {"kernel:gemm=0.4", {{Kernel, 0.4, "gemm"}}},
                              {"stage:update_actor=0.7", {{Stage, 0.7, "update_actor"}}},
                              {"rank:1=1.4", {{Rank, 1.4, "", 1}}}};
  if (!trial.conditions.profiles(1)) all.pop_back();
  if (!trial.conditions.host) return all;
  all.push_back({"host=0.3", {{Host, 0.3}}});
  all.push_back({"host=2", {{Host, 2}}});
  all.push_back(
      {"op:aten::mm=0.6+host=0.6+comm=0.8", {{Operator, 0.6, "aten::mm"}, {Host, 0.6}, {Transfers, 0.8}}});
  return all;
}

template <typename Check>
void run_experiments(const Trial& trial, const Check& check) {
  const std::vector<Experiment> experiments = experiments_on(trial);
  std::vector<std::string> texts(experiments.size());
  std::ranges::transform(experiments, texts.begin(), &Experiment::scenario);
  const sim::Run run = sim::simulate(trial.job);
  const TimelineResult result = diagnose_captures(
      trial.job, trial.conditions, sim::record(trial.job, run, trial.conditions), parse_scenarios(texts));
  for (std::size_t i = 0; i < experiments.size(); ++i) {
    sim::Job changed = trial.job;
    changed.scalings = experiments[i].scalings;
    check(texts[i], result.diagnosis.replay.what_if.at(i).saving,
          run.step_time() - sim::simulate(changed).step_time(), run.step_time());
  }
}

// One fault, with all ranks profiled. A heavy stage gets as many more layers as there are stages to share
// them.
Trial trial_with_a_fix(unsigned seed) {
  Trial trial = faulty_trial(seed, 1);
  trial.conditions.missing_ranks.clear();
  sim::Fault& fault = trial.job.faults.front();
  if (fault.kind != sim::FaultKind::HeavyStage) return trial;
  for (sim::Stage& stage : trial.job.stages) stage.layers = 2;
  fault.factor = 1 + trial.job.layout.pipeline / 2.0;
  return trial;
}

// The job after the fix that the report proposes. Evening out keeps the total of the work.
sim::Job fixed_job(sim::Job job) {
  const sim::Fault fault = job.faults.front();
  job.faults.clear();
  for (sim::Stage& stage : job.stages) {
    if (stage.kind == sim::StageKind::Meeting) continue;
    if (fault.kind == sim::FaultKind::Uneven)
      stage.tokens =
          std::llround(static_cast<double>(stage.tokens) * (1 + (fault.factor - 1) / job.layout.data));
    if (fault.kind == sim::FaultKind::HeavyStage) ++stage.layers;
  }
  return job;
}

}  // namespace

TEST(ReplayAccuracy, ScenariosAgreeWithASecondRun) {
  ErrorTable errors;
  for (const unsigned seed : seeds_of_replays(rounds(150, 3))) {
    Trial trial = seed % 2 == 0 ? healthy_trial(seed) : faulty_trial(seed / 2, 1);
    trial.conditions.missing_ranks.clear();
    run_experiments(trial, [&](const std::string& text, const Saving& saving, Nanos truth, Nanos steps) {
      errors.add(text, seed, trial, saving.middle(), truth, steps);
    });
  }
  errors.expect_accurate();
}

TEST(ReplayAccuracy, ThePlansFixesAgreeWithASecondRun) {
  ErrorTable errors;
  for (const unsigned seed : seeds_of_replays(rounds(200, 8))) {
    const Trial trial = trial_with_a_fix(seed);
    const sim::Run run = sim::simulate(trial.job);
    const TimelineResult result =
        diagnose_captures(trial.job, trial.conditions, sim::record(trial.job, run, trial.conditions));
    Nanos predicted = 0;
    for (const PlanItem& item : result.diagnosis.replay.plan)
      predicted += item.saving.is_limit ? 0 : item.saving.middle();
    errors.add(std::string(fault_name(trial.job.faults.front().kind)), seed, trial, predicted,
               std::max<Nanos>(run.step_time() - sim::simulate(fixed_job(trial.job)).step_time(), 0),
               run.step_time());
  }
  errors.expect_accurate();
}

TEST(ReplayAccuracy, WithRanksMissingTheTruthLiesNearTheRange) {
  ErrorTable errors;
  for (const unsigned seed : seeds_of_replays(rounds(60, 2))) {
    const Trial trial = unseen_fault_trial(seed);
    run_experiments(trial, [&](const std::string& text, const Saving& saving, Nanos truth, Nanos steps) {
      errors.add(text, seed, trial, std::clamp(truth, saving.least, saving.most), truth, steps);
    });
  }
  errors.expect_accurate();
}

}  // namespace rlinsight::testing
