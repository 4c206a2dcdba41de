#include "rlinsight/io/trace_reader.h"

#include <fmt/format.h>

#include <utility>

#include "plain_event.h"
#include "rlinsight/base/problems.h"
#include "rlinsight/base/text.h"

namespace rlinsight {
namespace {

// A key that comes twice shows that bytes were lost, and that two events have become one.
class EventFields {
 public:
  void set(TraceEvent& event, std::string_view key, const JsonValue& value) {
    if (is(key, "ph", 0)) event.phase = value.raw.size() == 1 ? value.raw.front() : '\0';
    if (is(key, "cat", 1)) event.category = value.raw;
    if (is(key, "name", 2)) event.name = value.raw;
    if (is(key, "pid", 3)) event.pid = value.raw;
    if (is(key, "tid", 4)) event.tid = value.raw;
    if (is(key, "ts", 5)) event.start = parse_microseconds(value.raw);
    if (is(key, "dur", 6)) event.duration = parse_microseconds(value.raw);
    // A script that adds empty arguments to every event can give some a second pair.
    const bool adds_nothing = value.raw == "{}" && !event.args.empty();
    if (!adds_nothing && is(key, "args", 7)) event.args = value.raw;
  }

  [[nodiscard]] bool any_twice() const { return any_twice_; }

 private:
  bool is(std::string_view key, std::string_view wanted, unsigned number) {
    if (key != wanted) return false;
    any_twice_ = any_twice_ || (seen_ >> number & 1U) != 0;
    seen_ |= 1U << number;
    return true;
  }

  unsigned seen_ = 0;
  bool any_twice_ = false;
};

bool at_event(JsonScanner& scanner) {
  const auto key = scanner.take('{') ? scanner.key() : std::nullopt;
  return key && is_event_key(*key);
}

bool is_vital_key(std::optional<std::string_view> key) {
  return key == "traceEvents" || key == "baseTimeNanoseconds" || key == "distributedInfo";
}

// A crash or a failed copy leaves zeros in place of a disk block. One zero byte may be part of a damaged
// name, but eight in a row mean that data is missing.
constexpr std::string_view kHole("\0\0\0\0\0\0\0\0", 8);
bool has_hole(std::string_view text) { return contains(text, kHole); }

// The same for a text that comes in pieces. `zeros` counts those that the earlier pieces end with.
bool continues_to_hole(std::string_view piece, std::size_t& zeros) {
  const std::size_t leading = std::min(piece.find_first_not_of('\0'), piece.size());
  const bool found = zeros + leading >= kHole.size() || has_hole(piece);
  zeros = leading == piece.size() ? zeros + leading : piece.size() - 1 - piece.find_last_not_of('\0');
  return found;
}

constexpr std::array<std::string_view, kJsonRepairKinds> kRepairNames{"unescaped quotes",
                                                                      "bare words such as N/A",
                                                                      "missing values",
                                                                      "stray or missing commas",
                                                                      "unescaped backslashes",
                                                                      "control bytes or invalid UTF-8",
                                                                      "a broken value outside the events"};

}  // namespace

TraceReader::TraceReader(const std::filesystem::path& path, HeaderVisitor visit_header,
                         std::size_t window_size)
    : window_(path, window_size, &scan_plain_events), visit_header_(std::move(visit_header)) {}

inline bool TraceReader::take_plain_event(TraceEvent& event) {
  if (const ScannedEvent* const scanned = window_.scanned_here()) {
    event = scanned->event;
    window_.consume_until(scanned->to);
    return true;
  }
  const char* const end = scan_plain_event(window_.text().data(), event);
  if (end != nullptr) window_.consume_until(end);
  return end != nullptr;
}

bool TraceReader::next(TraceEvent& event) {
  return (phase_ == Phase::Events && take_plain_event(event)) || read_on(event);
}

// Out of line, so that next() saves no registers for it.
[[gnu::noinline]] bool TraceReader::read_on(TraceEvent& event) {
  while (phase_ != Phase::Done) {
    if (phase_ == Phase::Start) {
      read_start();
    } else if (phase_ == Phase::Members) {
      read_member();
    } else if (read_event(event)) {
      return true;
    }
  }
  return false;
}

void TraceReader::count(JsonRepairs repairs) {
  for (std::size_t kind = 0; repairs.any() && kind < kJsonRepairKinds; ++kind) {
    repairs_[kind] += repairs.has(static_cast<JsonRepair>(kind)) ? 1 : 0;
  }
}

// Repeats `attempt` with more text until its answer does not depend on where the window ends.
// Consumes the text only on success.
template <typename Attempt>
bool TraceReader::scan(const Attempt& attempt) {
  for (bool final_text = false;;) {
    last_scan_ = JsonScanner(window_.text());
    const bool read = attempt(last_scan_);
    if (last_scan_.touched_end() && !final_text) {
      final_text = !window_.extend();
      continue;
    }
    if (!read || window_.over_limit() || has_hole({window_.text().data(), last_scan_.position()}))
      return false;
    window_.consume_until(last_scan_.position());
    count(last_scan_.repairs());
    return true;
  }
}

// Moves to the next brace or quote at which `matches` holds.
template <typename Matches>
bool TraceReader::skip_to(const Matches& matches) {
  std::size_t zeros = 0;
  for (std::size_t passed = 0; !window_.over_limit();) {
    skipped_too_far_ = passed >= kMaxRecordBytes;
    if (skipped_too_far_) break;
    const std::string_view text = window_.text();
    const std::size_t at = std::min(text.find_first_of("{\""), text.size());
    if (const std::string_view skipped = trimmed(text.substr(0, at + 1)); !skipped.empty())
      last_skipped_ = skipped.back();
    skipped_hole_ = skipped_hole_ || continues_to_hole(text.substr(0, at + 1), zeros);
    window_.consume_until(text.data() + at);
    passed += at + 1;
    if (at == text.size()) {
      if (window_.extend()) continue;
      return false;
    }
    bool found = false;
    scan([&](JsonScanner& scanner) {
      found = matches(scanner);
      return false;
    });
    if (found) return true;
    window_.consume_until(window_.text().data() + 1);
  }
  last_skipped_ = 0;
  return false;
}

void TraceReader::read_start() {
  bare_array_ = scan([](JsonScanner& scanner) { return scanner.take('['); });
  saw_events_ = bare_array_;
  phase_ = bare_array_ ? Phase::FirstEvent : Phase::Members;
  if (!bare_array_ && !scan([](JsonScanner& scanner) { return scanner.take('{'); }))
    finish(TraceEnding::NoEvents);
}

void TraceReader::read_member() {
  std::optional<std::string_view> key;
  std::optional<JsonValue> value;
  const bool read = scan([&](JsonScanner& scanner) {
    key = std::nullopt;
    value = std::nullopt;
    if (!scanner.next_member(first_member_, '}')) return scanner.take('}');
    key = scanner.key();
    if (key == "traceEvents" && scanner.take('[')) return true;
    if (key) value = scanner.value(JsonScanner::Place::Object);
    return value.has_value();
  });
  first_member_ = false;

  if (read && value) {
    visit_header_(key.value_or(""), *value);
  } else if (read && key) {
    saw_events_ = true;
    phase_ = Phase::FirstEvent;
  } else if (read && saw_events_) {
    read_past_end();
  } else {
    // If no key was read, the next quote may open a valid member.
    if (key) window_.consume_until(window_.text().data() + (window_.text().find('"') + 1));
    skip_bad_member(read);
  }
}

void TraceReader::read_past_end() {
  char next = 0;
  scan([&](JsonScanner& scanner) {
    next = scanner.peek();
    return false;
  });
  // Another trace has been appended, and its rank and base time are not this one's.
  text_after_end_ = next == '{' || next == '[' || (bare_array_ && next != 0);
  if (next == 0 || text_after_end_) return finish(TraceEnding::Complete);
  skip_bad_member(true);
}

// After a broken value, or a brace that closed the object too early. Skips to the next traceEvents,
// baseTimeNanoseconds or distributedInfo.
void TraceReader::skip_bad_member(bool after_brace) {
  first_member_ = true;
  const std::uint64_t offset = window_.offset();
  skipped_hole_ = false;
  last_skipped_ = after_brace ? '}' : '\0';
  bool skipped_events = false;
  const bool found = skip_to([&](JsonScanner& scanner) {
    const auto key = scanner.key();
    skipped_events = skipped_events || key == "ph";
    return is_vital_key(key);
  });
  const bool closes = last_skipped_ == '}' || (after_brace && saw_events_);
  if (skipped_events && saw_events_) {
    // As when a trace was written over a longer one, so they may be of another run.
    events_after_end_ = offset;
  } else if (skipped_hole_) {
    count_bad(bad_events_, offset);
  } else if (found || closes) {
    ++repairs_[static_cast<std::size_t>(JsonRepair::Header)];
  }
  if (found && !(events_after_end_ && after_brace)) return;
  if (found) return finish(TraceEnding::Complete);
  if (saw_events_) return finish(closes ? TraceEnding::Complete : TraceEnding::CutAfterEvents);
  finish(closes ? TraceEnding::NoEvents : TraceEnding::Cut);
}

void TraceReader::count_bad(std::uint64_t& counter, std::uint64_t offset) {
  if (bad_events_ + deep_events_ == 0) first_bad_offset_ = offset;
  ++counter;
}

bool TraceReader::read_event(TraceEvent& event) {
  enum class Found : std::uint8_t { Event, Bracket, EndOfFile } found{};
  bool promised_more = false;
  const bool read = scan([&](JsonScanner& scanner) {
    event = {};
    promised_more = scanner.peek() == ',' || phase_ == Phase::FirstEvent;
    if (!scanner.next_member(phase_ == Phase::FirstEvent, ']')) {
      found = scanner.take(']') ? Found::Bracket : Found::EndOfFile;
      return found == Found::Bracket || scanner.touched_end();
    }
    found = Found::Event;
    EventFields fields;
    return scanner.members(
               [&](std::string_view key, const JsonValue& value) { fields.set(event, key, value); },
               JsonScanner::Place::Event) &&
           !fields.any_twice();
  });
  phase_ = Phase::Events;

  if (!read) {
    skip_bad_event();
  } else if (found == Found::EndOfFile) {
    finish(bare_array_ && !promised_more ? TraceEnding::Unclosed : TraceEnding::Cut);
  } else if (found == Found::Bracket && !bare_array_) {
    phase_ = Phase::Members;
  } else if (found == Found::Bracket) {
    read_past_end();
  }
  return read && found == Found::Event;
}

void TraceReader::skip_bad_event() {
  if (window_.over_limit()) return finish(TraceEnding::OverLimit);
  const std::uint64_t offset = window_.offset();
  const bool too_deep = last_scan_.too_deep();
  const bool reached_end = last_scan_.touched_end();
  // Going on from where reading failed, not from the event's start, keeps repeated faults linear in time.
  window_.consume_until(last_scan_.position());
  last_skipped_ = 0;
  const bool more = skip_to([](JsonScanner& scanner) {
    return scanner.peek() == '{' ? at_event(scanner) : is_vital_key(scanner.key());
  });
  if (more || !reached_end) count_bad(too_deep ? deep_events_ : bad_events_, offset);
  phase_ = window_.text().starts_with('{') ? Phase::FirstEvent : Phase::Members;
  first_member_ = phase_ == Phase::Members;
  if (more) return;
  const bool closes = !reached_end && last_skipped_ == (bare_array_ ? ']' : '}');
  finish(closes ? TraceEnding::Complete : TraceEnding::Cut);
}

void TraceReader::finish(TraceEnding ending) {
  phase_ = Phase::Done;
  end_offset_ = window_.offset();
  ending_ = window_.over_limit() || skipped_too_far_ ? TraceEnding::OverLimit : ending;
  if (window_.damage() == StreamDamage::None) return;
  if (ending_ == TraceEnding::Unclosed || ending_ == TraceEnding::NoEvents) ending_ = TraceEnding::Cut;
  if (ending_ == TraceEnding::Complete) ending_ = TraceEnding::CutAfterEvents;
}

Diagnostics TraceReader::diagnostics(std::string_view file) const {
  Diagnostics found;
  const auto add = [&](const Problem& problem, const std::string& cause, std::uint64_t count = 1) {
    if (count > 0) found.push_back(diagnose(problem, file, cause, count));
  };
  for (std::size_t kind = 0; kind < kJsonRepairKinds; ++kind) {
    add(problems::kRepairedJson, fmt::format("invalid JSON was repaired: {}", kRepairNames[kind]),
        repairs_[kind]);
  }
  add(problems::kBadRecord,
      fmt::format("the events cannot be read in {}, first near byte {}", counted(bad_events_, "place"),
                  first_bad_offset_),
      bad_events_);
  add(problems::kOverLimit,
      fmt::format("left out {} nested more than {} deep", counted(deep_events_, "event"), kMaxJsonDepth),
      deep_events_);
  if (events_after_end_) {
    add(problems::kBadRecord,
        fmt::format("events follow the end of the list of events, at byte {}, and are left out",
                    *events_after_end_));
  }
  if (text_after_end_)
    add(problems::kBadRecord, fmt::format("text follows the trace's end, at byte {}", end_offset_));

  if (ending_ == TraceEnding::OverLimit) {
    const char* const cause = skipped_too_far_ ? "after no event could be read for"
                                               : "where one value or run of blanks is longer than";
    add(problems::kOverLimit,
        fmt::format("reading stopped at byte {}, {} {} MiB", end_offset_, cause, kMaxRecordBytes >> 20U));
  } else if (window_.damage() == StreamDamage::Corrupt) {
    add(problems::kCorruptFile, fmt::format("the data is corrupt; {} bytes could be read", end_offset_));
  } else if (ending_ == TraceEnding::Cut) {
    add(problems::kCutFile, fmt::format("the trace is cut off after {} bytes of JSON", end_offset_));
  } else if (ending_ == TraceEnding::NoEvents) {
    add(problems::kForeignFile, "it is not a trace: it has no list of events");
  } else if (ending_ == TraceEnding::Unclosed) {
    add(problems::kUnclosedFile, "the list of events has no closing bracket");
  } else if (ending_ == TraceEnding::CutAfterEvents) {
    add(problems::kUnclosedFile, "the file is cut off after its last event");
  }
  return found;
}

}  // namespace rlinsight
