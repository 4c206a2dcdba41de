#pragma once

#include <cstdlib>

namespace rlinsight::testing {

// Under tests/sanitize.sh, code runs many times slower, and more rounds would take no new paths.
inline unsigned rounds(unsigned plain, unsigned sanitized) noexcept {
  return std::getenv("RLINSIGHT_SANITIZED") == nullptr ? plain : sanitized;
}

}  // namespace rlinsight::testing
