#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

// A training run as its logs tell it. Times are seconds, as the frameworks log them.
namespace rlinsight::log_view {

// One value for each step of a run. NaN where it was not logged.
using Column = std::vector<double>;

inline constexpr double kNotLogged = std::numeric_limits<double>::quiet_NaN();

inline double or_zero(double value) { return std::isnan(value) ? 0 : value; }

// How a timer counts. A step's work is its Stage timers and its Untimed one. With Validation, Checkpoint and
// Outside they make up the step's bar, in which no second counts twice.
enum class Use : std::uint8_t {
  Stage,
  Untimed,  // what the step's total holds beyond all timers; rlinsight computes it, and calls it "untimed"
  Validation,
  Checkpoint,
  Outside,  // other work between steps, such as starting the profiler
  Total,    // the step, or a group of its stages
  Nested,   // lies inside `parent`
  Beside    // does not fit into the step, so it overlaps others
};

inline std::string_view use_name(Use use) {
  constexpr std::array kNames{"stage",   "untimed", "validation", "checkpoint",
                              "outside", "total",   "nested",     "beside"};
  return kNames.at(static_cast<std::size_t>(use));
}

inline bool is_work(Use use) { return use <= Use::Untimed; }
inline bool is_validation_or_checkpoint(Use use) { return use == Use::Validation || use == Use::Checkpoint; }
inline bool is_in_bar(Use use) { return use <= Use::Outside; }

// The tokens that a timer's time depends on.
enum class TokenKind : std::uint8_t { All, Response, None };

struct Timer {
  std::string name;   // as the log spells it, without the prefix: "gen"
  std::string stage;  // "rollout_generate"; the timer's own name if the table gives none
  Use use = Use::Stage;
  std::string parent;
  TokenKind tokens = TokenKind::All;
  bool is_wait = false;     // the trainer waits for a rollout that runs beside it
  std::uint32_t color = 0;  // a slot of the palette, for a timer in the bar
  Column seconds;
};

// What is logged beside the timers and enters an answer. A column that was never logged is empty.
struct Measures {
  Column tokens;           // of prompts and responses, in the whole step
  Column response_tokens;  // worked out from the others
  Column response_length;  // the mean
  Column longest_response;
  Column prompt_length;
  Column sequence_length;
  Column clipped_share;  // of the responses, at the length limit
  Column generation_batches;
  Column throughput;     // tokens per second and device
  Column mfu;            // a share
  Column tflops;         // per device
  Column device_memory;  // GiB
  Column host_memory;    // GiB
  Column mean_request;   // seconds of generation
  Column slowest_request;
  Column mean_tools;  // seconds of a request in tool calls
  Column slowest_tools;
  Column trainer_idle;  // a share
  Column rollout_idle;
};

// Neighbouring values of a metric. It is one value unless the metric has thousands.
struct CurvePoint {
  std::uint32_t index = 0;  // into Run::steps, of the first value
  std::uint32_t count = 1;
  float mean = 0;
  float least = 0;
  float most = 0;
};

// Any logged number, timers too, to be plotted on demand.
struct Curve {
  std::string name;                // the whole key: "actor/entropy"
  std::vector<CurvePoint> points;  // by index
};

enum class End : std::uint8_t {
  Stops,     // no sign of either: it is still going, was killed, or the format does not tell
  NotShown,  // the filter leaves out its last step
  Finished,
  DeviceMemory,
  HostMemory,
  CollectiveTimeout,
  Killed,  // by the scheduler or a signal
  Exception
};

inline std::string_view end_name(End how) {
  constexpr std::array kNames{"stops",       "not_shown",          "finished", "device_memory",
                              "host_memory", "collective_timeout", "killed",   "exception"};
  return kNames.at(static_cast<std::size_t>(how));
}

// How one launch of the job ended.
struct Ending {
  End how = End::Stops;
  std::string line;   // the error's own, without secrets and addresses
  std::string timer;  // in which it happened; empty if the traceback does not tell
  std::string asked;  // "2.04 GiB"
  std::string collective;
  std::optional<std::int64_t> rank;
  std::optional<double> timeout;
  bool may_be_caught = false;  // the log ends with it, but nothing says that the job did

  [[nodiscard]] bool is_error() const { return how > End::Finished; }
};

struct Restart {
  std::size_t index = 0;  // of the first step after it
  std::uint64_t redone_steps = 0;
  double redone = 0;           // the time of those steps before the restart
  std::optional<double> down;  // from the last step before it to the start of the first after it
  Ending ending;               // of the launch before it
};

struct Run {
  std::string name;
  std::string framework;  // "verl"; empty if it logged no step and nothing names it
  std::vector<std::string> files;
  bool synthetic = false;
  bool has_start = false;    // its first step is the job's first, and the log is no excerpt
  bool has_console = false;  // only a console log tells how a run ended

  // Ascending. An asynchronous trainer may log a number twice. Steps that were redone after a restart are
  // here once. It is empty for a run that died before its first step.
  std::vector<std::int64_t> steps;
  Column work;                // the sum of the timers for which is_work holds
  std::vector<Timer> timers;  // those of the bar first, in the order in which they are stacked
  Measures measures;
  std::vector<Curve> curves;  // by name
  std::vector<Restart> restarts;
  double early_validation = 0;  // and checkpoints, logged under a number that is no step
  // What the wall clock shows beyond the timers, from the first step on, without restarts.
  std::optional<double> between_steps;
  Ending ending;
  std::optional<std::int64_t> planned_steps;
  std::vector<std::int64_t> profiled_steps;  // by the names of the profiles beside it; sorted

  // The column that `timer` depends on. It may be empty.
  [[nodiscard]] const Column& tokens_of(const Timer& timer) const {
    const bool of_responses = timer.tokens == TokenKind::Response && !measures.response_tokens.empty();
    return of_responses ? measures.response_tokens : measures.tokens;
  }
};

}  // namespace rlinsight::log_view
