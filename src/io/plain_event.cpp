#include "plain_event.h"

#include "flat_object.h"

namespace rlinsight {
namespace plain {
namespace {

template <typename Word>
bool has_ends_of(const char* at, std::string_view phrase) {
  const std::size_t last = phrase.size() - sizeof(Word);
  return usually(load<Word>(at) == load<Word>(phrase.data())) &&
         usually(load<Word>(at + last) == load<Word>(phrase.data() + last));
}

// For 2 to 16 characters, as two words that overlap. memcmp would jump out of line for each match.
inline bool take(const char*& at, std::string_view phrase) {
  if (phrase.size() < 4) {
    if (!has_ends_of<std::uint16_t>(at, phrase)) return false;
  } else if (phrase.size() < 8) {
    if (!has_ends_of<std::uint32_t>(at, phrase)) return false;
  } else if (!has_ends_of<std::uint64_t>(at, phrase)) {
    return false;
  }
  at += phrase.size();
  return true;
}

inline bool take_after_blanks(const char*& at, char expected) {
  at = skip_blanks(at);
  if (*at != expected) return false;
  ++at;
  return true;
}

// Walks the members of one event. Between them, it stands after the opening quote of a key.
// The phrases with blanks are shortcuts for the layouts of Kineto and Python; any other is only slower.
template <typename Vector>
class MemberWalk {
 public:
  [[gnu::always_inline]] explicit MemberWalk(const char* at) : at_(at) {
    const bool opened = (take(at_, ",\n  {\n  ") || take(at_, ", {") ||
                         (take_after_blanks(at_, ',') && take_after_blanks(at_, '{')));
    more_ = opened && (take(at_, "  \"") || take_after_blanks(at_, '"'));
  }

  // Reads the member here if it has this key. False when the event has ended, or is not plain.
  template <auto Read, typename Value>
  [[gnu::always_inline]] bool member(std::string_view key, unsigned number, Value& value) {
    if (!take(at_, key)) return true;
    if (!usually((seen_ >> number & 1U) == 0)) return pass(nullptr);
    seen_ |= 1U << number;
    return pass(Read(skip_if(*at_ == ' ', at_), value));
  }

  // A script that adds empty arguments to every event can give some a second pair.
  [[gnu::always_inline]] bool idle_member(std::string_view text, unsigned number) {
    return (seen_ >> number & 1U) == 0 || !take(at_, text) || pass(at_);
  }

  [[gnu::always_inline]] bool other_member() {
    const char* const colon = skip_string<Vector>(at_ - 1);
    std::string_view ignored;
    return pass(colon != nullptr && *colon == ':' ? read_text<Vector>(skip_blanks(colon + 1), ignored)
                                                  : nullptr);
  }

  [[nodiscard]] bool more() const { return more_; }
  [[nodiscard]] const char* position() const { return at_; }
  [[nodiscard]] const char* end() const { return end_; }  // null unless the event was whole

 private:
  [[gnu::always_inline]] bool pass(const char* value_end) {
    more_ = false;
    if (value_end == nullptr) return false;
    at_ = value_end;
    if (take(at_, ", \"") || take(at_, ",\n    \"")) return more_ = true;
    if (take(at_, "\n  },")) {
      end_ = at_ - 1;
    } else if (take_after_blanks(at_, ',')) {
      more_ = take_after_blanks(at_, '"');
    } else if (*at_ == '}' && *skip_blanks(at_ + 1) == ',') {
      // A brace inside a badly quoted name is not followed by the next event.
      end_ = at_ + 1;
    }
    return more_;
  }

  const char* at_;
  const char* end_ = nullptr;
  unsigned seen_ = 0;  // a bit for the number of each key
  bool more_ = false;
};

template <typename Vector>
[[gnu::always_inline]] inline const char* scan_event(const char* at, TraceEvent& event) {
  constexpr auto kReadText = read_text<Vector>;
  MemberWalk<Vector> walk(at);
  // Field by field, because clearing it whole compiles to a string instruction that is slow to start.
  event.phase = 0;
  for (std::string_view* text : {&event.name, &event.category, &event.pid, &event.tid, &event.args})
    *text = {};
  event.start.reset();
  event.duration.reset();
  // Keys are tried in their usual order, so most take one comparison, at a branch that is easy to predict.
  while (walk.more()) {
    const char* const start = walk.position();
    std::string_view ignored;
    const bool more = walk.template member<read_phase>("ph\":", 0, event.phase) &&
                      walk.template member<kReadText>("id\":", 1, ignored) &&
                      walk.template member<kReadText>("cat\":", 2, event.category) &&
                      walk.template member<kReadText>("name\":", 3, event.name) &&
                      walk.template member<kReadText>("bp\":", 4, ignored) &&
                      walk.template member<kReadText>("pid\":", 5, event.pid) &&
                      walk.template member<kReadText>("tid\":", 6, event.tid) &&
                      walk.template member<read_time>("ts\":", 7, event.start) &&
                      walk.template member<read_time>("dur\":", 8, event.duration) &&
                      walk.idle_member("args\": {}", 9) &&
                      walk.template member<read_flat_object<Vector>>("args\":", 9, event.args);
    if (more && walk.position() == start) walk.other_member();
  }
  return event.phase != 0 && !event.pid.empty() ? walk.end() : nullptr;
}

#if defined(__x86_64__)
[[gnu::flatten, gnu::target("avx2,bmi,bmi2,popcnt")]] const char* scan_with_avx2(const char* at,
                                                                                 TraceEvent& event) {
  return scan_event<simd::WideBytes>(at, event);
}
#endif

}  // namespace
}  // namespace plain

[[gnu::flatten, gnu::noinline]] const char* scan_plain_event_portably(const char* at, TraceEvent& event) {
  return plain::scan_event<simd::Bytes>(at, event);
}

const char* scan_plain_event(const char* at, TraceEvent& event) {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2"))
    return plain::scan_with_avx2(at, event);
#endif
  return scan_plain_event_portably(at, event);
}

void scan_plain_events(std::string_view text, std::vector<ScannedEvent>& events) {
  for (std::size_t brace = text.find('}'); brace != std::string_view::npos;) {
    const char* at = text.data() + brace + 1;
    for (const char* end = at; end != nullptr;) {
      at = end;
      ScannedEvent& scanned = events.emplace_back();
      scanned.from = at;
      scanned.to = end = scan_plain_event(at, scanned.event);
    }
    events.pop_back();
    brace = text.find('}', static_cast<std::size_t>(at - text.data()));
  }
}

}  // namespace rlinsight
