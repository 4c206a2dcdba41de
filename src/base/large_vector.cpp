#include "rlinsight/base/large_vector.h"

#include <sys/mman.h>
#include <unistd.h>

#include <memory>

namespace rlinsight {

void discard_pages(std::span<std::byte> bytes) {
  const auto page = static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
  void* first = bytes.data();
  std::size_t size = bytes.size();
  // A failure only leaves the pages where they are.
  if (std::align(page, page, first, size) != nullptr) ::madvise(first, size / page * page, MADV_DONTNEED);
}

}  // namespace rlinsight
