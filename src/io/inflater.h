#pragma once

#include <cstdint>
#include <span>

#ifdef RLINSIGHT_HAS_ISAL
#include <isa-l/igzip_lib.h>
#else
#include <zlib.h>

#include <new>
#endif

namespace rlinsight {

// Inflates one gzip member after another, and checks their checksums.
class Inflater {
 public:
  enum class Status : std::uint8_t { More, MemberEnded, Corrupt };

  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;

#ifdef RLINSIGHT_HAS_ISAL
  Inflater() { start_member(); }
  void start_member() {
    isal_inflate_init(&state_);
    state_.crc_flag = ISAL_GZIP;
  }
#else
  Inflater() {
    if (inflateInit2(&state_, MAX_WBITS + 16) != Z_OK) throw std::bad_alloc();
  }
  ~Inflater() { inflateEnd(&state_); }
  void start_member() { inflateReset(&state_); }
#endif

  // Shortens both spans by what it used.
  Status run(std::span<char>& input, std::span<char>& output) {
    state_.next_in = reinterpret_cast<std::uint8_t*>(input.data());
    state_.avail_in = static_cast<std::uint32_t>(input.size());
    state_.next_out = reinterpret_cast<std::uint8_t*>(output.data());
    state_.avail_out = static_cast<std::uint32_t>(output.size());
    const Status status = step();
    // In corrupt data, ISA-L can count the input that is left down past zero.
    input = input.last(status == Status::Corrupt ? 0 : state_.avail_in);
    output = output.last(state_.avail_out);
    return status;
  }

 private:
#ifdef RLINSIGHT_HAS_ISAL
  Status step() {
    if (isal_inflate(&state_) < 0) return Status::Corrupt;
    return state_.block_state == ISAL_BLOCK_FINISH ? Status::MemberEnded : Status::More;
  }
  inflate_state state_{};
#else
  Status step() {
    const int result = inflate(&state_, Z_NO_FLUSH);
    if (result == Z_STREAM_END) return Status::MemberEnded;
    return result == Z_OK || result == Z_BUF_ERROR ? Status::More : Status::Corrupt;
  }
  z_stream state_{};
#endif
};

}  // namespace rlinsight
