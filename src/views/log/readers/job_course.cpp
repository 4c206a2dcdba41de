#include "job_course.h"

#include <algorithm>
#include <utility>

#include "error_line.h"
#include "items.h"
#include "rlinsight/base/text.h"

namespace rlinsight::log_view {
namespace {

// In lines. Other processes print between those of a traceback, and go on for a while after the driver's.
constexpr std::uint64_t kLongestTracebackGap = 40;
constexpr std::uint64_t kLastWordsOfJob = 60;
constexpr std::uint64_t kLastWordsOfWorker = 2;
// Standard output is buffered, so a few steps can appear after the error that ended them.
constexpr int kLateSteps = 3;

std::string_view text_after(std::string_view text, std::string_view marker) {
  const std::size_t at = text.find(marker);
  return at == std::string_view::npos ? std::string_view() : text.substr(at + marker.size());
}

std::string_view leading_word(std::string_view text) {
  return {text.begin(), std::ranges::find_if_not(text, is_word_letter)};
}

// Where the dotted name that ends at `end` begins. A colour code may touch it.
std::size_t start_of_name(std::string_view line, std::size_t end) {
  std::size_t start = end;
  while (start > 0 && (is_word_letter(line[start - 1]) || line[start - 1] == '.')) --start;
  const bool is_in_colour = start < end && is_digit(line[start]);
  return is_in_colour ? std::min(line.find('m', start), end - 1) + 1 : start;
}

// Where the error's own words begin, after the prefixes of Ray, the scheduler and the logger.
std::size_t start_of_error(std::string_view line, std::size_t cue) {
  const std::string_view before = line.substr(0, cue);
  if (const std::size_t name = before.rfind("Error: "); name != std::string_view::npos)
    return start_of_name(line, name);
  for (const std::string_view opening : {"*** ", "Detected ", "CUDA ", "HIP ", "NPU "}) {
    if (const std::size_t at = before.rfind(opening); at != std::string_view::npos) return at;
  }
  return cue;
}

// "[rank11]:" is the rank in the job, and "[Rank 3]" may be that in a group.
std::optional<std::int64_t> rank_in(std::string_view line) {
  for (const std::string_view marker : {"[rank", "Rank "}) {
    std::string_view rest = text_after(line, marker);
    if (const auto rank = take_step(rest)) return rank;
  }
  return std::nullopt;
}

void add_details(Ending& ending, std::string_view line) {
  ending.rank = rank_in(line);
  ending.collective = leading_word(text_after(line, "OpType=")).substr(0, 40);
  std::string_view rest = text_after(line, "Timeout(ms)=");
  if (const auto millis = take_step(rest)) ending.timeout = static_cast<double>(*millis) / 1000;
  const std::string_view asked = text_after(line, "Tried to allocate ").substr(0, 24);
  if (rest = asked; take_number(rest) && take(rest, " "))
    ending.asked = asked.substr(0, asked.size() - rest.size() + leading_word(rest).size());
}

// An error that says more about the cause replaces one that says less. Others follow from running out of
// memory, and a timeout or a kill can be what an exception only reports.
int weight_of(End how) {
  switch (how) {
    case End::DeviceMemory:
    case End::HostMemory:
      return 3;
    case End::CollectiveTimeout:
      return 2;
    default:
      return how == End::Killed ? 1 : 0;
  }
}

bool is_from_worker(std::string_view prefix) { return contains(prefix, " pid="); }

}  // namespace

JobCourse::JobCourse(const TimerTable& table, Recording& recording) : recording_(recording) {
  for (const Framework& framework : table) {
    for (const TimerRule& rule : framework.timers)
      functions_.insert(rule.functions.begin(), rule.functions.end());
  }
}

void JobCourse::read(const CueHit& hit, std::string_view line, std::uint64_t number) {
  std::string_view rest = line.substr(hit.end);
  switch (hit.cue) {
    case Cue::Planned:
      recording_.planned_steps = take_step(rest);
      recording_.is_of_rl_job = true;
      break;
    case Cue::Start:
      end_launch(recording_.steps.size(), number);
      if (recording_.events.empty() || !recording_.events.back().is_start ||
          recording_.events.back().record != recording_.steps.size())
        recording_.events.push_back({recording_.steps.size(), true});
      break;
    case Cue::Finish:
      has_finished_ = !has_failed_;
      break;
    case Cue::Frame:
      return read_frame(rest, number);
    case Cue::ExceptionName:
      return read_exception(hit, line, number);
    case Cue::Harmless:
      is_harmless_ = true;
      break;
    case Cue::JobFailed:
      has_failed_ = true;
      is_harmless_ = false;
      break;
    case Cue::DeviceMemory:
      return read_known_error(End::DeviceMemory, hit, line, number);
    case Cue::HostMemory:
      return read_known_error(End::HostMemory, hit, line, number);
    case Cue::CollectiveTimeout:
      return read_known_error(End::CollectiveTimeout, hit, line, number);
    case Cue::Cancelled:
      if (contains(line, "*** ")) read_known_error(End::Killed, hit, line, number);
      break;
    case Cue::Signal:
      // The shell's "line 9: 4711 Killed   python3 ..." goes on with the command line, which is not shown.
      if (!is_from_worker(line) && !suspect_ &&
          (rest.empty() || rest.starts_with("  ") || line[hit.start] != 'K'))
        suspect_ = {{End::Killed, std::string(trimmed(line.substr(hit.start, hit.end - hit.start)))},
                    "signal",
                    number};
      break;
    default:
      break;
  }
}

// path", line 12, in update_actor
void JobCourse::read_frame(std::string_view rest, std::uint64_t number) {
  const std::size_t in = rest.rfind(", in ");
  if (in == std::string_view::npos || !contains(rest, "\", line ") || contains(rest, "\\n")) return;
  if (!latest_frame_ || number - *latest_frame_ > kLongestTracebackGap) function_.clear();
  latest_frame_ = number;
  recording_.is_of_rl_job = recording_.is_of_rl_job || contains(rest, "/verl/") ||
                            contains(rest, "/slime/") || contains(rest, "/areal/") ||
                            contains(rest, "/nemo_rl/") || contains(rest, "/skyrl") ||
                            contains(rest, "/openrlhf/") || contains(rest, "/roll/");
  // The outermost counts: generation inside validation is validation.
  const std::string_view function = leading_word(rest.substr(in + 5));
  if (function_.empty() && functions_.contains(function)) function_ = function;
}

void JobCourse::read_exception(const CueHit& hit, std::string_view line, std::uint64_t number) {
  if (!latest_frame_ || number - *latest_frame_ > kLongestTracebackGap) return;
  const std::size_t start = start_of_name(line, hit.start);
  const std::string_view prefix = line.substr(0, start);
  const std::string_view rest = line.substr(hit.end);
  // A line of source code is indented, and Ray's RayTaskError(...) only wraps the error that follows.
  const bool ends_traceback = rest.empty() || rest[0] == ':' || rest[0] == '\x1B';
  if (!ends_traceback || contains(prefix, "  ") || contains(prefix, "Error")) return;

  const bool is_of_worker = is_from_worker(prefix);
  // A message that holds a worker's traceback goes on with its frames.
  const bool is_wrapper = line.substr(start, hit.end - start).ends_with("RayTaskError");
  const bool replaces = !suspect_ ||
                        (weight_of(suspect_->ending.how) == 0 && (suspect_->is_of_worker || !is_of_worker)) ||
                        suspect_->name == "signal";
  if (replaces && !is_harmless_ && !has_finished_) {
    suspect_ = {{End::Exception, std::string(line.substr(start, 2000)), function_},
                std::string(line.substr(start, hit.end - start)),
                number,
                is_of_worker};
  }
  if (is_wrapper) return;
  is_harmless_ = false;
  latest_frame_.reset();
}

void JobCourse::read_known_error(End how, const CueHit& hit, std::string_view line, std::uint64_t number) {
  if (has_finished_) return;
  // This very line may just have ended a traceback.
  const bool has_traceback =
      (suspect_ && suspect_->line == number) || contains(line.substr(0, hit.start), "Error: ");
  if (suspect_ && suspect_->name.empty() && weight_of(suspect_->ending.how) >= weight_of(how)) {
    if (suspect_->ending.how == how && suspect_->ending.timer.empty() && has_traceback)
      suspect_->ending.timer = function_;
    return;
  }
  Ending ending{how, std::string(line.substr(start_of_error(line, hit.start), 2000)),
                has_traceback ? function_ : ""};
  add_details(ending, line);
  suspect_ = {std::move(ending), "", number};
}

std::optional<Ending> JobCourse::ending_at(std::uint64_t line_number) const {
  if (has_finished_) return Ending{End::Finished};
  if (!suspect_) return has_failed_ ? std::optional(Ending{End::Exception}) : std::nullopt;
  const bool is_known = suspect_->name.empty();
  const bool is_last =
      line_number - suspect_->line <= (suspect_->is_of_worker ? kLastWordsOfWorker : kLastWordsOfJob);
  if (!is_known && !has_failed_ && (!is_last || survived_.contains(suspect_->name))) return std::nullopt;
  Ending ending = suspect_->ending;
  ending.line = shown_error_line(ending.line);
  return ending;
}

void JobCourse::end_launch(std::size_t record, std::uint64_t line_number) {
  if (auto ending = ending_at(line_number)) recording_.events.push_back({record, false, std::move(*ending)});
  suspect_.reset();
  has_failed_ = has_finished_ = is_harmless_ = false;
  steps_since_failure_ = 0;
}

void JobCourse::passed_step(std::uint64_t line_number) {
  const std::int64_t step = recording_.steps.back();
  const std::optional<std::int64_t> before = std::exchange(latest_step_, step);
  if (step < before || (step == before && has_failed_))
    return end_launch(recording_.steps.size() - 1, line_number);
  if (step == before || (has_failed_ && ++steps_since_failure_ <= kLateSteps)) return;
  constexpr std::size_t kMostNames = 256;
  if (suspect_ && survived_.size() < kMostNames) survived_.insert(suspect_->name);
  suspect_.reset();
  has_failed_ = has_finished_ = false;
  steps_since_failure_ = 0;
}

void JobCourse::end_file(std::uint64_t line_number) { end_launch(recording_.steps.size(), line_number); }

}  // namespace rlinsight::log_view
