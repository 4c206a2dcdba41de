#include "rlinsight/cluster/wire.h"

#include "rlinsight/base/error.h"

namespace rlinsight::wire {

void damaged() {
  throw Error("a message from another process is damaged. Run the same rlinsight-mpi on every node.");
}

std::uint64_t Reader::number() {
  std::uint64_t value = 0;
  for (unsigned shift = 0; shift < 64 && !rest_.empty(); shift += 7) {
    const auto byte = static_cast<unsigned char>(rest_.front());
    rest_.remove_prefix(1);
    value |= std::uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return value;
  }
  damaged();
}

std::size_t Reader::length() {
  const std::uint64_t count = number();
  if (count > rest_.size()) damaged();
  return count;
}

std::string_view Reader::text() {
  const std::size_t size = length();
  const std::string_view text = rest_.substr(0, size);
  rest_.remove_prefix(size);
  return text;
}

void Reader::expect_end() const {
  if (!rest_.empty()) damaged();
}

}  // namespace rlinsight::wire
