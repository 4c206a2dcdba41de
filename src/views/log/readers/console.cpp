// Console logs and JSON lines. A record is found by its own words, so it does not matter what Ray, a
// scheduler, a logger or a progress bar has put before it on the line.
#include "bullets.h"
#include "counted_steps.h"
#include "rlinsight/base/text.h"
#include "rlinsight/io/text_window.h"
#include "verl_lines.h"

namespace rlinsight::log_view {
namespace {

// A file that nothing marks as a log is given up after so many bytes without a record.
constexpr std::uint64_t kPatience = std::uint64_t{4} << 20U;
constexpr std::size_t kLongestLine = kMaxRecordBytes / 4;

class Console {
 public:
  explicit Console(const TimerTable& table) : log_(table), verl_(log_), bullets_(log_), counted_(table) {}

  void read_line(std::string_view line, std::uint64_t number, bool is_ended) {
    if (line.empty()) return;
    log_.line = line;
    log_.place = number;
    log_.is_ended = is_ended;
    ++log_.lines;
    log_.recorder.set_place(number);
    log_.course.begin_line(line, log_.lines);
    if (log_.block != Block::None && continues_block()) return;
    std::size_t from = 0;
    while (const auto hit = find_cue(line, from)) from = read_cue(*hit);
  }

  [[nodiscard]] bool has_records() const { return log_.recorder.has_timers() || counted_.has_timers(); }

  void finish(const LogSource& source, StreamDamage damage, LogFile& out) {
    log_.course.end_file(log_.lines);
    if (log_.block == Block::Dict) log_.recorder.note_unfinished();
    counted_.end_step();
    if (log_.recorder.has_timers() || !counted_.has_timers())
      return log_.recorder.finish(source, damage, out);
    counted_.finish(log_.recorder.recording().events, source, damage, out);
  }

 private:
  // Returns where to search on.
  std::size_t read_cue(const CueHit& hit) {
    std::string_view rest = log_.line.substr(hit.end);
    const auto whole_line_if = [&](bool was_read) { return was_read ? log_.line.size() : hit.start + 1; };
    switch (hit.cue) {
      case Cue::VerlStep:
        verl_.read_step(hit, rest);
        return log_.line.size() - rest.size();
      case Cue::NumberedDict:
        return whole_line_if(read_numbered_dict(hit, rest));
      case Cue::JsonStep:
        return whole_line_if(read_json_step(hit, rest));
      case Cue::TableFollows:
        return whole_line_if(begin_table(rest));
      case Cue::EpochBanner:
        bullets_.read_epoch_banner(rest);
        break;
      case Cue::StepBanner:
        bullets_.read_step_banner(rest);
        break;
      case Cue::Bullet:
        return whole_line_if(bullets_.read_bullet(rest));
      case Cue::TimerStarted:
        counted_.begin_step();
        break;
      case Cue::TimerFinished:
        counted_.read_finished_timer(log_.line, rest);
        break;
      case Cue::Synthetic:
        log_.recorder.recording().synthetic = true;
        break;
      default:
        log_.course.read(hit, log_.line, log_.lines);
    }
    return hit.end;
  }

  bool read_numbered_dict(const CueHit& hit, std::string_view rest) {
    const auto step = take_step(rest);
    if (!step || !take(rest, ":")) return false;
    rest = trimmed(rest);
    if (rest.empty() || rest.starts_with('\x1B')) {
      log_.begin_record(*step, hit.start, Block::Dict);
    } else if (!rest.starts_with("{'")) {
      return false;
    } else if (contains(rest, "}")) {
      log_.begin_record(*step, hit.start);
      log_.end_items(read_dict_items(rest.substr(0, rest.rfind('}') + 1), log_.recorder));
    } else {
      log_.reject_record();
    }
    return true;
  }

  // verl's {"step": 3, "data": {...}}, wandb's "_step" or ROLL's "system/step". Samples and prompts are
  // dumped with a step too, but have no timer.
  bool read_json_step(const CueHit& hit, std::string_view rest) {
    const std::string_view before = log_.line.substr(0, hit.start);
    const bool is_step = before.ends_with('"') || before.ends_with("\"_") || before.ends_with("\"system/");
    const std::size_t open = before.find("{\"");
    rest = trimmed(rest);
    const auto step = is_step && open != std::string_view::npos ? take_step(rest) : std::nullopt;
    const std::string_view object = log_.line.substr(std::min(open, log_.line.size()));
    const bool is_nested = take(rest, ",") && (trimmed(rest).starts_with("\"data\"") ||
                                               trimmed(rest).starts_with("\"metrics\""));
    if (!step || (!is_nested && !contains(object, "\"tim"))) return false;
    const std::size_t close = object.rfind('}');
    if (close == std::string_view::npos || (is_nested && object.find('}') == close)) {
      log_.reject_record();
      return true;
    }
    log_.begin_record(*step, open);
    log_.end_items(read_dict_items(object.substr(0, close + 1), log_.recorder));
    return true;
  }

  // 237/500 done.
  bool begin_table(std::string_view rest) {
    const auto step = take_step(rest);
    const auto planned = take(rest, "/") ? take_step(rest) : std::nullopt;
    if (!step || !planned || !take(rest, " done")) return false;
    log_.recorder.recording().planned_steps = planned;
    log_.begin_record(*step, log_.line.size(), Block::Table);
    return true;
  }

  // Returns whether the line is read.
  bool continues_block() {
    constexpr std::uint64_t kLongestBlockGap = 20;
    bool belongs = false;
    if (log_.block == Block::Table && contains(log_.line, kTableBar)) {
      belongs = true;
      log_.end_items(read_table_items(log_.line, log_.recorder) || !log_.is_ended);
    } else if (log_.block == Block::Dict && (contains(log_.line, "{'") || contains(log_.line, " '")) &&
               contains(log_.line, "': ")) {
      belongs = true;
      if (log_.is_ended || contains(log_.line, "}"))
        log_.end_items(read_dict_items(log_.line, log_.recorder));
      if (contains(log_.line, "}")) log_.block = Block::None;
    } else if (log_.block == Block::Bullets) {
      bullets_.follow_block();
    }
    if (belongs) log_.block_line = log_.lines;
    if (log_.lines - log_.block_line > kLongestBlockGap) log_.block = Block::None;
    return belongs;
  }

  ConsoleLog log_;
  VerlLines verl_;
  Bullets bullets_;
  CountedSteps counted_;
};

// A progress bar redraws itself after a carriage return, so that ends a line too.
void read_lines(std::string_view text, bool is_ended, std::uint64_t& number, Console& console) {
  while (!text.empty()) {
    const std::size_t newline = text.find('\n');
    std::string_view line = text.substr(0, newline);
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    for (std::size_t end = line.find('\r'); end != std::string_view::npos; end = line.find('\r')) {
      console.read_line(line.substr(0, end), number, true);
      line.remove_prefix(end + 1);
    }
    console.read_line(line, number, is_ended || newline != std::string_view::npos);
    if (newline != std::string_view::npos) ++number;
  }
}

}  // namespace

void read_console(const LogSource& source, const TimerTable& table, LogFile& out) {
  Console console(table);
  TextWindow window(source.file.path);
  std::uint64_t number = 1;
  do {
    const std::string_view text = window.text();
    const std::size_t end = text.size() > kLongestLine && text.find_last_of("\r\n") == std::string_view::npos
                                ? text.size()
                                : text.find_last_of("\r\n") + 1;
    read_lines(text.substr(0, end), true, number, console);
    window.consume_until(text.data() + end);
    out.has_records = console.has_records();
    if (!source.is_meant && window.offset() > kPatience && !out.has_records) return;
  } while (window.extend());
  read_lines(window.text(), false, number, console);
  console.finish(source, window.damage(), out);
}

}  // namespace rlinsight::log_view
