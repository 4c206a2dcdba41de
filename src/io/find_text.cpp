#include "rlinsight/io/find_text.h"

#include <algorithm>

#include "byte_vector.h"

namespace rlinsight {

// Tries sixteen places at a time by two of the part's letters, which leaves hardly any false match.
std::size_t find_text(std::string_view text, std::string_view part) {
  constexpr std::size_t kPlaces = sizeof(simd::Bytes);
  if (part.size() < 4 || text.size() < part.size() + kPlaces - 1) return text.find(part);
  // The outer two are often quotes.
  const std::size_t second = part.size() - 2;
  const std::size_t last = text.size() - part.size() + 1 - kPlaces;
  for (std::size_t at = 0;; at = std::min(at + kPlaces, last)) {
    const char* const here = text.data() + at;
    std::uint32_t places =
        simd::bits_of((simd::load<simd::Bytes>(here + 1) == static_cast<signed char>(part[1])) &
                      (simd::load<simd::Bytes>(here + second) == static_cast<signed char>(part[second])));
    for (; places != 0; places &= places - 1) {
      const auto place = static_cast<std::size_t>(std::countr_zero(places));
      if (std::string_view(here + place, part.size()) == part) return at + place;
    }
    if (at == last) return std::string_view::npos;
  }
}

}  // namespace rlinsight
