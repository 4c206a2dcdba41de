#include <fmt/format.h>

#include <utility>

#include "../analysis/words.h"
#include "outputs.h"
#include "rlinsight/io/input_stream.h"
#include "rlinsight/report/csv_cell.h"

namespace rlinsight::log_view {
namespace {

constexpr std::string_view kCsvHeader = "run,step,timer,stage,counts_as,time_ms,tokens\n";

}  // namespace

bool is_own_csv(const std::filesystem::path& file) {
  return read_head(file, kCsvHeader.size()) == kCsvHeader;
}

void write_csv(const Result& result, OutputFile& out) {
  constexpr std::size_t kBlock = std::size_t{1} << 20U;
  std::string text(kCsvHeader);
  for (const RunAnalysis& own : result.runs) {
    const Run& run = own.run;
    const std::string name = csv_text(run.name);
    std::vector<std::string> labels;
    labels.reserve(run.timers.size());
    for (const Timer& timer : run.timers)
      labels.push_back(
          fmt::format("{},{},{}", csv_text(timer.name), csv_text(timer.stage), use_name(timer.use)));
    for (std::size_t index = 0; index < run.steps.size(); ++index) {
      for (std::size_t timer = 0; timer < run.timers.size(); ++timer) {
        const double seconds = run.timers[timer].seconds[index];
        if (std::isnan(seconds)) continue;
        const Column& tokens = run.tokens_of(run.timers[timer]);
        const bool has_tokens = !tokens.empty() && !std::isnan(tokens[index]);
        text += fmt::format("{},{},{},{},{}\n", name, run.steps[index], labels[timer],
                            exact_millis(nanos_of(seconds)),
                            has_tokens ? fmt::format("{:.0f}", tokens[index]) : "");
      }
      if (text.size() >= kBlock) out.append(std::exchange(text, {}));
    }
  }
  out.append(text);
}

}  // namespace rlinsight::log_view
