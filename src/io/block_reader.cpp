#include "block_reader.h"

#include <cstring>
#include <utility>

namespace rlinsight {

BlockReader::BlockReader(const std::filesystem::path& path, std::size_t block_size, EventScan scan)
    : stream_(path), block_size_(block_size), scan_(scan) {
  // Made here, so that a helper thread allocates only where it can report a failure. A block gets its storage
  // on first use.
  unused_.resize(kSlots + 2);
  for (auto& block : unused_) block = std::make_unique<TextBlock>();
}

BlockReader::~BlockReader() {
  const Lock lock(mutex_);
  ended_ = true;
  changed_.notify_all();
}

const TextBlock& BlockReader::next() {
  if (current_ && current_->failure) std::rethrow_exception(current_->failure);
  Lock lock(mutex_);
  if (previous_) unused_.push_back(std::move(previous_));
  previous_ = std::move(current_);
  // A helper that only copies a plain file's bytes puts them into the wrong core's cache.
  if (taken_ >= kBlocksBeforeHelp && (scan_ != nullptr || !stream_.is_seekable()) && !ended_ &&
      helpers_.size() < kMostHelpers)
    helpers_.borrow([this] { help(); });

  std::unique_ptr<TextBlock>& slot = ready_[taken_ % kSlots];
  while (!slot) {
    if (can_prepare()) {
      prepare(lock, started_ > taken_);
    } else {
      changed_.wait(lock);
    }
  }
  current_ = std::move(slot);
  ++taken_;
  changed_.notify_all();
  if (current_->failure) std::rethrow_exception(current_->failure);
  return *current_;
}

void BlockReader::help() {
  for (Lock lock(mutex_); !ended_;) {
    if (can_prepare()) {
      prepare(lock, true);
    } else {
      changed_.wait(lock);
    }
  }
}

bool BlockReader::can_prepare() const { return !ended_ && !reading_in_order_ && started_ < taken_ + kSlots; }

// Fills the next slot. The lock is released for the work itself.
void BlockReader::prepare(Lock& lock, bool ahead) {
  const std::uint64_t number = started_++;
  std::unique_ptr<TextBlock> block = std::move(unused_.back());
  unused_.pop_back();
  const auto unlocked = [&](const auto& work) {
    lock.unlock();
    try {
      work();
    } catch (...) {
      block->failure = std::current_exception();
    }
    lock.lock();
    ended_ = ended_ || block->failure || block->text.size() < block_size_;
    changed_.notify_all();
  };

  reading_in_order_ = !stream_.is_seekable();
  unlocked([&] { read_block(number, *block); });
  reading_in_order_ = false;
  if (ahead && scan_ != nullptr && !block->failure)
    unlocked([&] { scan_({block->text.data(), block->text.size()}, block->events); });
  ready_[number % kSlots] = std::move(block);
}

void BlockReader::read_block(std::uint64_t number, TextBlock& block) {
  constexpr std::size_t kPadding = TextWindow::kPadding;
  if (!block.storage)
    block.storage = std::make_unique_for_overwrite<char[]>(headroom() + block_size_ + kPadding);
  const std::span room(block.storage.get() + headroom(), block_size_);
  block.events.clear();
  if (!stream_.is_seekable()) {
    block.text = room.first(stream_.read(room.data(), room.size()));
    block.damage = stream_.damage();
  } else {
    block.text = room.first(stream_.read_at(number * block_size_, room, block.damage));
  }
  std::memset(room.data() + block.text.size(), 0, kPadding);
}

}  // namespace rlinsight
