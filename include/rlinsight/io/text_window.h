#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "rlinsight/io/input_stream.h"
#include "rlinsight/io/trace_event.h"

namespace rlinsight {

// One event, header value or line. The largest seen in real profiles are below 1 MiB.
inline constexpr std::size_t kMaxRecordBytes = std::size_t{32} << 20U;

class BlockReader;

// What helper threads do with the text that they read ahead.
using EventScan = void (*)(std::string_view text, std::vector<ScannedEvent>& events);

// The unread part of a text file that is in memory.
class TextWindow {
 public:
  // Small enough to stay in the processor's cache between inflating and scanning.
  static constexpr std::size_t kDefaultSize = std::size_t{256} << 10U;
  // This many zero bytes follow the text, so scanners need no bounds checks.
  static constexpr std::size_t kPadding = 64;

  explicit TextWindow(const std::filesystem::path& path, std::size_t size = kDefaultSize,
                      EventScan scan = nullptr);
  ~TextWindow();
  TextWindow(const TextWindow&) = delete;
  TextWindow& operator=(const TextWindow&) = delete;

  [[nodiscard]] std::string_view text() const { return {position_, end_}; }
  void consume_until(const char* position) { position_ = position; }

  // The event at the start of the text, if a helper has scanned it.
  const ScannedEvent* scanned_here() {
    while (!scanned_.empty() && scanned_.front().from < position_) scanned_ = scanned_.subspan(1);
    return !scanned_.empty() && scanned_.front().from == position_ ? scanned_.data() : nullptr;
  }

  // Reads on, keeping the unread text and growing to hold it. False at the end of the file or the limit.
  bool extend();

  [[nodiscard]] bool over_limit() const { return over_limit_; }
  [[nodiscard]] StreamDamage damage() const { return damage_; }
  [[nodiscard]] std::uint64_t offset() const { return bytes_read_ - text().size(); }

 private:
  void take_block();
  void move_into_block();
  void gather_long_record();

  std::unique_ptr<BlockReader> blocks_;
  std::span<char> block_;  // what the text does not yet hold of the latest block
  std::span<const ScannedEvent> scanned_;
  std::vector<char> long_record_;  // holds the text while it is too long for a block
  const char* position_ = nullptr;
  const char* end_ = nullptr;
  std::uint64_t bytes_read_ = 0;
  StreamDamage damage_ = StreamDamage::None;
  bool last_block_ = false;
  bool over_limit_ = false;
};

// Moves `line` to the next line, without its line break. False at the end of the file or the limit.
bool next_line(TextWindow& window, std::string_view& line);

}  // namespace rlinsight
