#include "rlinsight/io/text_window.h"

#include <algorithm>
#include <utility>

#include "block_reader.h"

namespace rlinsight {

TextWindow::TextWindow(const std::filesystem::path& path, std::size_t size, EventScan scan)
    : blocks_(std::make_unique<BlockReader>(path, std::max<std::size_t>(size, 4), scan)) {
  extend();
}

TextWindow::~TextWindow() = default;

bool TextWindow::extend() {
  if (last_block_ && block_.empty()) return false;
  const std::size_t kept = text().size();
  if (kept >= kMaxRecordBytes) {
    over_limit_ = true;
    return false;
  }
  if (block_.empty() && kept <= blocks_->headroom()) {
    move_into_block();
  } else {
    gather_long_record();
  }
  bytes_read_ += text().size() - kept;
  return text().size() > kept;
}

void TextWindow::take_block() {
  const TextBlock& block = blocks_->next();
  block_ = block.text;
  scanned_ = block.events;
  damage_ = block.damage;
  last_block_ = block.text.size() < blocks_->block_size();
}

// The usual case copies only the unread text, to just before the next block.
void TextWindow::move_into_block() {
  const std::string_view kept = text();
  take_block();
  const std::span<char> block = std::exchange(block_, {});
  position_ = std::ranges::copy_backward(kept, block.data()).out;
  end_ = block.data() + block.size();
}

// Doubling keeps the rescans of one long record linear in its size.
void TextWindow::gather_long_record() {
  const std::size_t wanted = std::clamp<std::size_t>(2 * text().size(), 1, kMaxRecordBytes);
  std::vector<char> gathered;
  gathered.reserve(wanted + blocks_->block_size() + kPadding);
  gathered.assign(position_, end_);
  while (gathered.size() < wanted && !(last_block_ && block_.empty())) {
    if (block_.empty()) take_block();
    const std::span part = block_.first(std::min(block_.size(), kMaxRecordBytes - gathered.size()));
    gathered.insert(gathered.end(), part.begin(), part.end());
    block_ = block_.subspan(part.size());
  }
  scanned_ = {};
  long_record_ = std::move(gathered);
  long_record_.resize(long_record_.size() + kPadding);
  position_ = long_record_.data();
  end_ = position_ + long_record_.size() - kPadding;
}

bool next_line(TextWindow& window, std::string_view& line) {
  std::size_t length = window.text().find('\n');
  while (length == std::string_view::npos && window.extend()) length = window.text().find('\n');
  const std::string_view text = window.text();
  if (text.empty() || window.over_limit()) return false;
  line = text.substr(0, length);
  window.consume_until(text.data() + std::min(line.size() + 1, text.size()));
  if (line.ends_with('\r')) line.remove_suffix(1);
  return true;
}

}  // namespace rlinsight
