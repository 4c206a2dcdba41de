#include "rlinsight/io/output_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <system_error>

#include "rlinsight/base/error.h"

namespace rlinsight {
namespace {

// Holds back Ctrl-C and its kin while a temporary file exists, so that none is left behind.
class SignalsHeld {
 public:
  SignalsHeld() {
    sigset_t held;
    sigemptyset(&held);
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) sigaddset(&held, signal);
    pthread_sigmask(SIG_BLOCK, &held, &before_);
  }
  ~SignalsHeld() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }
  SignalsHeld(const SignalsHeld&) = delete;
  SignalsHeld& operator=(const SignalsHeld&) = delete;

 private:
  sigset_t before_{};
};

// Returns 0, or the errno of the first failure.
int write_new_file(const std::filesystem::path& path, std::string_view bytes) {
  const int file = ::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0666);
  if (file < 0) return errno;
  int failure = 0;
  while (!bytes.empty() && failure == 0) {
    const ssize_t written = ::write(file, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(written));
    } else if (errno != EINTR) {
      failure = errno;
    }
  }
  if (::close(file) != 0 && failure == 0) failure = errno;
  return failure;
}

[[noreturn]] void cannot_write(const std::filesystem::path& path, int cause) {
  throw Error(fmt::format("cannot write {}: {}. Set output.path to a writable folder with free space.",
                          path.string(), std::generic_category().message(cause)));
}

}  // namespace

void write_file(const std::filesystem::path& path, std::string_view bytes) {
  const SignalsHeld held;
  const auto temporary = path.parent_path() / fmt::format(".{}.{}.tmp", path.filename().string(), ::getpid());
  int failure = write_new_file(temporary, bytes);
  if (failure == 0 && ::rename(temporary.c_str(), path.c_str()) != 0) failure = errno;
  if (failure == 0) return;
  ::unlink(temporary.c_str());
  cannot_write(path, failure);
}

void prepare_folder(const std::filesystem::path& folder) {
  std::error_code failure;
  std::filesystem::create_directories(folder, failure);
  if (failure) cannot_write(folder, failure.value());
}

void check_writable(const std::filesystem::path& folder) {
  std::filesystem::path existing = std::filesystem::absolute(folder);
  std::error_code unknown;
  while (!std::filesystem::exists(existing, unknown) && existing.has_relative_path())
    existing = existing.parent_path();
  if (!std::filesystem::is_directory(existing, unknown)) cannot_write(folder, ENOTDIR);
  if (::access(existing.c_str(), W_OK | X_OK) != 0) cannot_write(folder, errno);
}

}  // namespace rlinsight
