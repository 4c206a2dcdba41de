#pragma once

#include <string>
#include <vector>

#include "../run.h"
#include "../timer_table.h"
#include "rlinsight/base/diagnostics.h"
#include "rlinsight/io/file_tree.h"

// What a file holds, record by record. Which records are one step, and which files one run, is decided later.
namespace rlinsight::log_view {

// A larger number is a damaged one.
inline constexpr std::int64_t kLastStep = 1'000'000'000'000;

enum class LogFormat : std::uint8_t { Console, JsonLines, Events, Table };

struct Series {
  std::string key;
  Column values;  // by record; it may end early
};

// A line that tells of the job's course.
struct JobEvent {
  std::size_t record = 0;  // how many came before it
  bool is_start = false;   // otherwise it is an end
  Ending ending;
};

struct Recording {
  std::string label;                // the run's name, where a table gives one
  std::vector<std::int64_t> steps;  // of each record
  Column clock;                     // epoch seconds; it may end early
  std::vector<Series> series;       // timers and measures
  std::vector<Curve> curves;        // all metrics; a point's index is a record
  std::vector<JobEvent> events;
  std::optional<std::int64_t> planned_steps;
  bool synthetic = false;
  bool is_of_rl_job = false;  // its lines show that, even if it has no step
  bool is_of_driver = false;  // and not the file of one worker
};

struct LogSource {
  InputFile file;
  LogFormat format = LogFormat::Console;
  bool is_meant = false;  // the user or its name says that it is a log, so it is read to its end

  [[nodiscard]] std::uint64_t size() const { return file.size; }
};

struct LogFile {
  std::vector<Recording> recordings;  // only a table has several
  Diagnostics diagnostics;
  bool has_records = false;  // so it is a log, even if reading it failed later
};

// Decides by content. `known` are relative paths, sorted, of files that are profiles.
std::vector<LogSource> find_logs(const FileTree& tree, const std::vector<std::string>& known,
                                 const TimerTable& table, bool thorough, unsigned jobs);

// Never throws Error.
LogFile read_log(const LogSource& source, const TimerTable& table);

}  // namespace rlinsight::log_view
