#include "job_course.h"

#include <algorithm>
#include <utility>

#include "error_line.h"
#include "items.h"
#include "rlinsight/base/text.h"

namespace rlinsight::log_view {
namespace {

// In lines. Other processes go on printing for a while after the driver's error.
constexpr std::uint64_t kLongestQuote = 200;
constexpr std::uint64_t kLastWordsOfJob = 60;
constexpr std::uint64_t kLastWordsOfWorker = 2;
// Standard output is buffered, so a few steps can appear after the error that ended them.
constexpr int kLateSteps = 3;
constexpr std::size_t kLongestError = 2000;  // bytes

std::string_view text_after(std::string_view text, std::string_view marker) {
  const std::size_t at = text.find(marker);
  return at == std::string_view::npos ? std::string_view() : text.substr(at + marker.size());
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

std::string_view process_of(std::string_view line) {
  return leading_word(text_after(line, " pid=")).substr(0, 20);
}

// It only reports that another process failed.
bool is_consequence(const Raised& raised) {
  return contains_any(raised.name, {"ActorDied", "RayActor", "ActorUnavailable", "WorkerCrashed",
                                    "ChildFailed", "EngineDead", "RayTaskError", "DistBackend"}) ||
         contains_any(raised.text, {"root cause above", "Connection closed by peer"});
}

}  // namespace

void JobCourse::read(const CueHit& hit, std::string_view line, std::uint64_t number) {
  std::string_view rest = line.substr(hit.end);
  switch (hit.cue) {
    case Cue::Planned:
      if (const auto planned = take_step(rest); planned && !rest.starts_with('%'))
        recording_.planned_steps = planned;
      recording_.is_of_rl_job = recording_.is_of_driver = true;
      break;
    case Cue::Start:
      return read_start(number);
    case Cue::Finish:
      has_finished_ = !has_failed_;
      break;
    case Cue::Frame:
      if (traceback_.read_frame(line, hit.start, number) && !recording_.is_of_rl_job)
        recording_.is_of_rl_job =
            contains_any(rest, {"verl/", "slime/", "areal/", "nemo_rl/", "skyrl", "openrlhf/", "/roll/"});
      break;
    case Cue::Harmless:
      harmless_until_ = number + kLongestQuote;
      break;
    case Cue::Quote:
      quoted_line_ = number;
      quoting_process_ = process_of(line);
      break;
    case Cue::QuoteEnd:
      quoted_line_ = 0;
      break;
    case Cue::JobFailed:
      has_failed_ = recording_.is_of_driver = true;
      harmless_until_ = quoted_line_ = 0;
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
      return read_signal(hit, line, number);
    default:
      break;
  }
}

bool JobCourse::ignores(std::string_view line, std::uint64_t number) const {
  const bool is_quoted = quoted_line_ > 0 && (quoted_line_ == number ||
                                              (number - quoted_line_ < kLongestQuote &&
                                               is_from_worker(line) && process_of(line) == quoting_process_));
  return has_finished_ || is_quoted;
}

void JobCourse::read_start(std::uint64_t number) {
  const std::size_t record = recording_.steps.size();
  end_launch(record, number);
  std::vector<JobEvent>& events = recording_.events;
  if (events.empty() || !events.back().is_start || events.back().record != record)
    events.push_back({record, true});
}

void JobCourse::read_exception(std::string_view line, std::uint64_t number) {
  const std::optional<Raised> raised = traceback_.read_end(line, number);
  if (!raised || number < std::exchange(harmless_until_, 0) || ignores(line, number)) return;
  const bool is_of_worker = is_from_worker(raised->prefix);
  if (suspect_ && suspect_->name != "signal") {
    const bool is_recent = number - suspect_->line <= kLongestQuote;
    const bool is_known = weight_of(suspect_->ending.how) > 0;
    const bool follows_from_it =
        is_consequence(*raised) && (is_known || (is_recent && !survived_.contains(suspect_->name)));
    if (follows_from_it) {
      suspect_->line = number;
      suspect_->is_of_worker = suspect_->is_of_worker && is_of_worker;
    }
    if (follows_from_it || (is_recent && is_known) || (is_of_worker && (is_known || !suspect_->is_of_worker)))
      return;
  }
  suspect_ = {{End::Exception, std::string(raised->text.substr(0, kLongestError)), traceback_.function()},
              std::string(raised->name),
              number,
              is_of_worker};
}

void JobCourse::read_known_error(End how, const CueHit& hit, std::string_view line, std::uint64_t number) {
  const bool is_memory = how == End::DeviceMemory || how == End::HostMemory;
  if (is_memory ? ignores(line, number) : has_finished_) return;
  const std::string_view before = line.substr(0, hit.start);
  // Running out of memory can be caught, logged and tried again.
  const bool is_raised =
      contains(before, "Error: ") && !contains_any(lowercase(before), {"warn", "retry", "caught"});
  const bool is_fatal = is_raised || !is_memory || contains_any(line, {"oom_kill", "oom-kill"});
  const std::string function = is_raised ? traceback_.function() : "";
  if (suspect_ && weight_of(suspect_->ending.how) >= weight_of(how) && (suspect_->is_fatal || !is_fatal)) {
    if (suspect_->ending.how == how && suspect_->ending.timer.empty()) suspect_->ending.timer = function;
    suspect_->line = number;
    return;
  }
  Ending ending{how, std::string(line.substr(start_of_error(line, hit.start), kLongestError)), function};
  add_details(ending, line);
  suspect_ = {std::move(ending), "memory", number, is_from_worker(before), is_fatal};
}

// The shell's "line 9: 4711 Killed   python3 ..." goes on with the command line, which is not shown.
void JobCourse::read_signal(const CueHit& hit, std::string_view line, std::uint64_t number) {
  const std::string_view word = line.substr(hit.start, hit.end - hit.start);
  const std::string_view rest = line.substr(hit.end);
  const bool is_prose = !contains(word, " ") && !rest.empty() && !rest.starts_with("  ");
  const bool has_cause = suspect_ && (suspect_->is_fatal || number - suspect_->line <= kLastWordsOfJob);
  if (!is_prose && !has_cause && !is_from_worker(line) && !ignores(line, number))
    suspect_ = {{End::Killed, std::string(trimmed(word))}, "signal", number};
}

std::optional<Ending> JobCourse::ending_at(std::uint64_t number) const {
  if (has_finished_) return Ending{End::Finished};
  if (!suspect_) return has_failed_ ? std::optional(Ending{End::Exception}) : std::nullopt;
  const bool is_sure = has_failed_ || suspect_->is_fatal;
  const bool is_last =
      number - suspect_->line <= (suspect_->is_of_worker ? kLastWordsOfWorker : kLastWordsOfJob);
  if (!is_sure && (!is_last || survived_.contains(suspect_->name))) return std::nullopt;
  Ending ending = suspect_->ending;
  ending.line = shown_error_line(ending.line);
  ending.may_be_caught = !is_sure && ending.how != End::Killed && suspect_->name != "KeyboardInterrupt";
  return ending;
}

void JobCourse::forget_errors() {
  suspect_.reset();
  has_failed_ = has_finished_ = false;
  harmless_until_ = quoted_line_ = 0;
  steps_since_failure_ = 0;
}

void JobCourse::end_launch(std::size_t record, std::uint64_t number) {
  if (auto ending = ending_at(number)) recording_.events.push_back({record, false, std::move(*ending)});
  forget_errors();
}

void JobCourse::passed_step(std::uint64_t number) {
  constexpr std::size_t kMostNames = 256;
  const std::int64_t step = recording_.steps.back();
  const std::optional<std::int64_t> before = std::exchange(latest_step_, step);
  if (step < before || (step == before && has_failed_))
    return end_launch(recording_.steps.size() - 1, number);
  if (step == before || (has_failed_ && ++steps_since_failure_ <= kLateSteps)) return;
  if (suspect_ && survived_.size() < kMostNames) survived_.insert(suspect_->name);
  forget_errors();
}

}  // namespace rlinsight::log_view
