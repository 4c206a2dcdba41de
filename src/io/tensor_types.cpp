#include "tensor_types.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>

namespace rlinsight {
namespace dtypes {
namespace {

static_assert(std::endian::native == std::endian::little);
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

template <typename Stored>
Stored load(const char* bytes) {
  Stored value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

template <typename Stored>
double native(const char* bytes) {
  return static_cast<double>(load<Stored>(bytes));
}

// Which bit patterns of a small float are not numbers.
enum class Specials : std::uint8_t { Ieee, AllOnes, NegativeZero };

template <typename Bits, unsigned Fraction, int Bias, Specials Rule>
double small_float(const char* bytes) {
  constexpr unsigned kSign = 1U << (8 * sizeof(Bits) - 1);
  const unsigned bits = load<Bits>(bytes);
  const unsigned magnitude = bits & (kSign - 1);
  const unsigned exponent = magnitude >> Fraction;
  const unsigned fraction = magnitude & ((1U << Fraction) - 1);
  const double sign = (bits & kSign) != 0 ? -1 : 1;
  if (Rule == Specials::Ieee && exponent == (kSign - 1) >> Fraction)
    return fraction == 0 ? sign * std::numeric_limits<double>::infinity() : kNan;
  if (Rule == Specials::AllOnes && magnitude == kSign - 1) return kNan;
  if (Rule == Specials::NegativeZero && bits == kSign) return kNan;
  const unsigned significand = exponent == 0 ? fraction : fraction | 1U << Fraction;
  return sign * std::ldexp(significand,
                           static_cast<int>(std::max(exponent, 1U)) - Bias - static_cast<int>(Fraction));
}

double power_of_two(const char* bytes) {
  const int exponent = load<std::uint8_t>(bytes);
  return exponent == UINT8_MAX ? kNan : std::ldexp(1, exponent - 127);
}

constexpr auto kHalf = small_float<std::uint16_t, 10, 15, Specials::Ieee>;

constexpr std::array kTypes{
    TensorType{"torch.int64", "torch.LongStorage", 8, native<std::int64_t>},
    TensorType{"torch.int32", "torch.IntStorage", 4, native<std::int32_t>},
    TensorType{"torch.int16", "torch.ShortStorage", 2, native<std::int16_t>},
    TensorType{"torch.int8", "torch.CharStorage", 1, native<std::int8_t>},
    TensorType{"torch.uint64", "", 8, native<std::uint64_t>},
    TensorType{"torch.uint32", "", 4, native<std::uint32_t>},
    TensorType{"torch.uint16", "", 2, native<std::uint16_t>},
    TensorType{"torch.uint8", "torch.ByteStorage", 1, native<std::uint8_t>},
    TensorType{"torch.bool", "torch.BoolStorage", 1, native<std::uint8_t>},
    TensorType{"torch.float64", "torch.DoubleStorage", 8, native<double>},
    TensorType{"torch.float32", "torch.FloatStorage", 4, native<float>},
    TensorType{"torch.float16", "torch.HalfStorage", 2, kHalf},
    TensorType{"torch.bfloat16", "torch.BFloat16Storage", 2,
               small_float<std::uint16_t, 7, 127, Specials::Ieee>},
    TensorType{"torch.float8_e5m2", "", 1, small_float<std::uint8_t, 2, 15, Specials::Ieee>},
    TensorType{"torch.float8_e4m3fn", "", 1, small_float<std::uint8_t, 3, 7, Specials::AllOnes>},
    TensorType{"torch.float8_e5m2fnuz", "", 1, small_float<std::uint8_t, 2, 16, Specials::NegativeZero>},
    TensorType{"torch.float8_e4m3fnuz", "", 1, small_float<std::uint8_t, 3, 8, Specials::NegativeZero>},
    TensorType{"torch.float8_e8m0fnu", "", 1, power_of_two},
    TensorType{"torch.complex128", "torch.ComplexDoubleStorage", 8, native<double>, true},
    TensorType{"torch.complex64", "torch.ComplexFloatStorage", 4, native<float>, true},
    TensorType{"torch.complex32", "", 2, kHalf, true},
};

}  // namespace
}  // namespace dtypes

const TensorType* tensor_type_named(std::string_view name) {
  if (name.empty()) return nullptr;
  for (const TensorType& type : dtypes::kTypes) {
    if (type.dtype == name || type.storage == name) return &type;
  }
  return nullptr;
}

}  // namespace rlinsight
