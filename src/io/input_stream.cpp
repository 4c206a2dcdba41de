#include "rlinsight/io/input_stream.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>

#include "inflater.h"
#include "packed_file.h"
#include "rlinsight/base/error.h"

namespace rlinsight {

class InputStream::State {
 public:
  explicit State(const std::filesystem::path& path) : file_(::open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (file_ < 0) throw Error("it cannot be opened: " + std::generic_category().message(errno));
    std::array<char, 10> magic{};
    StreamDamage ignored = StreamDamage::None;
    const std::string_view start(magic.data(), read_at(0, magic, ignored));
    if (start.starts_with("\x1F\x8B")) {
      inflater_ = std::make_unique<Inflater>();
      compressed_.resize(kCompressedChunk);
    } else if (has_other_compression(start)) {
      packed_ = std::make_unique<PackedFile>(file_, PackedFile::Kind::Compressed);
      packed_->next_member();
    }
  }
  ~State() { ::close(file_); }
  State(const State&) = delete;
  State& operator=(const State&) = delete;

  std::size_t read(std::span<char> out) {
    if (packed_) return unpack_into(out);
    return inflater_ ? inflate_into(out) : read_file(out);
  }
  [[nodiscard]] StreamDamage damage() const { return damage_; }
  [[nodiscard]] bool is_compressed() const { return inflater_ || packed_; }

  std::size_t read_at(std::uint64_t offset, std::span<char> out, StreamDamage& damage) const {
    std::size_t filled = 0;
    while (filled < out.size() && damage == StreamDamage::None) {
      const ssize_t got =
          ::pread(file_, out.data() + filled, out.size() - filled, static_cast<off_t>(offset + filled));
      if (got == 0) break;
      if (got > 0) {
        filled += static_cast<std::size_t>(got);
      } else if (errno != EINTR) {
        damage = StreamDamage::Corrupt;
      }
    }
    return filled;
  }

 private:
  static constexpr std::size_t kCompressedChunk = std::size_t{64} << 10U;
  static constexpr std::size_t kLongestHead = std::size_t{16} << 10U;
  static constexpr std::size_t kHeadChunk = 512;

  std::size_t read_file(std::span<char> out) {
    const std::size_t got = read_at(file_offset_, out, damage_);
    file_offset_ += got;
    return got;
  }

  std::size_t unpack_into(std::span<char> out) {
    const std::size_t got = packed_->read(out);
    damage_ = packed_->damage();
    if (damage_ != StreamDamage::None) refuse_long_window(packed_->complaint());
    refuse_bomb(packed_->packed_bytes_read(), inflated_ += got);
    return got;
  }

  std::size_t inflate_into(std::span<char> out) {
    std::span<char> room = out;
    while (!room.empty() && !ended_) {
      if (pending_.empty()) pending_ = std::span(compressed_).first(read_file(compressed_));
      if (between_members_ && !start_next_member()) break;
      const bool had_input = !pending_.empty();
      // ISA-L inflates 64 KiB ahead if it has the input, which is wasted on a file whose head is sniffed.
      const bool is_head = inflated_ == 0 && out.size() <= kLongestHead;
      std::span<char> input =
          pending_.first(is_head ? std::min(pending_.size(), kHeadChunk) : pending_.size());
      const std::size_t offered = input.size();
      const Inflater::Status status = inflater_->run(input, room);
      pending_ = pending_.subspan(offered - input.size());
      refuse_bomb(file_offset_ - pending_.size(), inflated_ + out.size() - room.size());
      between_members_ = status == Inflater::Status::MemberEnded;
      if (status == Inflater::Status::Corrupt) {
        end_with(StreamDamage::Corrupt);
      } else if (status == Inflater::Status::More && !had_input && !room.empty()) {
        end_with(StreamDamage::Cut);
      }
    }
    inflated_ += out.size() - room.size();
    return out.size() - room.size();
  }

  // Like gzip itself, ignores padding after the last member.
  bool start_next_member() {
    ended_ = pending_.empty() || pending_.front() != '\x1F';
    if (!ended_) inflater_->start_member();
    return !ended_;
  }

  void end_with(StreamDamage damage) {
    ended_ = true;
    damage_ = std::max(damage_, damage);
  }

  int file_;
  std::uint64_t file_offset_ = 0;
  std::uint64_t inflated_ = 0;
  std::unique_ptr<Inflater> inflater_;
  std::unique_ptr<PackedFile> packed_;
  std::string compressed_;
  std::span<char> pending_;
  bool between_members_ = false;
  bool ended_ = false;
  StreamDamage damage_ = StreamDamage::None;
};

InputStream::InputStream(const std::filesystem::path& path)
    : state_(std::make_unique<State>(path)),
      text_([this](std::span<char> out) { return state_->read(out); }) {}
InputStream::~InputStream() = default;
std::size_t InputStream::read(char* out, std::size_t capacity) { return text_.read({out, capacity}); }
StreamDamage InputStream::damage() const { return state_->damage(); }
bool InputStream::is_compressed() const { return state_->is_compressed(); }
bool InputStream::is_seekable() const { return !state_->is_compressed() && text_.passes_unchanged(); }
std::size_t InputStream::read_at(std::uint64_t offset, std::span<char> out, StreamDamage& damage) const {
  return state_->read_at(offset, out, damage);
}

std::string read_head(const std::filesystem::path& path, std::size_t limit) {
  InputStream stream(path);
  std::string head;
  std::error_code unknown;
  const std::uint64_t size = std::filesystem::file_size(path, unknown);
  // A plain file takes one step, and a compressed one grows from there, so a generous limit costs nothing.
  const std::size_t first_step = std::max<std::size_t>(16 << 10, unknown ? 0 : size + 1);
  for (std::size_t filled = 0; filled == head.size() && filled < limit;) {
    const std::size_t wanted = std::min(limit, std::max(first_step, 4 * filled));
    head.resize(wanted);
    filled += stream.read(head.data() + filled, wanted - filled);
    if (filled == wanted) continue;
    head.resize(filled);
    break;
  }
  return head;
}

}  // namespace rlinsight
