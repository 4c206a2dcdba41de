#include "kinds.h"

#include "files.h"
#include "rlinsight/base/parallel.h"
#include "truth.h"
#include "writers.h"

namespace rlinsight::demo {
namespace {

using CaptureWriter = std::string (*)(const Profile&, const std::filesystem::path&);
using DriverWriter = std::string (*)(const std::vector<Timer>&, const std::filesystem::path&);

// One step at a time, since the actions of a whole large run would not fit in memory.
void write_profiles(const Options& options, const std::filesystem::path& folder, CaptureWriter write_capture,
                    DriverWriter write_driver = nullptr) {
  const Plan plan = make_plan(options);
  save(folder / "README.txt", readme_text(plan));

  Driver driver(plan);
  std::vector<TrueSpan> of_workers;
  for (int number = 1; number <= options.steps; ++number) {
    const Step step = driver.run_step(number);
    const std::vector<Profile> profiles = profiles_of(plan, step);
    std::vector<std::vector<TrueSpan>> parts(profiles.size());
    parallel_for(profiles.size(), usable_cores(), [&](std::size_t i) {
      parts[i] = worker_spans(profiles[i], write_capture(profiles[i], folder));
    });
    for (const auto& part : parts) of_workers.insert(of_workers.end(), part.begin(), part.end());
  }

  std::vector<TrueSpan> spans;
  if (write_driver != nullptr) spans = driver_spans(driver.timers(), write_driver(driver.timers(), folder));
  spans.insert(spans.end(), of_workers.begin(), of_workers.end());
  save(folder / "truth.json", truth_json(plan, spans));
}

constexpr std::array kKinds{
    Kind{"log", "verl's console log of a run that slows down, is resumed and runs out of memory",
         write_log_demo},
    Kind{"job", "verl's console log of a simulated job, and PyTorch Profiler traces of its --profile-steps",
         write_job_demo},
    Kind{"torch", "PyTorch Profiler traces of training ranks and vLLM replicas",
         [](const auto& options, const auto& folder) {
           write_profiles(options, folder, write_torch_capture);
         }},
    Kind{
        "mstx", "Ascend profiles: databases for training ranks, trace_view.json for replicas",
        [](const auto& options, const auto& folder) { write_profiles(options, folder, write_mstx_capture); }},
    Kind{"nvtx", "Nsight Systems SQLite exports of the driver and its workers",
         [](const auto& options, const auto& folder) {
           write_profiles(options, folder, write_nvtx_capture, write_nvtx_driver);
         }},
    Kind{"gmm", "msprobe dumps of a MoE model's expert loads", write_heatmap_demo},
    Kind{"msprobe", "msprobe statistics of a sound run and of one that overflows", write_precision_demo},
    Kind{"memory", "Ascend memory tables and CUDA memory snapshots of a run with a leak", write_memory_demo},
    Kind{"pipeline", "Primus dumps of a pipeline-parallel run", write_schedule_demo},
    Kind{"stacks", "py-spy samples of a run that spends its time in data plumbing", write_flame_demo},
};

}  // namespace

std::span<const Kind> kinds() { return kKinds; }

}  // namespace rlinsight::demo
