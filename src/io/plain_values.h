#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

#include "byte_vector.h"
#include "rlinsight/base/text.h"
#include "rlinsight/base/time.h"
#include "rlinsight/io/json_scanner.h"

// Reads the values of a plain event. Every function takes a position and returns the one after what it read,
// or null to give up. The zero byte that ends the text matches nothing, so each of them gives up there.
// Those that take a Vector must be inlined, so that they get the instructions of their caller.
namespace rlinsight::plain {

using simd::bits_of;
using simd::load;
using simd::load_into;

// Compilers predict that an equality is false, and would lay out the common path as a chain of jumps.
inline bool usually(bool condition) { return __builtin_expect(static_cast<long>(condition), 1) != 0; }

// An event is a chain in which each member starts where the last one ends. The processor guesses a branch and
// runs on, but must wait for arithmetic. So a length that repeats from event to event is found by branches.
[[gnu::always_inline]] inline const char* skip_if(bool condition, const char* at) {
  if (__builtin_expect_with_probability(static_cast<long>(condition), 1, 0.999) != 0) ++at;
  return at;
}

inline const char* skip_blanks(const char* at) {
  while (*at == ' ' || *at == '\n' || *at == '\r' || *at == '\t') ++at;
  return at;
}

template <typename Vector>
[[gnu::always_inline]] inline const char* skip_string(const char* at) {
  for (++at;;) {
    Vector bytes;
    load_into(bytes, at);
    const std::uint32_t stops = bits_of((bytes == '"') | (bytes == '\\') | (bytes == 0));
    if (stops == 0) {
      at += sizeof bytes;
      continue;
    }
    at += std::countr_zero(stops);
    if (usually(*at == '"')) return at + 1;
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
  while (is_digit(*at)) ++at;
  return at;
}

inline const char* read_fraction(const char* at, std::uint64_t& nanos) {
  const auto word = load<std::uint64_t>(at);
  const unsigned count = leading_digits(word);
  if (usually(count == 3)) {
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
  at = skip_if(quoted, at);
  const char* const first = at;
  std::uint64_t micros = 0;
  for (; leading_digits(load<std::uint64_t>(at)) == 8; at += 8)
    micros = micros * 100'000'000 + digits_value(load<std::uint64_t>(at), 8);
  for (; is_digit(*at); ++at) micros = micros * 10 + static_cast<unsigned>(*at - '0');
  if (at == first || at - first > 16) return nullptr;
  std::uint64_t nanos = micros * 1000;
  if (usually(*at == '.')) at = read_fraction(at + 1, nanos);
  if (at == nullptr || nanos > kLatestTime || (quoted && *at != '"')) return nullptr;
  time = static_cast<Nanos>(nanos);
  return skip_if(quoted, at);
}

// A string or an integer.
template <typename Vector>
[[gnu::always_inline]] inline const char* read_text(const char* at, std::string_view& text) {
  if (*at == '"') {
    const char* const end = skip_string<Vector>(at);
    if (end != nullptr) text = {at + 1, end - 1};
    return end;
  }
  const char* end = skip_digits(at);
  if (end == at && *at == '-') end = skip_digits(at + 1);
  text = {at, end};
  return end == at ? nullptr : end;
}

inline const char* read_phase(const char* at, char& phase) {
  phase = at[1];
  return at[0] == '"' && at[1] >= 'A' && at[1] != '\\' && at[2] == '"' ? at + 3 : nullptr;
}

}  // namespace rlinsight::plain
