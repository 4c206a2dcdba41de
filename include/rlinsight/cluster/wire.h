#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "rlinsight/base/stage_table.h"
#include "rlinsight/base/varint.h"
#include "rlinsight/cluster/fields.h"

// Plain data as bytes, between processes that run the same build. It is never stored, so it has no versions.
//
// A number is LEB128 (zigzagged if signed; a double as its bits). A string or vector is its length and its
// items, an optional is a flag and its value, and a struct is its members in order.
namespace rlinsight::wire {

// Specialise this for a type that is not plain: `static Plain pack(const T&)` and `static T unpack(Plain)`.
template <typename T>
struct Form;

template <typename T>
concept HasForm = requires { sizeof(Form<T>); };

template <typename T, template <typename...> typename Template>
inline constexpr bool kIsA = false;
template <template <typename...> typename Template, typename... Arguments>
inline constexpr bool kIsA<Template<Arguments...>, Template> = true;

template <>
struct Form<std::filesystem::path> {
  static std::string pack(const std::filesystem::path& path) { return path; }
  static std::filesystem::path unpack(const std::string& text) { return text; }
};

template <>
struct Form<double> {
  static std::uint64_t pack(double number) { return std::bit_cast<std::uint64_t>(number); }
  static double unpack(std::uint64_t bits) { return std::bit_cast<double>(bits); }
};

template <>
struct Form<float> {
  static std::uint32_t pack(float number) { return std::bit_cast<std::uint32_t>(number); }
  static float unpack(std::uint32_t bits) { return std::bit_cast<float>(bits); }
};

template <>
struct Form<StageTable> {
  static std::vector<StageEntry> pack(const StageTable& table) { return table.entries(); }
  static StageTable unpack(std::vector<StageEntry> entries) { return StageTable(std::move(entries)); }
};

// Throws the Error for bytes that no process of this build has written.
[[noreturn]] void damaged();

// Throws Error where the bytes end too soon, and allocates only in proportion to them.
class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  std::uint64_t number();
  std::size_t length();  // of something whose items take at least a byte each
  std::string_view text();
  void expect_end() const;
  [[nodiscard]] std::string_view rest() const { return rest_; }

 private:
  std::string_view rest_;
};

template <typename T>
void write(std::string& out, const T& value) {
  if constexpr (HasForm<T>) {
    write(out, Form<T>::pack(value));
  } else if constexpr (std::is_signed_v<T>) {
    const std::uint64_t doubled = static_cast<std::uint64_t>(value) << 1U;
    append_varint(out, value < 0 ? ~doubled : doubled);
  } else if constexpr (std::is_unsigned_v<T> || std::is_enum_v<T>) {
    append_varint(out, static_cast<std::uint64_t>(value));
  } else if constexpr (std::is_same_v<T, std::string>) {
    append_varint(out, value.size());
    out += value;
  } else if constexpr (kIsA<T, std::optional>) {
    write(out, value.has_value());
    if (value) write(out, *value);
  } else if constexpr (kIsA<T, std::vector>) {
    append_varint(out, value.size());
    for (const typename T::value_type& item : value) write(out, item);
  } else {
    for_each_field(value, [&out](const auto& field) { write(out, field); });
  }
}

template <typename T>
void read(Reader& in, T& value) {
  if constexpr (HasForm<T>) {
    decltype(Form<T>::pack(value)) plain{};
    read(in, plain);
    value = Form<T>::unpack(std::move(plain));
  } else if constexpr (std::is_signed_v<T>) {
    const std::uint64_t zigzag = in.number();
    value = static_cast<T>((zigzag & 1U) != 0 ? ~(zigzag >> 1U) : zigzag >> 1U);
  } else if constexpr (std::is_unsigned_v<T> || std::is_enum_v<T>) {
    value = static_cast<T>(in.number());
  } else if constexpr (std::is_same_v<T, std::string>) {
    value = in.text();
  } else if constexpr (kIsA<T, std::optional>) {
    value.reset();
    if (in.number() != 0) read(in, value.emplace());
  } else if constexpr (kIsA<T, std::vector>) {
    const std::size_t count = in.length();
    value.clear();
    value.reserve(std::min(count, 64 * in.rest().size() / sizeof(typename T::value_type)));
    while (value.size() < count) read(in, value.emplace_back());
  } else {
    for_each_field(value, [&in](auto& field) { read(in, field); });
  }
}

template <typename T>
std::string encode(const T& value) {
  std::string bytes;
  write(bytes, value);
  return bytes;
}

// Throws Error unless the bytes are exactly one T.
template <typename T>
T decode(std::string_view bytes) {
  Reader in(bytes);
  T value{};
  read(in, value);
  in.expect_end();
  return value;
}

}  // namespace rlinsight::wire
