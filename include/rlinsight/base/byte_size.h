#pragma once

#include <cstdint>
#include <string>

namespace rlinsight {

inline constexpr std::int64_t kKibibyte = 1024;
inline constexpr std::int64_t kMebibyte = 1024 * kKibibyte;
inline constexpr std::int64_t kGibibyte = 1024 * kMebibyte;

// A size for people: "18.76 GiB", "74.0 MiB", "512 B".
std::string byte_size_text(std::int64_t bytes);

}  // namespace rlinsight
