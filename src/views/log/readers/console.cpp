// Console logs and JSON lines. A record is found by its own words, so it does not matter what Ray, a
// scheduler, a logger or a progress bar has put before it on the line.
#include <array>
#include <map>
#include <set>

#include "items.h"
#include "job_course.h"
#include "rlinsight/base/text.h"
#include "rlinsight/io/text_window.h"

namespace rlinsight::log_view {
namespace {

// A file that nothing marks as a log is given up after so many bytes without a record.
constexpr std::uint64_t kPatience = std::uint64_t{4} << 20U;
constexpr std::size_t kLongestLine = kMaxRecordBytes / 4;

struct BulletKey {
  std::string_view label;
  std::string_view key;  // as NeMo-RL has it in TensorBoard
  double factor = 1;
};

constexpr std::array<BulletKey, 8> kBulletKeys{{
    {"Total step time", "timing/train/total_step_time"},
    {"Total validation time", "timing/validation/total_validation_time"},
    {"Mean Generation Length", "train/mean_gen_tokens_per_sample"},
    {"Mean Total Tokens per Sample", "train/mean_total_tokens_per_sample"},
    {"Training Model Floating Point Utilization", "performance/train_fp_utilization", 0.01},
    {"E2E (Tokens/sec/gpu)", "performance/tokens_per_sec_per_gpu"},
    {"Loss", "train/loss"},
    {"Avg Reward", "train/reward"},
}};

class Console {
 public:
  explicit Console(const TimerTable& table)
      : recorder_(table), counted_(table), course_(table, recorder_.recording()) {}

  // `is_ended` is false for a last line without a line break, which may be cut.
  void read_line(std::string_view line, std::uint64_t number, bool is_ended) {
    if (line.empty()) return;
    line_ = line;
    place_ = number;
    is_ended_ = is_ended;
    ++lines_;
    recorder_.set_place(number);
    course_.begin_line(line, lines_);
    if (block_ != Block::None && continues_block()) return;
    std::size_t from = 0;
    while (const auto hit = find_cue(line, from)) from = read_cue(*hit);
  }

  [[nodiscard]] bool has_records() const { return recorder_.has_timers() || counted_.has_timers(); }

  void finish(const LogSource& source, StreamDamage damage, LogFile& out) {
    course_.end_file(lines_);
    if (block_ == Block::Dict) recorder_.note_unfinished();
    end_counted_step();
    if (recorder_.has_timers() || !counted_.has_timers()) return recorder_.finish(source, damage, out);
    // Only the last event has a place among records that were counted apart.
    for (const JobEvent& event : recorder_.recording().events) {
      if (&event == &recorder_.recording().events.back() && !event.is_start)
        counted_.recording().events.push_back({counted_.records(), false, event.ending});
    }
    counted_.finish(source, damage, out);
  }

 private:
  // A record that goes on over the next lines.
  enum class Block : std::uint8_t { None, Dict, Table, Bullets };

  // Returns where to search on.
  std::size_t read_cue(const CueHit& hit) {
    std::string_view rest = line_.substr(hit.end);
    const auto whole_line_if = [&](bool was_read) { return was_read ? line_.size() : hit.start + 1; };
    switch (hit.cue) {
      case Cue::VerlStep:
        read_verl_step(hit, rest);
        return line_.size() - rest.size();
      case Cue::NumberedDict:
        return whole_line_if(read_numbered_dict(hit, rest));
      case Cue::JsonStep:
        return whole_line_if(read_json_step(hit, rest));
      case Cue::TableFollows:
        return whole_line_if(begin_table(rest));
      case Cue::EpochBanner:
        epoch_ = std::clamp<std::int64_t>(take_step(rest).value_or(1), 1, 1'000'000);
        break;
      case Cue::StepBanner:
        begin_bullets(rest);
        break;
      case Cue::Bullet:
        return whole_line_if(read_bullet(rest));
      case Cue::TimerStarted:
        end_counted_step();
        is_counting_ = true;
        break;
      case Cue::TimerFinished:
        read_finished_timer(rest);
        break;
      case Cue::Synthetic:
        recorder_.recording().synthetic = true;
        break;
      default:
        course_.read(hit, line_, lines_);
    }
    return hit.end;
  }

  void begin_record(std::int64_t step, std::size_t prefix_length, Block block = Block::None) {
    recorder_.begin_record(step, clock_in(line_.substr(0, prefix_length)));
    block_ = block;
    block_line_ = lines_;
  }

  void end_items(bool is_whole) {
    if (!is_whole) recorder_.count_damage(place_);
    if (recorder_.record_has_timer()) course_.passed_step(lines_);
  }

  void reject_record() {
    if (is_ended_) return recorder_.count_damage(place_);
    recorder_.note_unfinished();
  }

  // An editor drops the last line break too. Such a line ends as the others do, and not in half a timer.
  [[nodiscard]] bool is_whole_verl_line(std::string_view items) const {
    const std::string_view last = items.substr(items.rfind(" - ") + 3);
    const std::string_view key = last.substr(0, last.find(':'));
    std::string_view value = last.substr(std::min(key.size() + 1, last.size()));
    const std::size_t point = value.find('.');
    const bool has_decimals = point != std::string_view::npos && value.size() - point > 3;
    const bool is_usual =
        last_keys_.empty() ? key.starts_with("perf/thr") || has_decimals : last_keys_.contains(key);
    return is_usual && take_number(value) && (has_decimals || !recorder_.is_timer(key));
  }

  void read_verl_step(const CueHit& hit, std::string_view& rest) {
    // Not the key training/global_step. The m is the end of a colour.
    const char before = hit.start == 0 ? ' ' : line_[hit.start - 1];
    const auto step = before == '_' || before == '/' ? std::nullopt : take_step(rest);
    if (!step || !rest.starts_with(" - ")) return;
    if (!is_ended_ && !is_whole_verl_line(rest)) {
      rest.remove_prefix(rest.size());
      return reject_record();
    }
    begin_record(*step, hit.start);
    const bool is_whole = take_verl_items(rest, recorder_);
    // "step:3 - loading data" is some other message.
    end_items(is_whole || recorder_.latest_key().empty());
    constexpr std::size_t kMostLastKeys = 16;
    if (recorder_.record_has_timer() && last_keys_.size() < kMostLastKeys &&
        !last_keys_.contains(recorder_.latest_key()))
      last_keys_.emplace(recorder_.latest_key());
  }

  bool read_numbered_dict(const CueHit& hit, std::string_view rest) {
    const auto step = take_step(rest);
    if (!step || !take(rest, ":")) return false;
    rest = trimmed(rest);
    if (rest.empty() || rest.starts_with('\x1B')) {
      begin_record(*step, hit.start, Block::Dict);
    } else if (!rest.starts_with("{'")) {
      return false;
    } else if (contains(rest, "}")) {
      begin_record(*step, hit.start);
      end_items(read_dict_items(rest.substr(0, rest.rfind('}') + 1), recorder_));
    } else {
      reject_record();
    }
    return true;
  }

  // verl's {"step": 3, "data": {...}}, wandb's "_step" or ROLL's "system/step". Samples and prompts are
  // dumped with a step too, but have no timer.
  bool read_json_step(const CueHit& hit, std::string_view rest) {
    const std::string_view before = line_.substr(0, hit.start);
    const bool is_step = before.ends_with('"') || before.ends_with("\"_") || before.ends_with("\"system/");
    const std::size_t open = before.find("{\"");
    rest = trimmed(rest);
    const auto step = is_step && open != std::string_view::npos ? take_step(rest) : std::nullopt;
    const std::string_view object = line_.substr(std::min(open, line_.size()));
    const bool is_nested = take(rest, ",") && (trimmed(rest).starts_with("\"data\"") ||
                                               trimmed(rest).starts_with("\"metrics\""));
    if (!step || (!is_nested && !contains(object, "\"tim"))) return false;
    const std::size_t close = object.rfind('}');
    if (close == std::string_view::npos || (is_nested && object.find('}') == close)) {
      reject_record();
      return true;
    }
    begin_record(*step, open);
    end_items(read_dict_items(object.substr(0, close + 1), recorder_));
    return true;
  }

  // 237/500 done.
  bool begin_table(std::string_view rest) {
    const auto step = take_step(rest);
    const auto planned = take(rest, "/") ? take_step(rest) : std::nullopt;
    if (!step || !planned || !take(rest, " done")) return false;
    recorder_.recording().planned_steps = planned;
    begin_record(*step, line_.size(), Block::Table);
    return true;
  }

  // 3/100 =====. The number starts again in each epoch.
  void begin_bullets(std::string_view rest) {
    const auto step = take_step(rest);
    const auto per_epoch = take(rest, "/") ? take_step(rest) : std::nullopt;
    if (step && per_epoch) banner_step_ = std::min((epoch_ - 1) * *per_epoch + *step, kLastStep);
  }

  bool read_bullet(std::string_view rest) {
    const std::size_t colon = rest.find(": ");
    if (colon == std::string_view::npos) return false;
    const std::string_view label = trimmed(rest.substr(0, colon));
    rest.remove_prefix(colon + 2);
    const auto number = take_number(rest);
    const auto* const known = std::ranges::find(kBulletKeys, label, &BulletKey::label);
    const bool is_timer = block_ == Block::Bullets && rest.starts_with("s (") && !contains(label, " ");
    if (!number || (known == kBulletKeys.end() && !is_timer) || (!is_ended_ && rest.empty())) return false;
    const std::string key = is_timer ? "timing/train/" + std::string(label) : std::string(known->key);
    if (known == kBulletKeys.begin()) {
      // Without banners, the steps are counted.
      if (banner_step_ == timed_step_) ++banner_step_;
      timed_step_ = banner_step_;
      begin_record(banner_step_, line_.size(), Block::Bullets);
    } else if (!recorder_.continues_record(banner_step_, key)) {
      begin_record(banner_step_, line_.size());
    }
    recorder_.add(key, *number * (is_timer ? 1 : known->factor));
    if (known == kBulletKeys.begin()) end_items(true);
    return true;
  }

  // Returns whether the line is read.
  bool continues_block() {
    constexpr std::uint64_t kLongestBlockGap = 20;
    bool belongs = false;
    if (block_ == Block::Table && contains(line_, kTableBar)) {
      belongs = true;
      end_items(read_table_items(line_, recorder_) || !is_ended_);
    } else if (block_ == Block::Dict && (contains(line_, "{'") || contains(line_, " '")) &&
               contains(line_, "': ")) {
      belongs = true;
      if (is_ended_ || contains(line_, "}")) end_items(read_dict_items(line_, recorder_));
      if (contains(line_, "}")) block_ = Block::None;
    } else if (block_ == Block::Bullets) {
      constexpr std::string_view kThroughput = kBulletKeys[5].label;
      if (const std::size_t at = line_.find(kThroughput); at != std::string_view::npos)
        read_bullet(line_.substr(at));
      if (contains(line_, "• ")) block_line_ = lines_;
      if (contains(line_, "= Step ")) block_ = Block::None;
    }
    if (belongs) block_line_ = lines_;
    if (lines_ - block_line_ > kLongestBlockGap) block_ = Block::None;
    return belongs;
  }

  // generate', time cost: 28.78s
  void read_finished_timer(std::string_view rest) {
    constexpr std::size_t kMostTimers = 256;
    const std::string_view name = rest.substr(0, rest.find('\''));
    rest.remove_prefix(name.size());
    const auto seconds = take(rest, "', time cost: ") ? take_number(rest) : std::nullopt;
    if (!seconds || !take(rest, "s") || !is_counting_ || finished_.size() == kMostTimers) return;
    finished_["timing/" + std::string(name)] += *seconds;
    finished_at_ = clock_in(line_);
  }

  void end_counted_step() {
    if (finished_.contains("timing/step")) {
      counted_.begin_record(static_cast<std::int64_t>(counted_.records()) + 1, finished_at_);
      for (const auto& [key, seconds] : finished_) counted_.add(key, seconds);
    }
    finished_.clear();
  }

  Recorder recorder_;
  // SkyRL prints each timer as it ends, without a step. They serve where its metrics go elsewhere.
  Recorder counted_;
  std::map<std::string, double> finished_;
  double finished_at_ = kNotLogged;
  bool is_counting_ = false;

  JobCourse course_;
  std::string_view line_;
  std::uint64_t place_ = 0;
  std::uint64_t lines_ = 0;  // that hold anything
  bool is_ended_ = true;
  std::set<std::string, std::less<>> last_keys_;

  Block block_ = Block::None;
  std::uint64_t block_line_ = 0;
  std::int64_t epoch_ = 1;
  std::int64_t banner_step_ = 0;
  std::int64_t timed_step_ = 0;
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
    if (!source.is_meant && window.offset() > kPatience && !console.has_records()) return;
  } while (window.extend());
  read_lines(window.text(), false, number, console);
  console.finish(source, window.damage(), out);
}

}  // namespace rlinsight::log_view
