// One simulated job as its user gets it: the console log of every step, and profiles of the steps asked for.
#include <algorithm>

#include "files.h"
#include "kinds.h"
#include "rlinsight/base/error.h"
#include "truth.h"
#include "writers.h"

namespace rlinsight::demo {
namespace {

// The driver's timers of the step that it ran last.
void print_job_step(TextFile& log, const Driver& driver, const Step& step) {
  log.print("step:{}", step.number);
  for (const Timer& timer : driver.timers()) {
    if (timer.step != step.number) continue;
    log.print(" - timing_s/{}:{:.6f}", timer.name, static_cast<double>(timer.time.length()) / kSecond);
  }
  log.print(" - perf/total_num_tokens:{}\n", step.tokens);
}

}  // namespace

void write_job_demo(const Options& options, const std::filesystem::path& folder) {
  if (std::ranges::any_of(options.profile_steps, [&](int step) { return step > options.steps; }))
    throw Error(fmt::format("--profile-steps must be at most --steps, which is {}", options.steps),
                ExitCode::Usage);
  Plan plan = make_plan(options);
  // So that --healthy differs only by the training ranks' faults.
  plan.tail_replica.reset();
  save(folder / "README.txt", readme_text(plan));

  TextFile log(folder / "train.log");
  log.print("RLINSIGHT_SYNTHETIC=1\nTotal training steps: {}\nTraining from scratch\n", options.steps);
  Driver driver(plan);
  std::vector<TrueSpan> spans;
  for (int number = 1; number <= options.steps; ++number) {
    const Step step = driver.run_step(number);
    print_job_step(log, driver, step);
    if (std::ranges::count(options.profile_steps, number) == 0) continue;
    for (const Profile& profile : profiles_of(plan, step)) {
      // The overrides that the log's report gives for a training stage leave rollout out.
      if (profile.replica) continue;
      const auto part = worker_spans(profile, "profile/" + write_torch_capture(profile, folder / "profile"));
      spans.insert(spans.end(), part.begin(), part.end());
    }
  }
  log.print("'Final validation metrics: None'\n");
  log.close();
  save(folder / "truth.json", truth_json(plan, spans));
}

}  // namespace rlinsight::demo
