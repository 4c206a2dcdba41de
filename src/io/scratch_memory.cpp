#include "rlinsight/io/scratch_memory.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <new>
#include <system_error>

#include "rlinsight/base/error.h"
#include "rlinsight/base/log.h"
#include "rlinsight/io/scratch_folder.h"

namespace rlinsight {
namespace {

// A process may have only about 65,000 mappings.
constexpr std::size_t kScratchBlockBytes = std::size_t{16} << 20U;

std::size_t next_multiple(std::size_t bytes, std::size_t of) { return (bytes + of - 1) / of * of; }

}  // namespace

ScratchMemory::~ScratchMemory() {
  for (const std::span<std::byte> block : blocks_) ::munmap(block.data(), block.size());
  if (file_ >= 0) ::close(file_);
}

void* ScratchMemory::allocate(std::size_t bytes) {
  bytes = next_multiple(bytes, alignof(std::max_align_t));
  const std::scoped_lock lock(lock_);
  if (unused_.size() < bytes) {
    const std::size_t size = next_multiple(bytes, kScratchBlockBytes);
    void* block = has_failed_ ? MAP_FAILED : extend_file(size);
    if (block == MAP_FAILED)
      block = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (block == MAP_FAILED) throw std::bad_alloc();
    unused_ = blocks_.emplace_back(static_cast<std::byte*>(block), size);
  }
  return std::exchange(unused_, unused_.subspan(bytes)).data();
}

// The disk's space is claimed at once, since a write to a mapping can fail only with a signal.
void* ScratchMemory::extend_file(std::size_t bytes) {
  std::string why;
  try {
    if (file_ < 0) file_ = ::open(ScratchFolder().store("tables", "").c_str(), O_RDWR | O_CLOEXEC);
    const auto end = static_cast<off_t>(file_size_.load());
    const int failure = file_ < 0 ? errno : ::posix_fallocate(file_, end, static_cast<off_t>(bytes));
    void* const block =
        failure != 0 ? MAP_FAILED : ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file_, end);
    if (block != MAP_FAILED) {
      file_size_ += bytes;
      return block;
    }
    why = fmt::format("a temporary file cannot grow: {}. Set TMPDIR to a folder with free space",
                      std::generic_category().message(failure != 0 ? failure : errno));
  } catch (const Error& error) {
    why = error.what();
  }
  has_failed_ = true;
  log::warning(fmt::format("the large tables of this run stay in memory, since {}.", why));
  return MAP_FAILED;
}

}  // namespace rlinsight
