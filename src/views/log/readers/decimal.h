#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

// Most bytes of a step's line are Python's 17 digits of a float. Reading them eight at a time is three times
// as fast as std::from_chars, and is off by at most the last bit.
namespace rlinsight::log_view {

// Appends the digits at `at` to `number`, and returns where they end. `number` wraps around after 19.
[[gnu::always_inline]] inline const char* append_digits(const char* at, const char* end,
                                                        std::uint64_t& number) {
  static constexpr std::array<std::uint64_t, 9> kScales{1,       10,        100,        1'000,      10'000,
                                                        100'000, 1'000'000, 10'000'000, 100'000'000};
  constexpr std::uint64_t kEachByte = 0x0101010101010101;
  while (std::endian::native == std::endian::little && end - at >= 8) {
    std::uint64_t digits = 0;
    std::memcpy(&digits, at, sizeof digits);
    digits ^= '0' * kEachByte;
    const auto count =
        static_cast<unsigned>(std::countr_zero((digits | (digits + 0x76 * kEachByte)) & 0x80 * kEachByte)) /
        8;
    if (count == 0) return at;
    // Neighbours are joined into pairs, fours and then eight.
    digits <<= 64 - 8 * count;
    digits = (digits * 10 + (digits >> 8U)) & 0x00FF00FF00FF00FFU;
    digits = (digits * 100 + (digits >> 16U)) & 0x0000FFFF0000FFFFU;
    number = number * kScales[count] + ((digits * 10'000 + (digits >> 32U)) & 0xFFFFFFFFU);
    at += count;
    if (count < 8) return at;
  }
  for (; at < end && *at >= '0' && *at <= '9'; ++at)
    number = 10 * number + static_cast<std::uint64_t>(*at - '0');
  return at;
}

// The length of the "123.456" that starts the text. 0 for anything else, such as a sign, an exponent or 20
// digits.
inline std::size_t read_decimal(std::string_view text, double& value) {
  static constexpr std::array kScales{1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8, 1e9,
                                      1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18};
  const char* const end = text.data() + text.size();
  std::uint64_t number = 0;
  const char* const point = append_digits(text.data(), end, number);
  const char* const last = point < end && *point == '.' ? append_digits(point + 1, end, number) : point;
  const auto length = static_cast<std::size_t>(last - text.data());
  if (point == text.data() || length > 19 || (last < end && (*last == 'e' || *last == 'E'))) return 0;
  value =
      static_cast<double>(number) / kScales[last == point ? 0 : static_cast<std::size_t>(last - point - 1)];
  return length;
}

}  // namespace rlinsight::log_view
