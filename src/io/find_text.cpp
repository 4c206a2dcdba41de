#include "rlinsight/io/find_text.h"

#include <algorithm>

#include "byte_vector.h"

namespace rlinsight {
namespace {

// The same as memcmp for 8 bytes or more, without its call.
inline bool has_words_of(const char* at, std::string_view part) {
  const auto same = [&](std::size_t offset) {
    return simd::load<std::uint64_t>(at + offset) == simd::load<std::uint64_t>(part.data() + offset);
  };
  for (std::size_t offset = 0; offset + 8 < part.size(); offset += 8) {
    if (!same(offset)) return false;
  }
  return same(part.size() - 8);
}

// Tries a vector of places at a time by two of the part's letters, which leaves hardly any false match. The
// text must have that many places.
template <typename Vector>
[[gnu::always_inline]] inline std::size_t find_with(std::string_view text, std::string_view part) {
  // The outer two are often quotes.
  const std::size_t second = part.size() - 2;
  const std::size_t last = text.size() - part.size() + 1 - sizeof(Vector);
  for (std::size_t at = 0;; at = std::min(at + sizeof(Vector), last)) {
    const char* const here = text.data() + at;
    Vector firsts;
    Vector seconds;
    simd::load_into(firsts, here + 1);
    simd::load_into(seconds, here + second);
    std::uint32_t places = simd::bits_of((firsts == static_cast<signed char>(part[1])) &
                                         (seconds == static_cast<signed char>(part[second])));
    for (; places != 0; places &= places - 1) {
      const auto place = static_cast<std::size_t>(std::countr_zero(places));
      if (has_words_of(here + place, part)) return at + place;
    }
    if (at == last) return std::string_view::npos;
  }
}

#if defined(__x86_64__)
[[gnu::flatten, gnu::target("avx2")]] std::size_t find_with_avx2(std::string_view text,
                                                                 std::string_view part) {
  return find_with<simd::WideBytes>(text, part);
}
#endif

}  // namespace

std::size_t find_text(std::string_view text, std::string_view part) {
  if (part.size() < 8 || text.size() < part.size() + sizeof(simd::Bytes)) return text.find(part);
#if defined(__x86_64__)
  if (text.size() >= part.size() + sizeof(simd::WideBytes) && __builtin_cpu_supports("avx2"))
    return find_with_avx2(text, part);
#endif
  return find_with<simd::Bytes>(text, part);
}

}  // namespace rlinsight
