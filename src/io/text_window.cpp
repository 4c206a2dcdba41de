#include "rlinsight/io/text_window.h"

#include <algorithm>
#include <cstring>

namespace rlinsight {

TextWindow::TextWindow(const std::filesystem::path& path, std::size_t size)
    : stream_(path), buffer_(std::max<std::size_t>(size, 4) + 2 * kPadding) {
  position_ = end_ = buffer_.data() + kPadding;
  extend();
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (text().starts_with(kByteOrderMark)) position_ += kByteOrderMark.size();
}

bool TextWindow::extend() {
  if (exhausted_) return false;
  const std::size_t kept = text().size();
  if (kept >= kMaxRecordBytes) {
    over_limit_ = true;
    return false;
  }
  std::memmove(buffer_.data() + kPadding, position_, kept);
  // Doubling keeps the rescans of one large record linear in its size.
  const std::size_t capacity = std::max(buffer_.size() - 2 * kPadding, std::min(2 * kept, kMaxRecordBytes));
  buffer_.resize(capacity + 2 * kPadding);

  char* const start = buffer_.data() + kPadding;
  const std::size_t got = stream_.read(start + kept, capacity - kept);
  std::memset(start + kept + got, 0, kPadding);
  position_ = start;
  end_ = start + kept + got;
  bytes_read_ += got;
  exhausted_ = got < capacity - kept;
  return got > 0;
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
