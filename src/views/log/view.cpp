#include "view.h"

#include "analyse.h"
#include "findings.h"
#include "outputs/outputs.h"
#include "probe.h"

namespace rlinsight {

View make_log_view() {
  using enum config::Kind;
  // Columns: name, kind, default, help, choices, min, max.
  // clang-format off
  std::vector<config::Key> keys{
      {"log.parser.type", Choice, "auto", "Reads only this kind of log; auto decides per file, by content.",
       {"auto", "console", "jsonl", "tensorboard", "csv"}},
      {"log.parser.step", Numbers, "", "Keeps only these steps."},
      {"log.parser.role", Names, "", "Judges and compares only these stages or timers."},
      {"log.parser.timer_table", Path, "", "A YAML file that adds timers and frameworks."},
      {"log.visualizer.type", Choices, "html", "The outputs to write.", {"html", "png", "csv"}},
      {"log.visualizer.width", Integer, "1400", "The PNG's width before scaling.", {}, 400, 8000},
      {"log.visualizer.scale", Number, "2", "The PNG is width x scale pixels wide, at most 16000.", {}, 0.25, 8},
  };
  // clang-format on
  return {.name = "log",
          .help = {.summary = "step times over a whole run: slowdowns, crashes, and which step to profile",
                   .reads = "A training run's console log, JSON lines, TensorBoard event files or a CSV "
                            "export. It needs timers such as timing_s/step.",
                   .example = "rlinsight train.log log.parser.step=100-400 log.visualizer.type=html,png",
                   .manual = "log.md"},
          .keys = std::move(keys),
          .finding_kinds = log_view::kFindingKinds,
          .outputs = {{"log.html", "html", is_own_page},
                      {"log.png", "png", is_own_picture},
                      {"log.csv", "csv", log_view::is_own_csv}},
          .start = start_without_captures<log_view::analyse_logs>,
          .has_files = has_log_files};
}

}  // namespace rlinsight
