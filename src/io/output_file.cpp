#include "rlinsight/io/output_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <system_error>
#include <utility>

#include "rlinsight/base/error.h"

namespace rlinsight {
namespace {

constexpr std::array kEndingSignals{SIGINT, SIGTERM, SIGHUP};

// Holds back Ctrl-C and its kin while a temporary file exists, so that none is left behind.
class SignalsHeld {
 public:
  SignalsHeld() {
    sigset_t held;
    sigemptyset(&held);
    for (const int signal : kEndingSignals) sigaddset(&held, signal);
    pthread_sigmask(SIG_BLOCK, &held, &before_);
  }
  ~SignalsHeld() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }
  SignalsHeld(const SignalsHeld&) = delete;
  SignalsHeld& operator=(const SignalsHeld&) = delete;

 private:
  sigset_t before_{};
};

std::filesystem::path temporary_for(const std::filesystem::path& path) {
  return path.parent_path() / fmt::format(".{}.{}.tmp", path.filename().string(), ::getpid());
}

int create_file(const std::filesystem::path& path) {
  return ::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0666);
}

// Returns 0, or the errno of the failure.
int write_all(int file, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(file, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(written));
    } else if (errno != EINTR) {
      return errno;
    }
  }
  return 0;
}

// Returns 0, or the errno of the first failure.
int write_new_file(const std::filesystem::path& path, std::string_view bytes) {
  const int file = create_file(path);
  if (file < 0) return errno;
  int failure = write_all(file, bytes);
  if (::close(file) != 0 && failure == 0) failure = errno;
  return failure;
}

// An OutputFile lasts too long to hold signals back, so a handler removes it.
std::atomic<const char*> unfinished_file = nullptr;

void remove_unfinished_file(int signal) {
  if (const char* const path = unfinished_file.load()) ::unlink(path);
  static_cast<void>(std::signal(signal, SIG_DFL));
  static_cast<void>(std::raise(signal));
}

// A signal that is ignored, as under nohup, stays so.
void replace_handlers(void (*from)(int), void (*to)(int)) {
  for (const int signal : kEndingSignals) {
    struct sigaction current{};
    if (::sigaction(signal, nullptr, &current) == 0 && current.sa_handler == from)
      static_cast<void>(std::signal(signal, to));
  }
}

[[noreturn]] void cannot_write(const std::filesystem::path& path, int cause) {
  throw Error(fmt::format("cannot write {}: {}. Set output.path to a writable folder with free space.",
                          path.string(), std::generic_category().message(cause)));
}

}  // namespace

void write_file(const std::filesystem::path& path, std::string_view bytes) {
  const SignalsHeld held;
  const auto temporary = temporary_for(path);
  int failure = write_new_file(temporary, bytes);
  if (failure == 0 && ::rename(temporary.c_str(), path.c_str()) != 0) failure = errno;
  if (failure == 0) return;
  ::unlink(temporary.c_str());
  cannot_write(path, failure);
}

OutputFile::OutputFile(std::filesystem::path path)
    : path_(std::move(path)), temporary_(temporary_for(path_)) {
  const SignalsHeld held;
  file_ = create_file(temporary_);  // NOLINT(cppcoreguidelines-prefer-member-initializer): signals wait first
  if (file_ < 0) cannot_write(path_, errno);
  unfinished_file = temporary_.c_str();
  replace_handlers(SIG_DFL, remove_unfinished_file);
}

OutputFile::~OutputFile() {
  if (file_ >= 0) ::close(file_);
  ::unlink(temporary_.c_str());
  replace_handlers(remove_unfinished_file, SIG_DFL);
  unfinished_file = nullptr;
}

void OutputFile::append(std::string_view bytes) {
  if (const int failure = write_all(file_, bytes)) cannot_write(path_, failure);
}

void OutputFile::commit() {
  if (::close(std::exchange(file_, -1)) != 0 || ::rename(temporary_.c_str(), path_.c_str()) != 0)
    cannot_write(path_, errno);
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
