#pragma once

#include "items.h"
#include "job_course.h"

namespace rlinsight::log_view {

// A record that goes on over the next lines.
enum class Block : std::uint8_t { None, Dict, Table, Bullets };

// What the readers of each framework's lines share: the current line, and where its record goes.
struct ConsoleLog {
  explicit ConsoleLog(const TimerTable& table) : recorder(table), course(table, recorder.recording()) {}

  void begin_record(std::int64_t step, std::size_t prefix_length, Block kind = Block::None) {
    recorder.begin_record(step, clock_in(line.substr(0, prefix_length)));
    block = kind;
    block_line = lines;
  }

  void end_items(bool is_whole) {
    if (!is_whole) recorder.count_damage(place);
    if (recorder.record_has_timer()) course.passed_step(lines);
  }

  void reject_record() {
    if (is_ended) return recorder.count_damage(place);
    recorder.note_unfinished();
  }

  Recorder recorder;
  JobCourse course;
  std::string_view line;
  std::uint64_t place = 0;  // the line's number in the file
  std::uint64_t lines = 0;  // so far, that hold anything
  bool is_ended = true;     // false for a last line without a line break, which may be cut
  Block block = Block::None;
  std::uint64_t block_line = 0;  // the latest that belonged to the block
};

}  // namespace rlinsight::log_view
