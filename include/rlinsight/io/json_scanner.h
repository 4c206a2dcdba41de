#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "rlinsight/base/time.h"

// Reads JSON as profilers write it. Valid JSON is read exactly. Where a string's first quote cannot be its
// end, the string runs to the first quote after which the text continues as JSON.
namespace rlinsight {

inline constexpr int kMaxJsonDepth = 256;

enum class JsonRepair : std::uint8_t { Quote, BareWord, MissingValue, Comma, Backslash, BadBytes, Header };
inline constexpr std::size_t kJsonRepairKinds = 7;

class JsonRepairs {
 public:
  void add(JsonRepair repair) { bits_ |= 1U << static_cast<unsigned>(repair); }
  [[nodiscard]] bool has(JsonRepair repair) const {
    return (bits_ >> static_cast<unsigned>(repair) & 1U) != 0;
  }
  [[nodiscard]] bool any() const { return bits_ != 0; }

 private:
  unsigned bits_ = 0;
};

struct JsonValue {
  bool is_string = false;
  std::string_view raw;  // a string without its quotes and still escaped; anything else as written
};

class JsonScanner {
 public:
  // What surrounds a value, which decides what may follow a string.
  enum class Place : std::uint8_t { Object, Array, Event };

  explicit JsonScanner(std::string_view text) : at_(text.data()), end_(text.data() + text.size()) {}

  char peek() { return look(at_); }  // the next character that is not blank; 0 at the end
  bool take(char expected);
  std::optional<std::string_view> key();  // with its colon
  std::optional<JsonValue> value(Place place);

  // Reads an object and calls visit(key, value) for each member. False if it cannot be read.
  template <typename Visit>
  bool members(Visit&& visit, Place place = Place::Object) {
    if (!take('{')) return false;
    for (bool first = true; next_member(first, '}'); first = false) {
      const auto name = key();
      const auto member = name ? value(place) : std::nullopt;
      if (!member) return false;
      visit(*name, *member);
    }
    return take('}');
  }

  // Passes the comma before a member. False when no member follows.
  bool next_member(bool first, char closing);

  [[nodiscard]] const char* position() const { return at_; }
  // The scanner looked at the end of the text, so more text could change its answer.
  [[nodiscard]] bool touched_end() const { return touched_end_; }
  [[nodiscard]] bool too_deep() const { return too_deep_; }
  [[nodiscard]] JsonRepairs repairs() const { return repairs_; }

 private:
  char look(const char*& at);
  const char* find_quote(const char* from);
  const char* find_unescaped_quote(const char* from);
  std::optional<std::string_view> key_at(const char*& at);
  bool starts_event(const char* at);
  bool continues_after_string(const char* at, Place place);
  bool continues_event(const char* at);
  bool is_splice(std::string_view text);
  const char* find_repaired_end(const char* start, Place place);
  std::optional<JsonValue> string(Place place);
  std::optional<JsonValue> word();
  std::optional<JsonValue> container();
  bool elements();

  const char* at_;
  const char* end_;
  int depth_ = 0;
  bool touched_end_ = false;
  bool too_deep_ = false;
  JsonRepairs repairs_;
};

// Whether the key belongs to the trace event format.
bool is_event_key(std::string_view key);

// A member of a flat object, found by searching for its key, which is faster than reading every member.
std::optional<JsonValue> find_member(std::string_view object, std::string_view quoted_key);

// The raw elements of an array, up to any damage. Empty if the text is no array.
std::vector<std::string_view> readable_elements(std::string_view array);

// Resolves escapes and gives valid UTF-8. In a string with unescaped backslashes, all are kept as they stand.
std::string decode_json_string(std::string_view raw, JsonRepairs& repairs);
std::string decode_json_string(std::string_view raw);

// Decimal microseconds, with any fraction or exponent, rounded to the nanosecond without using a double.
std::optional<Nanos> parse_microseconds(std::string_view text);

}  // namespace rlinsight
