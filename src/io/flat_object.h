#pragma once

#include <bit>
#include <cstdint>
#include <string_view>

#include "plain_values.h"

// Finds the end of an event's `args` without reading its members, 32 bytes at a time.
namespace rlinsight::plain {

// Bit i of the result is set when bits 0..i of the input hold an odd number of ones.
inline std::uint32_t running_parity(std::uint32_t bits) {
  for (const unsigned shift : {1U, 2U, 4U, 8U, 16U}) bits ^= bits << shift;
  return bits;
}

// Takes marks over runs of characters, by letting an addition carry through each run. For `a: 12, b`, a mark
// on the colon and a run of blanks and digits land on the comma.
class RunJumper {
 public:
  // The first place after each mark that is not in `run`. Marks go on from one call to the next.
  std::uint32_t landings(std::uint32_t marks, std::uint32_t run) {
    const std::uint64_t sum = (std::uint64_t{marks} << 1U) + run + carry_;
    carry_ = sum >> 32U;
    return static_cast<std::uint32_t>(sum) & ~run;
  }

 private:
  std::uint64_t carry_ = 0;
};

// One bit for each of 32 characters.
struct Punctuation {
  std::uint32_t quotes = 0;
  std::uint32_t colons = 0;
  std::uint32_t commas = 0;
  std::uint32_t opening = 0;  // square brackets
  std::uint32_t closing = 0;
  std::uint32_t letters = 0;  // and braces, and a comma in place of a value
  std::uint32_t escapes = 0;  // of a quote; and the text's end
};

template <typename Vector>
[[gnu::always_inline]] inline Punctuation punctuation_at(const char* at) {
  Punctuation found;
  for (unsigned part = 0; part < 32; part += sizeof(Vector)) {
    Vector bytes;
    Vector previous;
    load_into(bytes, at + part);
    load_into(previous, at + part - 1);
    found.quotes |= bits_of(bytes == '"') << part;
    found.colons |= bits_of(bytes == ':') << part;
    found.commas |= bits_of(bytes == ',') << part;
    found.opening |= bits_of(bytes == '[') << part;
    found.closing |= bits_of(bytes == ']') << part;
    found.letters |= bits_of((bytes >= 'A') | ((bytes == ',') & (previous == ' '))) << part;
    found.escapes |= bits_of(((bytes == '"') & (previous == '\\')) | (bytes == 0)) << part;
  }
  found.letters &= ~(found.opening | found.closing);
  return found;
}

// Whether 32 characters of a string neither end it nor the text.
template <typename Vector>
[[gnu::always_inline]] inline bool is_plain_text(const char* at) {
  std::uint32_t stops = 0;
  for (unsigned part = 0; part < 32; part += sizeof(Vector)) {
    Vector bytes;
    load_into(bytes, at + part);
    stops |= bits_of((bytes == '"') | (bytes == 0));
  }
  return stops == 0;
}

// Bytes that were lost join the start of one event to the end of a later one. What gives that away is that
// keys and values no longer take turns, or that brackets do not match.
class MemberCheck {
 public:
  // `outside` marks the characters that are in no string, and `within` those up to the object's end.
  [[gnu::always_inline]] void add(const Punctuation& all, std::uint32_t outside, std::uint32_t within) {
    const std::uint32_t colons = all.colons & outside;
    const std::uint32_t commas = all.commas & outside;
    const std::uint32_t opening = all.opening & outside;
    const std::uint32_t closing = all.closing & outside;
    const std::uint32_t run = ~(colons | commas | opening | closing | (all.letters & outside));
    const std::uint32_t value_ends = values_.landings(colons, run);
    // The comma after a list starts a key too, unless another list follows.
    const std::uint32_t after_lists = lists_.landings(closing, run) & commas;
    const std::uint32_t key_ends =
        keys_.landings((value_ends & commas) | after_lists, run) | first_key_end(run);
    faults_ |= ((value_ends & (colons | closing)) | ((key_ends & ~opening) ^ colons)) & within;
    depth_ += std::popcount(opening & within) - std::popcount(closing & within);
  }

  [[nodiscard]] bool passed() const { return faults_ == 0 && depth_ == 0; }

 private:
  std::uint32_t first_key_end(std::uint32_t run) {
    const std::uint32_t end = ~run & (run + 1) & before_first_key_;
    before_first_key_ = end == 0 ? before_first_key_ : 0;
    return end;
  }

  RunJumper values_;
  RunJumper lists_;
  RunJumper keys_;
  std::uint32_t before_first_key_ = ~0U;
  std::uint32_t faults_ = 0;
  int depth_ = 0;
};

inline bool may_be_too_deep(std::string_view object) {
  constexpr std::size_t kDeepest = kMaxJsonDepth;
  if (object.size() < 2 * kDeepest) return false;
  std::size_t brackets = 0;
  for (std::size_t at = object.find('['); at != std::string_view::npos; at = object.find('[', at + 1))
    ++brackets;
  return brackets >= kDeepest;
}

// Outside strings, a flat object has only numbers and punctuation, so the first letter or brace there must be
// its end. An unescaped quote turns the strings inside out and exposes their letters, which makes this give
// up.
template <typename Vector>
[[gnu::always_inline]] inline const char* read_flat_object(const char* const start,
                                                           std::string_view& object) {
  if (!usually(*start == '{')) return nullptr;
  if (start[1] == '}') {
    object = {start, 2};
    return start + 2;
  }
  MemberCheck check;
  std::uint32_t in_string = 0;
  for (const char* at = start + 1;; at += 32) {
    const Punctuation found = punctuation_at<Vector>(at);
    in_string = running_parity(found.quotes) ^ (0 - (in_string >> 31U));
    const std::uint32_t stops = (found.letters & ~in_string) | found.escapes;
    check.add(found, ~in_string, stops ^ (stops - 1));
    // Within a long string, such as a call stack, the check's state stays as it is.
    if (in_string == ~0U && stops == 0) {
      while (is_plain_text<Vector>(at + 32)) at += 32;
    }
    if (stops == 0) continue;

    const char* const brace = at + std::countr_zero(stops);
    if (!usually(*brace == '}' && check.passed())) return nullptr;
    const char* last = brace - 1;
    while (static_cast<unsigned char>(*last) <= ' ') --last;
    object = {start, brace + 1};
    return *last == ':' || may_be_too_deep(object) ? nullptr : brace + 1;
  }
}

}  // namespace rlinsight::plain
