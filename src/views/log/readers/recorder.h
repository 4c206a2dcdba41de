#pragma once

#include <map>
#include <string_view>

#include "recording.h"
#include "rlinsight/io/input_stream.h"

namespace rlinsight::log_view {

// The one sink of all formats. Timers and measures are kept exactly. Every metric also goes into a curve of
// bounded size, so that memory does not grow with steps x metrics.
class Recorder {
 public:
  explicit Recorder(const TimerTable& table) : table_(&table) {}

  void begin_record(std::int64_t step, double clock = kNotLogged);
  [[nodiscard]] std::size_t records() const { return recording_.steps.size(); }
  // Whether `key` belongs in the latest record: that is of this step, and lacks it.
  [[nodiscard]] bool continues_record(std::int64_t step, std::string_view key);

  // Records repeat their keys in order, so a reader can test for this one before it searches.
  [[nodiscard]] std::string_view expected_key() const {
    return next_ < keys_.size() ? std::string_view(recording_.curves[next_].name) : std::string_view();
  }
  void add(std::string_view key, double value);
  void add_expected(double value) { add_at(next_, value); }
  [[nodiscard]] bool is_timer(std::string_view key) const { return is_timer_key(*table_, key); }
  [[nodiscard]] bool is_needed(std::string_view key) const {
    return is_timer(key) || is_measure_key(*table_, key);
  }
  [[nodiscard]] bool has_timers() const { return has_timers_; }

  [[nodiscard]] bool record_has_timer() const { return record_has_timer_; }
  // Of the latest record; empty while it has no value.
  [[nodiscard]] std::string_view latest_key() const {
    return !keys_.empty() && keys_[latest_].records == records()
               ? std::string_view(recording_.curves[latest_].name)
               : "";
  }

  // `place` is a line, or a byte of a binary file.
  void count_damage(std::uint64_t place);
  void note_unfinished() { is_unfinished_ = true; }
  void set_place(std::uint64_t place) { place_ = place; }

  Recording& recording() { return recording_; }
  // Moves the recording to `out`, and adds what was lost of it.
  void finish(const LogSource& source, StreamDamage damage, LogFile& out);

 private:
  struct Key {
    std::optional<std::size_t> series;
    bool is_timer = false;
    std::uint32_t per_point = 1;
    CurvePoint open{.count = 0};  // the point that is being filled
    double sum = 0;               // of its values
    std::size_t next = 0;
    std::size_t records = 0;  // there were so many when it last had a value
  };

  std::optional<std::size_t> index_of(std::string_view key);
  std::optional<std::size_t> new_key(std::string_view key);
  void add_at(std::size_t index, double value);
  void close_point(std::size_t index);
  void add_to_curve(std::size_t index, float value);

  const TimerTable* table_;
  Recording recording_;
  std::vector<Key> keys_;  // parallel to the curves
  std::map<std::string, std::size_t, std::less<>> indexes_;
  std::size_t latest_ = 0;
  std::size_t next_ = 0;
  bool has_timers_ = false;
  bool record_has_timer_ = false;
  bool is_unfinished_ = false;
  bool has_too_many_keys_ = false;
  bool is_full_ = false;
  std::uint64_t place_ = 0;
  std::uint64_t damaged_ = 0;
  std::uint64_t first_damage_ = 0;
  std::uint64_t latest_damage_ = 0;
};

void read_console(const LogSource& source, const TimerTable& table, LogFile& out);
void read_events(const LogSource& source, const TimerTable& table, LogFile& out);
void read_table(const LogSource& source, const TimerTable& table, LogFile& out);

// Whether the text starts with a whole header of a TensorBoard record.
bool starts_event_record(std::string_view bytes);

}  // namespace rlinsight::log_view
