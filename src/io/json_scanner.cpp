#include "rlinsight/io/json_scanner.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "byte_vector.h"
#include "rlinsight/base/text.h"
#include "rlinsight/io/find_text.h"

namespace rlinsight {
namespace {

bool is_json_blank(char letter) {
  return letter == ' ' || letter == '\n' || letter == '\r' || letter == '\t';
}

bool is_one_of(char letter, std::string_view letters) {
  return letters.find(letter) != std::string_view::npos;
}

bool is_json_word(std::string_view word) {
  const auto in_number = [](char letter) {
    return (letter >= '0' && letter <= '9') || is_one_of(letter, ".-+eE");
  };
  return std::ranges::all_of(word, in_number) || word == "true" || word == "false" || word == "null";
}

}  // namespace

bool is_event_key(std::string_view key) {
  static constexpr std::array<std::string_view, 11> kKeys{"ph",  "cat",  "name", "pid", "tid", "ts",
                                                          "dur", "args", "id",   "s",   "bp"};
  return std::ranges::find(kKeys, key) != kKeys.end();
}

char JsonScanner::look(const char*& at) {
  while (at < end_ && is_json_blank(*at)) ++at;
  if (at < end_) return *at;
  touched_end_ = true;
  return 0;
}

bool JsonScanner::take(char expected) {
  if (peek() != expected) return false;
  ++at_;
  return true;
}

const char* JsonScanner::find_quote(const char* from) {
  // Most strings are too short to be worth a call.
  if (end_ - from >= std::ptrdiff_t{sizeof(simd::Bytes)}) {
    if (const std::uint32_t quotes = simd::bits_of(simd::load<simd::Bytes>(from) == '"'); quotes != 0)
      return from + std::countr_zero(quotes);
  }
  const auto* quote = static_cast<const char*>(std::memchr(from, '"', static_cast<std::size_t>(end_ - from)));
  if (quote == nullptr) touched_end_ = true;
  return quote;
}

const char* JsonScanner::find_unescaped_quote(const char* from) {
  for (const char* quote = find_quote(from); quote != nullptr; quote = find_quote(quote + 1)) {
    const char* backslashes = quote;
    while (backslashes > from && backslashes[-1] == '\\') --backslashes;
    if ((quote - backslashes) % 2 == 0) return quote;
  }
  return nullptr;
}

std::optional<std::string_view> JsonScanner::key_at(const char*& at) {
  if (look(at) != '"') return std::nullopt;
  const char* const start = at + 1;
  const char* const quote = find_unescaped_quote(start);
  if (quote == nullptr) return std::nullopt;
  const char* colon = quote + 1;
  if (look(colon) != ':') return std::nullopt;
  at = colon + 1;
  return std::string_view(start, quote);
}

std::optional<std::string_view> JsonScanner::key() { return key_at(at_); }

bool JsonScanner::next_member(bool first, char closing) {
  int commas = 0;
  while (take(',')) ++commas;
  const bool more = peek() != closing && peek() != 0;
  if (commas != (more && !first ? 1 : 0) && !touched_end_) repairs_.add(JsonRepair::Comma);
  return more;
}

// Whether `, {"ph":` or the like stands here.
bool JsonScanner::starts_event(const char* at) {
  if (look(at) != ',') return false;
  if (look(++at) != '{') return false;
  const auto name = key_at(++at);
  return name && is_event_key(*name);
}

bool JsonScanner::continues_after_string(const char* at, Place place) {
  const char closing = place == Place::Array ? ']' : '}';
  const char next = look(at);
  if (at == end_) return true;
  if (next != closing && next != ',') return false;
  const char after = look(++at);
  if (at == end_) return true;
  if (next == closing) return is_one_of(after, place == Place::Event ? ",]{" : ",}]");
  if (after == closing || after == ',') return true;
  if (place == Place::Array) return is_one_of(after, "\"{[-0123456789tfnNI");
  return key_at(at).has_value() || touched_end_;
}

// The stricter test for an event's own fields, where a name may itself look like JSON.
bool JsonScanner::continues_event(const char* at) {
  const char next = look(at);
  if (next == ',') {
    const auto name = key_at(++at);
    return name && is_event_key(*name);
  }
  if (next != '}') return false;
  if (starts_event(++at)) return true;
  if (look(at) == ',') look(++at);
  if (at == end_) return true;
  if (*at != ']') return false;
  const char after = look(++at);
  return at == end_ || is_one_of(after, ",}");
}

// Stops at the start of the next event, so that a lost quote cannot swallow it unnoticed.
const char* JsonScanner::find_repaired_end(const char* start, Place place) {
  const char* previous = start;
  for (const char* quote = find_quote(start); quote != nullptr; quote = find_quote(quote + 1)) {
    const std::size_t brace = std::string_view(previous, quote).rfind('}');
    const bool at_boundary = (brace != std::string_view::npos && starts_event(previous + brace + 1)) ||
                             std::string_view(quote, end_).starts_with("\"traceEvents\"");
    if (at_boundary) return nullptr;
    const bool ends =
        place == Place::Event ? continues_event(quote + 1) : continues_after_string(quote + 1, place);
    if (ends) return quote;
    previous = quote;
  }
  return nullptr;
}

// Whether a string with inner quotes is really parts of two events, between which bytes were lost. A quote
// that was not escaped opens a word, and a name that holds JSON has it within braces.
bool JsonScanner::is_splice(std::string_view text) {
  const char* const first = text.data() + text.find('"');
  const char* at = first + 1;
  const char after_first = look(at);
  // `Dispa": 7`, or `Dispa7, "stream": 7`.
  at = first;
  if (after_first == ':' || (trimmed({text.data(), first}).ends_with(',') && key_at(at))) return true;
  const std::size_t key_end = text.find("\":");
  if (key_end == std::string_view::npos) return contains(text, "\",\n");
  const std::size_t brace = text.find('{');
  if (brace < key_end) return std::ranges::count(text, '{') != std::ranges::count(text, '}');
  const std::size_t key_start = text.rfind('"', key_end - 1) + 1;
  return after_first == ',' || is_event_key(text.substr(key_start, key_end - key_start));
}

std::optional<JsonValue> JsonScanner::string(Place place) {
  const char* const start = at_ + 1;
  const char* quote = find_unescaped_quote(start);
  if (quote == nullptr) return std::nullopt;
  if (!continues_after_string(quote + 1, place)) {
    quote = find_repaired_end(start, place);
    if (quote == nullptr || (contains({start, quote}, "\"") && is_splice({start, quote})))
      return std::nullopt;
    repairs_.add(JsonRepair::Quote);
  }
  at_ = quote + 1;
  return JsonValue{true, {start, quote}};
}

// A number, or whatever stands unquoted before the next comma or bracket: N/A, inf, or nothing at all.
std::optional<JsonValue> JsonScanner::word() {
  const char* const start = at_;
  at_ = std::find_if(at_, end_, [](char letter) {
    return letter == ',' || letter == '}' || letter == ']' || letter == '\n' || letter == '"' ||
           letter == '{' || letter == 0;
  });
  const std::string_view raw = trimmed({start, at_});
  if (at_ == end_) touched_end_ = true;
  // No profiler writes a colon or a quote into a bare word.
  if (at_ == end_ || *at_ == '{' || *at_ == '"' || *at_ == 0 || contains(raw, ":")) return std::nullopt;
  if (raw.empty()) {
    repairs_.add(JsonRepair::MissingValue);
  } else if (!is_json_word(raw)) {
    repairs_.add(JsonRepair::BareWord);
  }
  return JsonValue{false, raw};
}

// NOLINTBEGIN(misc-no-recursion): bounded by kMaxJsonDepth
bool JsonScanner::elements() {
  take('[');
  for (bool first = true; next_member(first, ']'); first = false) {
    if (!value(Place::Array)) return false;
  }
  return take(']');
}

std::optional<JsonValue> JsonScanner::container() {
  if (depth_ == kMaxJsonDepth) {
    too_deep_ = true;
    return std::nullopt;
  }
  const char* const start = at_;
  ++depth_;
  const bool whole = *at_ == '[' ? elements() : members([](std::string_view, const JsonValue&) {});
  --depth_;
  return whole ? std::optional(JsonValue{false, {start, at_}}) : std::nullopt;
}

std::optional<JsonValue> JsonScanner::value(Place place) {
  const char* const after_colon = at_;
  const char first = peek();
  // A key on the next line: the value went missing, and its comma with it.
  if (const char* next = at_;
      place == Place::Object && first == '"' && std::find(after_colon, at_, '\n') != at_ && key_at(next)) {
    repairs_.add(JsonRepair::MissingValue);
    return JsonValue{};
  }
  if (first == '"') return string(place);
  // Taken for a missing value, a brace that closes a list would be met again and again.
  if (first == '}' && place == Place::Array) return std::nullopt;
  return first == '{' || first == '[' ? container() : word();
}
// NOLINTEND(misc-no-recursion)

std::vector<std::string_view> readable_elements(std::string_view array) {
  std::vector<std::string_view> elements;
  JsonScanner scanner(array);
  if (!scanner.take('[')) return elements;
  while (scanner.next_member(elements.empty(), ']')) {
    const auto value = scanner.value(JsonScanner::Place::Array);
    if (!value) break;
    elements.push_back(value->raw);
  }
  return elements;
}

std::optional<JsonValue> find_member(std::string_view object, std::string_view quoted_key) {
  for (std::size_t at = find_text(object, quoted_key); at != std::string_view::npos;
       at = find_text(object, quoted_key)) {
    // Its closing quote may open the key itself.
    object.remove_prefix(at + quoted_key.size() - 1);
    JsonScanner scanner(object.substr(1));
    if (scanner.take(':')) return scanner.value(JsonScanner::Place::Object);
  }
  return std::nullopt;
}

}  // namespace rlinsight
