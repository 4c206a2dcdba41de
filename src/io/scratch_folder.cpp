#include "rlinsight/io/scratch_folder.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <system_error>
#include <utility>

#include "rlinsight/base/error.h"
#include "rlinsight/base/problems.h"
#include "rlinsight/io/input_stream.h"
#include "staging.h"

namespace rlinsight {
namespace {

[[noreturn]] void no_scratch_space(const std::filesystem::path& folder, int cause) {
  throw Error(
      fmt::format(
          "a temporary copy cannot be written in {}: {}. Set TMPDIR to a writable folder with free space",
          folder.native(), std::generic_category().message(cause)),
      problems::kNoScratchSpace);
}

}  // namespace

ScratchFolder::ScratchFolder() {
  const char* const chosen = std::getenv("TMPDIR");  // NOLINT(concurrency-mt-unsafe): nothing sets variables
  const std::filesystem::path parent = chosen != nullptr && *chosen != 0 ? chosen : "/tmp";
  std::string made = parent / "rlinsight-XXXXXX";
  const int failure = staging::create({.owner = this, .path = made, .is_folder = true}, [&](char* pattern) {
    if (::mkdtemp(pattern) == nullptr) return -1;
    std::string_view(pattern).copy(made.data(), made.size());
    return 0;
  });
  if (failure != 0) no_scratch_space(parent, failure);
  path_ = made;
}

ScratchFolder::~ScratchFolder() {
  staging::remove_all_of(this);
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);  // what a library has put beside the files
}

void ScratchFolder::make_folder(const std::filesystem::path& relative) {
  if (const int failure = staging::create_folders(this, path_ / relative))
    no_scratch_space(path_.parent_path(), failure);
}

std::filesystem::path ScratchFolder::write(const std::filesystem::path& relative,
                                           const std::function<std::string_view()>& next_part) {
  std::filesystem::path path = path_ / relative;
  int file = -1;
  const auto create = [&](const char* name) {
    return file = ::open(name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
  };
  int failure = staging::create_folders(this, path.parent_path());
  if (failure == 0) failure = staging::create({.owner = this, .path = path}, create);
  try {
    while (failure == 0) {
      const std::string_view part = next_part();
      if (part.empty()) break;
      failure = staging::write_all(file, part);
    }
  } catch (...) {
    ::close(file);
    throw;
  }
  if (file >= 0 && ::close(file) != 0 && failure == 0) failure = errno;
  if (failure != 0) no_scratch_space(path_.parent_path(), failure);
  return path;
}

std::filesystem::path ScratchFolder::store(const std::filesystem::path& relative, std::string_view bytes) {
  return write(relative, [&] { return std::exchange(bytes, {}); });
}

std::filesystem::path ScratchFolder::copy(const std::filesystem::path& source,
                                          const std::filesystem::path& relative) {
  const InputStream stream(source);
  std::string part(std::size_t{256} << 10U, '\0');
  std::uint64_t offset = 0;
  StreamDamage damage = StreamDamage::None;
  std::filesystem::path path = write(relative, [&] {
    const std::size_t size = stream.read_at(offset, part, damage);
    offset += size;
    return std::string_view(part).substr(0, size);
  });
  if (damage != StreamDamage::None) throw Error(fmt::format("it cannot be read past byte {}", offset));
  return path;
}

}  // namespace rlinsight
