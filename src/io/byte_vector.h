#pragma once

#include <bit>
#include <cstdint>
#include <cstring>

#if defined(__SSE2__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

// Sixteen bytes at a time, with the instructions that every x86-64 and aarch64 processor has.
namespace rlinsight::simd {

static_assert(std::endian::native == std::endian::little);

using Bytes = signed char __attribute__((vector_size(16)));

template <typename Word>
Word load(const char* at) {
  Word word;
  std::memcpy(&word, at, sizeof word);
  return word;
}

// For vectors of any width. Only code that is compiled for AVX2 may pass a wide one by value.
template <typename Vector>
void load_into(Vector& vector, const char* at) {
  std::memcpy(&vector, at, sizeof vector);
}

// Bit i is set when byte i of a comparison's result is true.
inline std::uint32_t bits_of(Bytes flags) {
#if defined(__SSE2__)
  return static_cast<std::uint32_t>(_mm_movemask_epi8(reinterpret_cast<__m128i>(flags)));
#elif defined(__aarch64__)
  const uint8x16_t weights = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
  const uint8x16_t bits = vandq_u8(reinterpret_cast<uint8x16_t>(flags), weights);
  return vaddv_u8(vget_low_u8(bits)) | static_cast<std::uint32_t>(vaddv_u8(vget_high_u8(bits))) << 8U;
#else
  std::uint32_t bits = 0;
  for (unsigned i = 0; i < 16; ++i) bits |= (flags[i] != 0 ? 1U : 0U) << i;
  return bits;
#endif
}

#if defined(__x86_64__)
// Twice as many, for the processors that have AVX2.
using WideBytes = signed char __attribute__((vector_size(32)));

[[gnu::target("avx2")]] inline std::uint32_t bits_of(const WideBytes& flags) {
  return static_cast<std::uint32_t>(_mm256_movemask_epi8(reinterpret_cast<__m256i>(flags)));
}
#endif

}  // namespace rlinsight::simd
