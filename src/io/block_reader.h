#pragma once

#include <array>
#include <condition_variable>
#include <exception>
#include <memory>
#include <mutex>

#include "rlinsight/base/parallel.h"
#include "rlinsight/io/text_window.h"

namespace rlinsight {

// One part of a file. Free room lies before its text, and TextWindow's padding after it.
struct TextBlock {
  std::unique_ptr<char[]> storage;
  std::span<char> text;
  std::vector<ScannedEvent> events;          // empty unless it was read ahead
  StreamDamage damage = StreamDamage::None;  // of the file up to the block's end
  std::exception_ptr failure;
};

// Hands out a file in blocks of one size. Threads that have no task of their own read, inflate and scan the
// next blocks meanwhile. The blocks are the same with and without them, and so is all that is read from them.
class BlockReader {
 public:
  BlockReader(const std::filesystem::path& path, std::size_t block_size, EventScan scan);  // throws Error
  ~BlockReader();
  BlockReader(const BlockReader&) = delete;
  BlockReader& operator=(const BlockReader&) = delete;

  // It stays valid until the call after the next one. The last block is short, or empty. Throws Error.
  const TextBlock& next();

  [[nodiscard]] std::size_t block_size() const { return block_size_; }
  // How many bytes may be put before a block's text.
  [[nodiscard]] std::size_t headroom() const { return block_size_ / 8; }

 private:
  // With more helpers than this, the thread that takes the events cannot keep up.
  static constexpr std::size_t kMostHelpers = 3;
  static constexpr std::size_t kSlots = 12;
  // For a shorter file, starting a thread costs more than it saves.
  static constexpr std::uint64_t kBlocksBeforeHelp = 4;

  using Lock = std::unique_lock<std::mutex>;

  void help();
  [[nodiscard]] bool can_prepare() const;
  void prepare(Lock& lock, bool ahead);
  void read_block(std::uint64_t number, TextBlock& block);

  InputStream stream_;
  std::size_t block_size_;
  EventScan scan_;
  std::unique_ptr<TextBlock> current_;
  std::unique_ptr<TextBlock> previous_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::array<std::unique_ptr<TextBlock>, kSlots> ready_;  // by number, modulo kSlots
  std::vector<std::unique_ptr<TextBlock>> unused_;
  std::uint64_t started_ = 0;
  std::uint64_t taken_ = 0;
  bool reading_in_order_ = false;  // only one thread at a time can inflate or decode
  bool ended_ = false;

  BorrowedThreads helpers_;  // last, so that they stop before the rest is gone
};

}  // namespace rlinsight
