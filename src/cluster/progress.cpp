#include "rlinsight/cluster/progress.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <iostream>

#include "rlinsight/base/byte_size.h"
#include "rlinsight/base/log.h"
#include "rlinsight/base/text.h"

namespace rlinsight {
namespace {

bool can_redraw_a_line() {
  const char* const terminal = std::getenv("TERM");  // NOLINT(concurrency-mt-unsafe): nothing sets variables
  return ::isatty(STDERR_FILENO) != 0 && (terminal == nullptr || std::string_view(terminal) != "dumb");
}

}  // namespace

Progress::Progress(std::string noun, std::size_t items, std::uint64_t bytes)
    : noun_(std::move(noun)), items_(items), bytes_(bytes), on_terminal_(can_redraw_a_line()) {
  log::info(fmt::format("reading {}, {}", counted(items_, noun_),
                        byte_size_text(static_cast<std::int64_t>(bytes_))));
  if (on_terminal_) draw();
}

Progress::~Progress() {
  if (on_terminal_) std::cerr << "\r\x1B[K";
}

// Each item counts as its size plus one byte, so that empty files move the bar too.
std::uint64_t Progress::percent() const {
  return 100 * (bytes_done_ + items_done_) / std::max<std::uint64_t>(bytes_ + items_, 1);
}

void Progress::draw() const {
  constexpr std::uint64_t kWidth = 30;
  const std::string filled(percent() * kWidth / 100, '#');
  std::cerr << fmt::format("\r[{:-<{}}] {:3}%  {} of {}", filled, kWidth, percent(), with_commas(items_done_),
                           counted(items_, noun_));
}

void Progress::finished_one(std::uint64_t bytes) {
  const std::uint64_t before = percent();
  ++items_done_;
  bytes_done_ += bytes;
  if (on_terminal_) {
    if (percent() != before) draw();
  } else if (percent() / 25 != before / 25) {
    log::info(
        fmt::format("read {} of {} ({}%)", with_commas(items_done_), counted(items_, noun_), percent()));
  }
}

}  // namespace rlinsight
