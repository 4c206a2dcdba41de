#include "kinds.h"

#include "files.h"
#include "rlinsight/base/parallel.h"
#include "truth.h"
#include "writers.h"

namespace rlinsight::demo {
namespace {

using CaptureWriter = std::string (*)(const Job&, const Recording&, const std::filesystem::path&);
using DriverWriter = std::string (*)(const Job&, const std::filesystem::path&);

void write_job(const Options& options, const std::filesystem::path& folder, CaptureWriter write_capture,
               DriverWriter write_driver = nullptr) {
  const Job job = plan_job(options);
  save(folder / "README.txt", readme_text(job));

  const std::vector<Process> processes = processes_of(job);
  std::vector<std::vector<TrueSpan>> by_process(processes.size());
  parallel_for(processes.size(), usable_cores(), [&](std::size_t i) {
    const Recording recording = record(job, processes[i]);
    by_process[i] = worker_spans(recording, write_capture(job, recording, folder));
  });

  std::vector<TrueSpan> spans;
  if (write_driver != nullptr) spans = driver_spans(job, write_driver(job, folder));
  for (const auto& part : by_process) spans.insert(spans.end(), part.begin(), part.end());
  save(folder / "truth.json", truth_json(job, spans));
}

constexpr std::array kKinds{
    Kind{"torch", "PyTorch Profiler traces of training ranks and vLLM replicas",
         [](const auto& options, const auto& folder) { write_job(options, folder, write_torch_capture); }},
    Kind{"mstx", "Ascend profiles: databases for training ranks, trace_view.json for replicas",
         [](const auto& options, const auto& folder) { write_job(options, folder, write_mstx_capture); }},
    Kind{"nvtx", "Nsight Systems SQLite exports of the driver and its workers",
         [](const auto& options, const auto& folder) {
           write_job(options, folder, write_nvtx_capture, write_nvtx_driver);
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
