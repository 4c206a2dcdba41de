#pragma once

#include <set>

#include "cues.h"
#include "recording.h"
#include "traceback.h"

namespace rlinsight::log_view {

// Follows a console log's starts, errors and ends. Most errors in a log end nothing: a reward function prints
// one and goes on, a prompt quotes one, and a job that has finished prints some as it shuts down.
//
// A line's `number` counts the lines that hold anything.
class JobCourse {
 public:
  JobCourse(const TimerTable& table, Recording& recording) : recording_(recording), traceback_(table) {}

  // Before the line's cues.
  void begin_line(std::string_view line, std::uint64_t number) {
    if (traceback_.is_open(number)) read_exception(line, number);
  }
  void read(const CueHit& hit, std::string_view line, std::uint64_t number);
  // For a record with timers, which is the latest of the recording.
  void passed_step(std::uint64_t number);
  void end_file(std::uint64_t number) { end_launch(recording_.steps.size(), number); }

 private:
  // The error that best explains an end, should the log end here.
  struct Suspect {
    Ending ending;
    std::string name;  // the exception's
    std::uint64_t line = 0;
    bool is_of_worker = false;
    bool is_fatal = false;  // by its kind, however many lines follow
  };

  [[nodiscard]] bool ignores(std::string_view line, std::uint64_t number) const;
  void read_exception(std::string_view line, std::uint64_t number);
  void read_known_error(End how, const CueHit& hit, std::string_view line, std::uint64_t number);
  void read_signal(const CueHit& hit, std::string_view line, std::uint64_t number);
  void read_start(std::uint64_t number);
  [[nodiscard]] std::optional<Ending> ending_at(std::uint64_t number) const;
  void end_launch(std::size_t record, std::uint64_t number);
  void forget_errors();

  Recording& recording_;
  Traceback traceback_;
  std::optional<std::int64_t> latest_step_;
  std::optional<Suspect> suspect_;
  std::set<std::string> survived_;    // names of exceptions that steps have followed
  std::uint64_t harmless_until_ = 0;  // or until the next traceback ends
  std::uint64_t quoted_line_ = 0;     // where a prompt or a response began; 0 outside one
  std::string quoting_process_;
  bool has_failed_ = false;  // the launcher says so
  bool has_finished_ = false;
  int steps_since_failure_ = 0;
};

}  // namespace rlinsight::log_view
