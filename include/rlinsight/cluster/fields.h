#pragma once

#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

// The members of a plain struct, without a list that could fall behind it.
namespace rlinsight::wire {

template <std::size_t>
struct AnyField {
  template <typename T>
  operator T&&() const&&;  // NOLINT(google-explicit-constructor): it stands in for a member of any type
};

// The most initialisers that the struct takes. A wrong count cannot compile in fields_of.
template <typename T, std::size_t... Index>
constexpr std::size_t field_count() {
  if constexpr (requires { T{AnyField<Index>{}..., AnyField<0>{}}; }) {
    return field_count<T, Index..., sizeof...(Index)>();
  } else {
    return sizeof...(Index);
  }
}

// NOLINTBEGIN(cppcoreguidelines-macro-usage, bugprone-macro-parentheses): bindings cannot be variadic
#define RLINSIGHT_BIND(count, ...)   \
  if constexpr (kCount == count) {   \
    auto& [__VA_ARGS__] = aggregate; \
    return std::tie(__VA_ARGS__);    \
  }
#define RLINSIGHT_8 a, b, c, d, e, f, g, h
#define RLINSIGHT_16 RLINSIGHT_8, i, j, k, l, m, n, o, p
#define RLINSIGHT_24 RLINSIGHT_16, q, r, s, t, u, v, w, x
#define RLINSIGHT_BIND_8_MORE(count, ...)                                          \
  RLINSIGHT_BIND(count + 1, __VA_ARGS__ __VA_OPT__(, ) z1)                         \
  RLINSIGHT_BIND(count + 2, __VA_ARGS__ __VA_OPT__(, ) z1, z2)                     \
  RLINSIGHT_BIND(count + 3, __VA_ARGS__ __VA_OPT__(, ) z1, z2, z3)                 \
  RLINSIGHT_BIND(count + 4, __VA_ARGS__ __VA_OPT__(, ) z1, z2, z3, z4)             \
  RLINSIGHT_BIND(count + 5, __VA_ARGS__ __VA_OPT__(, ) z1, z2, z3, z4, z5)         \
  RLINSIGHT_BIND(count + 6, __VA_ARGS__ __VA_OPT__(, ) z1, z2, z3, z4, z5, z6)     \
  RLINSIGHT_BIND(count + 7, __VA_ARGS__ __VA_OPT__(, ) z1, z2, z3, z4, z5, z6, z7) \
  RLINSIGHT_BIND(count + 8, __VA_ARGS__ __VA_OPT__(, ) z1, z2, z3, z4, z5, z6, z7, z8)
// NOLINTEND(cppcoreguidelines-macro-usage, bugprone-macro-parentheses)

// A tuple of references to the members.
template <typename T>
auto fields_of([[maybe_unused]] T& aggregate) {  // NOLINT(readability-function-cognitive-complexity): flat
  constexpr std::size_t kCount = field_count<std::remove_const_t<T>>();
  static_assert(kCount <= 32, "Split the struct.");
  if constexpr (kCount == 0) return std::tie();
  RLINSIGHT_BIND_8_MORE(0)
  RLINSIGHT_BIND_8_MORE(8, RLINSIGHT_8)
  RLINSIGHT_BIND_8_MORE(16, RLINSIGHT_16)
  RLINSIGHT_BIND_8_MORE(24, RLINSIGHT_24)
}

#undef RLINSIGHT_BIND
#undef RLINSIGHT_BIND_8_MORE
#undef RLINSIGHT_8
#undef RLINSIGHT_16
#undef RLINSIGHT_24

// Calls `visit` on each member of a struct, pair or array.
template <typename T, typename Visit>
void for_each_field(T& value, const Visit& visit) {
  const auto visit_all = [&](auto&... field) { (visit(field), ...); };
  if constexpr (requires { std::tuple_size<std::remove_const_t<T>>::value; }) {
    std::apply(visit_all, value);
  } else {
    std::apply(visit_all, fields_of(value));
  }
}

}  // namespace rlinsight::wire
