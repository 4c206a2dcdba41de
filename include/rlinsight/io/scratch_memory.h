#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <memory>
#include <mutex>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

namespace rlinsight {

// Room for large tables that are written once and then only read. The first stay on the heap. The others go
// into a mapped file in TMPDIR, so the system keeps as much of them in memory as it can spare. The file has
// no name, and so ends with the process. Any thread may use it.
class ScratchMemory {
 public:
  static constexpr std::size_t kHeapBytes = std::size_t{512} << 20U;

  explicit ScratchMemory(std::size_t heap_bytes = kHeapBytes) : heap_bytes_(heap_bytes) {}
  ~ScratchMemory();
  ScratchMemory(const ScratchMemory&) = delete;
  ScratchMemory& operator=(const ScratchMemory&) = delete;

  // Counts one more table, and tells whether it may be on the heap.
  bool admits_to_heap(std::size_t bytes) { return (counted_ += bytes) <= heap_bytes_; }
  // It is never given back. If TMPDIR has no room, this warns once and uses ordinary memory.
  void* allocate(std::size_t bytes);
  [[nodiscard]] std::size_t file_size() const { return file_size_; }

 private:
  void* extend_file(std::size_t bytes);

  std::size_t heap_bytes_;
  std::atomic<std::size_t> counted_ = 0;
  std::mutex lock_;
  int file_ = -1;
  bool has_failed_ = false;
  std::atomic<std::size_t> file_size_ = 0;
  std::vector<std::span<std::byte>> blocks_;
  std::span<std::byte> unused_;  // of the last block
};

// Uses the heap unless it has a ScratchMemory. It stays with its table when that is moved.
template <typename T>
struct ScratchAllocator {
  // NOLINTBEGIN(readability-identifier-naming): the standard's names
  using value_type = T;
  using propagate_on_container_move_assignment = std::true_type;
  using propagate_on_container_swap = std::true_type;
  // NOLINTEND(readability-identifier-naming)

  std::shared_ptr<ScratchMemory> memory;

  ScratchAllocator() = default;
  explicit ScratchAllocator(std::shared_ptr<ScratchMemory> own) : memory(std::move(own)) {}
  template <typename Other>
  explicit ScratchAllocator(const ScratchAllocator<Other>& other) : memory(other.memory) {}

  T* allocate(std::size_t count) {
    return memory ? static_cast<T*>(memory->allocate(count * sizeof(T)))
                  : std::allocator<T>().allocate(count);
  }
  void deallocate(T* rows, std::size_t count) {
    if (!memory) std::allocator<T>().deallocate(rows, count);
  }
  [[nodiscard]] ScratchAllocator select_on_container_copy_construction() const { return {}; }
  bool operator==(const ScratchAllocator&) const = default;
};

template <typename T>
using ScratchVector = std::vector<T, ScratchAllocator<T>>;

// Leaves the table on the heap or moves it, as `memory` decides, with room for at least `capacity` rows.
template <typename T>
void hold_in(const std::shared_ptr<ScratchMemory>& memory, ScratchVector<T>& table,
             std::size_t capacity = 0) {
  capacity = std::max(capacity, table.size());
  if (!memory || memory->admits_to_heap(capacity * sizeof(T))) return table.reserve(capacity);
  ScratchVector<T> moved{ScratchAllocator<T>(memory)};
  moved.reserve(capacity);
  moved.assign(table.begin(), table.end());
  table = std::move(moved);
}

}  // namespace rlinsight
