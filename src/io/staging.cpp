#include "staging.h"

#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>

namespace rlinsight::staging {
namespace {

struct StagedPaths {
  std::atomic_flag locked;
  Entries entries;
  bool any_committed = false;

  void lock() {
    while (locked.test_and_set(std::memory_order_acquire)) ::poll(nullptr, 0, 1);
  }
};

StagedPaths& staged_paths() {
  // Never destroyed, because a signal may come while the process exits.
  static auto* const kept = new StagedPaths;  // NOLINT(cppcoreguidelines-owning-memory)
  return *kept;
}

}  // namespace

Lock::Lock() {
  StagedPaths& shared = staged_paths();
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before_);
  shared.lock();
}

Lock::~Lock() {
  staged_paths().locked.clear(std::memory_order_release);
  pthread_sigmask(SIG_SETMASK, &before_, nullptr);
}

void add(Entries& entries) { staged_paths().entries.splice(staged_paths().entries.begin(), entries); }

void take(const void* owner, Entries& taken) {
  Entries& entries = staged_paths().entries;
  for (auto next = entries.begin(); next != entries.end();) {
    const auto entry = next++;
    if (entry->owner == owner) taken.splice(taken.end(), entries, entry);
  }
}

void remove(const Entries& entries) {
  for (const Entry& entry : entries) (entry.is_folder ? ::rmdir : ::unlink)(entry.path.c_str());
}

void note_commit() { staged_paths().any_committed = true; }

int create_folders(const void* owner, const std::filesystem::path& folder) {
  std::filesystem::path walked;
  for (const std::filesystem::path& name : folder) {
    walked /= name;
    std::error_code unknown;
    if (std::filesystem::exists(walked, unknown)) continue;
    const int failure = create({.owner = owner, .path = walked, .is_folder = true},
                               [](const char* path) { return ::mkdir(path, 0777); });
    if (failure != 0 && failure != EEXIST) return failure;
  }
  return 0;
}

void remove_all_of(const void* owner) {
  Entries own;
  const Lock lock;
  take(owner, own);
  remove(own);
}

bool remove_everything() {
  staged_paths().lock();
  remove(staged_paths().entries);
  return staged_paths().any_committed;
}

void prepare_for_signals() { staged_paths(); }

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

}  // namespace rlinsight::staging
