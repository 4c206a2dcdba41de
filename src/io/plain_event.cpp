#include "plain_event.h"

#include <array>

#include "byte_vector.h"
#include "rlinsight/io/json_scanner.h"

// Every function here takes a position and returns the one after what it read, or null to give up.
// The zero byte that ends the text matches nothing, so each of them gives up there.
namespace rlinsight {
namespace {

using simd::bits_of;
using simd::Bytes;
using simd::load;

inline const char* skip_blanks(const char* at) {
  while (*at == ' ' || *at == '\n' || *at == '\r' || *at == '\t') ++at;
  return at;
}

inline const char* skip_string(const char* at) {
  for (++at;;) {
    const auto bytes = load<Bytes>(at);
    const std::uint32_t stops = bits_of((bytes == '"') | (bytes == '\\') | (bytes == 0));
    if (stops == 0) {
      at += 16;
      continue;
    }
    at += std::countr_zero(stops);
    if (*at == '"') return at + 1;
    if (*at == 0 || at[1] == 0) return nullptr;
    at += 2;
  }
}

// How many of the eight characters in `word` are digits, from the first.
inline unsigned leading_digits(std::uint64_t word) {
  const std::uint64_t values = word ^ 0x3030303030303030U;
  const std::uint64_t others = (values | (values + 0x7676767676767676U)) & 0x8080808080808080U;
  return static_cast<unsigned>(std::countr_zero(others)) / 8;
}

// The value of the first `count` (1 to 8) digits of `word`, by adding neighbours in three rounds.
inline std::uint64_t digits_value(std::uint64_t word, unsigned count) {
  word = (word << (64 - 8 * count) & 0x0F0F0F0F0F0F0F0FU) * 2561 >> 8U;
  word = (word & 0x00FF00FF00FF00FFU) * 6553601 >> 16U;
  return (word & 0x0000FFFF0000FFFFU) * 42949672960001U >> 32U;
}

inline const char* skip_digits(const char* at) {
  for (;; at += 16) {
    const auto bytes = load<Bytes>(at);
    const std::uint32_t digits = bits_of((bytes >= '0') & (bytes <= '9'));
    if (digits != 0xFFFF) return at + std::countr_one(digits);
  }
}

inline const char* read_fraction(const char* at, std::uint64_t& nanos) {
  const auto word = load<std::uint64_t>(at);
  const unsigned count = leading_digits(word);
  if (count == 3) {
    nanos += (word & 0xFU) * 100 + (word >> 8U & 0xFU) * 10 + (word >> 16U & 0xFU);
    return at + 3;
  }
  if (count == 0) return nullptr;
  static constexpr std::array<std::uint64_t, 4> kScale{0, 100, 10, 1};
  const unsigned used = std::min(count, 3U);
  nanos += digits_value(word, used) * kScale[used];
  if (count <= 3) return at + count;
  nanos += at[3] >= '5' ? 1 : 0;
  return skip_digits(at + 3);
}

// Up to 16 digits of microseconds and a fraction, quoted or not.
inline const char* read_time(const char* at, std::optional<Nanos>& time) {
  const bool quoted = *at == '"';
  at += quoted ? 1 : 0;
  auto word = load<std::uint64_t>(at);
  unsigned count = leading_digits(word);
  if (count == 0) return nullptr;
  std::uint64_t micros = digits_value(word, count);
  at += count;
  if (count == 8) {
    static constexpr std::array<std::uint64_t, 9> kPowers{1,      10,      100,      1000,     10000,
                                                          100000, 1000000, 10000000, 100000000};
    word = load<std::uint64_t>(at);
    count = leading_digits(word);
    if (count > 0) micros = micros * kPowers[count] + digits_value(word, count);
    at += count;
  }
  std::uint64_t nanos = micros * 1000;
  if (*at == '.') at = read_fraction(at + 1, nanos);
  if (at == nullptr || nanos > kLatestTime || (quoted && *at != '"')) return nullptr;
  time = static_cast<Nanos>(nanos);
  return quoted ? at + 1 : at;
}

// A string or an integer.
inline const char* read_text(const char* at, std::string_view& text) {
  if (*at == '"') {
    const char* const end = skip_string(at);
    if (end != nullptr) text = {at + 1, end - 1};
    return end;
  }
  const char* end = skip_digits(at);
  if (end == at && *at == '-') end = skip_digits(at + 1);
  text = {at, end};
  return end == at ? nullptr : end;
}

// Bit i of the result is set when bits 0..i of the input hold an odd number of ones.
inline std::uint32_t running_parity(std::uint32_t bits) {
  for (const unsigned shift : {1U, 2U, 4U, 8U, 16U}) bits ^= bits << shift;
  return bits;
}

inline bool may_be_too_deep(std::string_view object) {
  constexpr std::size_t kDeepest = kMaxJsonDepth;
  if (object.size() < 2 * kDeepest) return false;
  std::size_t brackets = 0;
  for (std::size_t at = object.find('['); at != std::string_view::npos; at = object.find('[', at + 1))
    ++brackets;
  return brackets >= kDeepest;
}

// Finds the closing brace of a flat object without reading its members. Outside strings, such an object has
// only numbers and punctuation, so the first letter or brace there must be its end. An unescaped quote
// turns the strings inside out and exposes their letters, which makes this give up.
inline const char* read_flat_object(const char* const start, std::string_view& object) {
  if (*start != '{') return nullptr;
  std::uint32_t in_string = 0;
  for (const char* at = start + 1;; at += 32) {
    std::uint32_t quotes = 0;
    std::uint32_t stops_outside = 0;
    std::uint32_t stops_anywhere = 0;
    for (const unsigned half : {0U, 16U}) {
      const auto bytes = load<Bytes>(at + half);
      const auto previous = load<Bytes>(at + half - 1);
      const Bytes missing_value = (bytes == ',') & (previous == ' ');
      quotes |= bits_of(bytes == '"') << half;
      stops_outside |= bits_of(((bytes >= 'A') & (bytes != '[') & (bytes != ']')) | missing_value) << half;
      stops_anywhere |= bits_of(((bytes == '"') & (previous == '\\')) | (bytes == 0)) << half;
    }
    in_string = running_parity(quotes) ^ (0 - (in_string >> 31U));
    const std::uint32_t stops = (stops_outside & ~in_string) | stops_anywhere;
    if (stops == 0) continue;

    const char* const brace = at + std::countr_zero(stops);
    if (*brace != '}') return nullptr;
    const char* last = brace - 1;
    while (static_cast<unsigned char>(*last) <= ' ') --last;
    object = {start, brace + 1};
    return *last == ',' || *last == ':' || may_be_too_deep(object) ? nullptr : brace + 1;
  }
}

inline bool take(const char*& at, std::string_view phrase) {
  if (std::memcmp(at, phrase.data(), phrase.size()) != 0) return false;
  at += phrase.size();
  return true;
}

inline bool take_after_blanks(const char*& at, char expected) {
  at = skip_blanks(at);
  if (*at != expected) return false;
  ++at;
  return true;
}

inline const char* read_phase(const char* at, char& phase) {
  phase = at[1];
  return at[0] == '"' && at[1] >= 'A' && at[1] != '\\' && at[2] == '"' ? at + 3 : nullptr;
}

// Walks the members of one event. Between them, it stands after the opening quote of a key.
// The phrases with blanks are shortcuts for the layouts of Kineto and Python; any other is only slower.
class MemberWalk {
 public:
  [[gnu::always_inline]] explicit MemberWalk(const char* at) : at_(at) {
    const bool opened = (take(at_, ",\n  {\n  ") || take(at_, ", {") ||
                         (take_after_blanks(at_, ',') && take_after_blanks(at_, '{')));
    more_ = opened && (take(at_, "  \"") || take_after_blanks(at_, '"'));
  }

  // Reads the member here if it has this key. False when the event is over, for better or worse.
  template <auto Read, typename Value>
  [[gnu::always_inline]] bool member(std::string_view key, Value& value) {
    if (!take(at_, key)) return true;
    take(at_, " ");
    return pass(Read(at_, value));
  }

  [[gnu::always_inline]] bool other_member() {
    const char* const colon = skip_string(at_ - 1);
    std::string_view ignored;
    return pass(colon != nullptr && *colon == ':' ? read_text(skip_blanks(colon + 1), ignored) : nullptr);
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
  bool more_ = false;
};

}  // namespace

[[gnu::flatten]] const char* scan_plain_event(const char* at, TraceEvent& event) {
  MemberWalk walk(at);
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
    const bool more =
        walk.member<read_phase>("ph\":", event.phase) && walk.member<read_text>("id\":", ignored) &&
        walk.member<read_text>("cat\":", event.category) && walk.member<read_text>("name\":", event.name) &&
        walk.member<read_text>("bp\":", ignored) && walk.member<read_text>("pid\":", event.pid) &&
        walk.member<read_text>("tid\":", event.tid) && walk.member<read_time>("ts\":", event.start) &&
        walk.member<read_time>("dur\":", event.duration) &&
        walk.member<read_flat_object>("args\":", event.args);
    if (more && walk.position() == start) walk.other_member();
  }
  return event.phase != 0 && !event.pid.empty() ? walk.end() : nullptr;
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
