#include "rlinsight/io/output_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <list>
#include <system_error>
#include <utility>

#include "rlinsight/base/error.h"

namespace rlinsight {
namespace {

constexpr std::array kEndingSignals{SIGINT, SIGTERM, SIGHUP};

// A temporary file, or a new folder, of a set that is not committed.
struct Staged {
  const OutputSet* set = nullptr;
  std::string path;
  std::string final_path;  // empty for a folder
};

// All that the signal handler looks at.
struct Stage {
  std::atomic_flag locked;
  std::list<Staged> entries;  // the newest first, so that a folder follows its files
  bool any_committed = false;

  void lock() {
    while (locked.test_and_set(std::memory_order_acquire)) ::poll(nullptr, 0, 1);
  }
};

Stage& stage() {
  // Never destroyed, because a signal may come while the process exits.
  static auto* const kept = new Stage;  // NOLINT(cppcoreguidelines-owning-memory)
  return *kept;
}

sigset_t ending_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : kEndingSignals) sigaddset(&signals, signal);
  return signals;
}

// Keeps the signal handler out: of this thread by a mask, and of the others by a lock that it waits for.
// Nothing may be allocated meanwhile, since the waiting handler may have interrupted the allocator.
class StageLock {
 public:
  StageLock() {
    const sigset_t held = ending_signals();
    pthread_sigmask(SIG_BLOCK, &held, &before_);
    stage().lock();
  }
  ~StageLock() {
    stage().locked.clear(std::memory_order_release);
    pthread_sigmask(SIG_SETMASK, &before_, nullptr);
  }
  StageLock(const StageLock&) = delete;
  StageLock& operator=(const StageLock&) = delete;

 private:
  sigset_t before_{};
};

// Runs a system call that creates the entry's path, and records the entry in the same breath. Returns 0, or
// the errno of the failure.
template <typename Create>
int create_staged(Staged entry, const Create& create) {
  std::list<Staged> node{std::move(entry)};
  const StageLock lock;
  if (create(node.front().path.c_str()) < 0) return errno;
  stage().entries.splice(stage().entries.begin(), node);
  return 0;
}

// Moves a set's entries off the stage, in their order. Needs the lock.
void take_staged(const OutputSet* set, std::list<Staged>& taken) {
  std::list<Staged>& entries = stage().entries;
  for (auto next = entries.begin(); next != entries.end();) {
    const auto entry = next++;
    if (entry->set == set) taken.splice(taken.end(), entries, entry);
  }
}

void remove_staged(const std::list<Staged>& entries) {
  for (const Staged& entry : entries) (entry.final_path.empty() ? ::rmdir : ::unlink)(entry.path.c_str());
}

// Returns 0, or the errno of the failure.
int write_all(int file, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(file, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(written));
    } else if (errno == EAGAIN) {
      pollfd room{.fd = file, .events = POLLOUT};
      ::poll(&room, 1, -1);
    } else if (errno != EINTR) {
      return errno;
    }
  }
  return 0;
}

void end_on_signal(int signal) {
  stage().lock();  // for good, so that the other threads create nothing more
  remove_staged(stage().entries);

  // A second Ctrl-C must work even if nobody reads the message.
  static_cast<void>(std::signal(signal, SIG_DFL));
  sigset_t own;
  sigemptyset(&own);
  sigaddset(&own, signal);
  pthread_sigmask(SIG_UNBLOCK, &own, nullptr);

  if (::isatty(STDERR_FILENO) != 0) write_all(STDERR_FILENO, "\n");  // leaves the progress bar's line
  const char* const other_name = signal == SIGTERM ? "SIGTERM" : "SIGHUP";
  const std::array<std::string_view, 3> parts{
      "error: stopped by ", signal == SIGINT ? "Ctrl-C (SIGINT)" : other_name,
      stage().any_committed ? ", after the outputs were written.\n"
                            : ". No output was written or changed.\n"};
  // One write, so that the lines of several processes do not mix.
  std::array<char, 128> line{};
  std::size_t length = 0;
  for (const std::string_view part : parts) length += part.copy(line.data() + length, line.size() - length);
  write_all(STDERR_FILENO, {line.data(), length});

  static_cast<void>(std::raise(signal));
  ::_exit(128 + signal);  // the first process of a container outlives that
}

[[noreturn]] void cannot_write(const std::filesystem::path& path, int cause,
                               std::string_view outcome = "No output was written or changed") {
  throw Error(fmt::format("cannot write {}: {}. {}. Set output.path to a writable folder with free space.",
                          path.string(), std::generic_category().message(cause), outcome));
}

void stage_folder(const OutputSet* set, const std::filesystem::path& folder) {
  std::filesystem::path walked;
  for (const std::filesystem::path& name : folder) {
    walked /= name;
    std::error_code unknown;
    if (std::filesystem::exists(walked, unknown)) continue;
    const int failure =
        create_staged({set, walked, ""}, [](const char* path) { return ::mkdir(path, 0777); });
    if (failure != 0 && failure != EEXIST) cannot_write(folder, failure);
  }
}

int stage_file(const OutputSet* set, const std::filesystem::path& path) {
  // Renaming would fail, when other files have been replaced already.
  std::error_code unknown;
  if (std::filesystem::is_directory(std::filesystem::symlink_status(path, unknown)))
    cannot_write(path, EISDIR);

  static std::atomic<unsigned> serial = 0;
  int file = -1;
  const auto create = [&](const char* name) {
    return file = ::open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  };
  // A process of another host or container may have the same id.
  int failure = EEXIST;
  while (failure == EEXIST) {
    const std::string name = fmt::format(".rlinsight.{}.{}.tmp", ::getpid(), serial++);
    failure = create_staged({set, path.parent_path() / name, path}, create);
  }
  if (failure != 0) cannot_write(path, failure);
  return file;
}

}  // namespace

OutputFile::~OutputFile() {
  if (file_ >= 0) ::close(file_);
}

void OutputFile::append(std::string_view bytes) {
  if (const int failure = write_all(file_, bytes)) cannot_write(path_, failure);
}

OutputSet::~OutputSet() {
  std::list<Staged> own;
  const StageLock lock;
  take_staged(this, own);
  remove_staged(own);
}

void OutputSet::add(const std::filesystem::path& path, std::string_view bytes) {
  add_streamed(path, [&](OutputFile& out) { out.append(bytes); });
}

// NOLINTNEXTLINE(readability-make-member-function-const): its entries are on the stage
void OutputSet::add_streamed(const std::filesystem::path& path,
                             const std::function<void(OutputFile&)>& write) {
  stage_folder(this, path.parent_path());
  OutputFile out(path);
  out.file_ = stage_file(this, path);
  write(out);
  // A network file system may tell only now that it is full.
  if (::close(std::exchange(out.file_, -1)) != 0) cannot_write(path, errno);
}

// NOLINTNEXTLINE(readability-make-member-function-const): its entries are on the stage
void OutputSet::commit() {
  std::list<Staged> own;
  std::list<Staged> done;
  int failure = 0;
  bool any_renamed = false;
  {
    const StageLock lock;
    take_staged(this, own);
    while (!own.empty() && failure == 0) {
      const Staged& oldest = own.back();
      const bool is_file = !oldest.final_path.empty();
      if (is_file && std::rename(oldest.path.c_str(), oldest.final_path.c_str()) != 0) {
        failure = errno;
      } else {
        any_renamed |= is_file;
        done.splice(done.end(), own, std::prev(own.end()));
      }
    }
    remove_staged(own);
    stage().any_committed |= any_renamed;
  }
  if (failure == 0) return;
  if (!any_renamed) cannot_write(own.back().final_path, failure);
  cannot_write(own.back().final_path, failure, "Only a part of the report has been replaced");
}

void write_file(const std::filesystem::path& path, std::string_view bytes) {
  OutputSet set;
  set.add(path, bytes);
  set.commit();
}

void end_cleanly_on_signals() {
  stage();  // the handler must not allocate it
  struct sigaction ending{};
  ending.sa_handler = end_on_signal;
  ending.sa_mask = ending_signals();
  for (const int signal : kEndingSignals) {
    struct sigaction current{};
    if (::sigaction(signal, nullptr, &current) == 0 && current.sa_handler != SIG_IGN)
      ::sigaction(signal, &ending, nullptr);
  }
}

void write_standard_output(std::string_view text) {
  const int failure = write_all(STDOUT_FILENO, text);
  if (failure == 0 || failure == EPIPE || failure == EBADF) return;
  throw Error(fmt::format("cannot write to standard output: {}. Send it to a file on a disk with free space.",
                          std::generic_category().message(failure)));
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
