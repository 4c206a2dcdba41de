#include "rlinsight/base/byte_size.h"

#include <fmt/format.h>

#include <cstdlib>

namespace rlinsight {

std::string byte_size_text(std::int64_t bytes) {
  const auto in = [bytes](std::int64_t unit) {
    return static_cast<double>(bytes) / static_cast<double>(unit);
  };
  if (std::abs(bytes) >= kGibibyte) return fmt::format("{:.2f} GiB", in(kGibibyte));
  if (std::abs(bytes) >= kMebibyte) return fmt::format("{:.1f} MiB", in(kMebibyte));
  if (std::abs(bytes) >= kKibibyte) return fmt::format("{:.1f} KiB", in(kKibibyte));
  return fmt::format("{} B", bytes);
}

}  // namespace rlinsight
