#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string_view>

#include "rlinsight/base/diagnostics.h"
#include "rlinsight/io/json_scanner.h"
#include "rlinsight/io/text_window.h"
#include "rlinsight/io/trace_event.h"

namespace rlinsight {

enum class TraceEnding : std::uint8_t {
  Complete,
  Unclosed,        // a bare array that stops after a whole event, and no comma
  CutAfterEvents,  // among the values that follow the events
  Cut,
  NoEvents,  // the file has no list of events
  OverLimit,
};

// Streams the events of a trace in constant memory. A trace is a bare array, or an object with traceEvents.
class TraceReader {
 public:
  // Gets every top-level member besides the events, before or after them.
  using HeaderVisitor = std::function<void(std::string_view key, const JsonValue& value)>;

  TraceReader(const std::filesystem::path& path, HeaderVisitor visit_header,
              std::size_t window_size = TextWindow::kDefaultSize);

  // False after the last event, when the rest of the file has been read too.
  bool next(TraceEvent& event);

  void count(JsonRepairs repairs);
  [[nodiscard]] TraceEnding ending() const { return ending_; }
  // Says what was repaired and what was lost. Call it after next() has returned false.
  [[nodiscard]] Diagnostics diagnostics(std::string_view file) const;

 private:
  enum class Phase : std::uint8_t { Start, Members, FirstEvent, Events, Done };

  template <typename Attempt>
  bool scan(const Attempt& attempt);
  template <typename Matches>
  bool skip_to(const Matches& matches);
  bool take_plain_event(TraceEvent& event);
  bool read_on(TraceEvent& event);
  void read_start();
  void read_member();
  void read_past_end();
  void skip_bad_member(bool after_brace);
  void count_bad(std::uint64_t& counter, std::uint64_t offset);
  bool read_event(TraceEvent& event);
  void skip_bad_event();
  void finish(TraceEnding ending);

  TextWindow window_;
  HeaderVisitor visit_header_;
  Phase phase_ = Phase::Start;
  TraceEnding ending_ = TraceEnding::Complete;
  bool bare_array_ = false;
  bool first_member_ = true;
  bool saw_events_ = false;
  bool text_after_end_ = false;
  std::optional<std::uint64_t> events_after_end_;  // where they begin
  bool skipped_hole_ = false;
  bool skipped_too_far_ = false;
  char last_skipped_ = 0;  // the last character that skip_to passed, other than blanks
  JsonScanner last_scan_{{}};
  std::array<std::uint64_t, kJsonRepairKinds> repairs_{};
  std::uint64_t bad_events_ = 0;
  std::uint64_t deep_events_ = 0;
  std::uint64_t first_bad_offset_ = 0;
  std::uint64_t end_offset_ = 0;
};

}  // namespace rlinsight
