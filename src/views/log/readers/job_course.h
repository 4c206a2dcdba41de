#pragma once

#include <set>

#include "cues.h"
#include "recording.h"

namespace rlinsight::log_view {

// Follows a console log's starts, errors and ends. Most tracebacks in a log end nothing: a reward function
// prints one and goes on, and a job that has finished prints some as it shuts down.
class JobCourse {
 public:
  JobCourse(const TimerTable& table, Recording& recording);

  // `number` counts the lines that hold anything.
  void read(const CueHit& hit, std::string_view line, std::uint64_t number);
  // For a record with timers, which is the latest of the recording.
  void passed_step(std::uint64_t line_number);
  void end_file(std::uint64_t line_number);

 private:
  struct Suspect {
    Ending ending;
    std::string name;  // the exception's
    std::uint64_t line = 0;
    bool is_of_worker = false;
  };

  void read_frame(std::string_view rest, std::uint64_t number);
  void read_exception(const CueHit& hit, std::string_view line, std::uint64_t number);
  void read_known_error(End how, const CueHit& hit, std::string_view line, std::uint64_t number);
  [[nodiscard]] std::optional<Ending> ending_at(std::uint64_t line_number) const;
  void end_launch(std::size_t record, std::uint64_t line_number);

  Recording& recording_;
  std::set<std::string, std::less<>> functions_;  // that mean a timer
  std::optional<std::int64_t> latest_step_;

  // Of the traceback that is being printed.
  std::optional<std::uint64_t> latest_frame_;
  std::string function_;
  bool is_harmless_ = false;

  std::optional<Suspect> suspect_;
  std::set<std::string> survived_;  // names of exceptions that steps have followed
  bool has_failed_ = false;         // the launcher says so
  bool has_finished_ = false;
  int steps_since_failure_ = 0;
};

}  // namespace rlinsight::log_view
