#pragma once

#include <cerrno>
#include <csignal>
#include <filesystem>
#include <list>
#include <string>
#include <string_view>

// The list of the temporary files and folders that must not outlive the process, which a signal handler
// reads.
namespace rlinsight::staging {

struct Entry {
  const void* owner = nullptr;
  std::string path;
  std::string final_path;  // of an output
  bool is_folder = false;
};
using Entries = std::list<Entry>;  // the newest first, so that a folder follows its files

// Keeps signal handlers out: of this thread by a mask, and of the others by a lock that they wait for.
// Nothing may be allocated meanwhile, since the waiting handler may have interrupted the allocator.
class Lock {
 public:
  Lock();
  ~Lock();
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;

 private:
  sigset_t before_{};
};

// Call these four only while holding a Lock.
void add(Entries& entries);
void take(const void* owner, Entries& taken);
void remove(const Entries& entries);
void note_commit();

// Runs a system call that creates the entry's path, and lists the entry under the same lock, so that a signal
// cannot come in between. Returns 0, or the errno of the failure.
template <typename Create>
int create(Entry entry, const Create& call) {
  Entries node{std::move(entry)};
  const Lock lock;
  if (call(node.front().path.data()) < 0) return errno;
  add(node);
  return 0;
}

// Creates what is missing of the path. Returns 0, or the errno of the failure.
int create_folders(const void* owner, const std::filesystem::path& folder);

void remove_all_of(const void* owner);

// For a signal handler, after prepare_for_signals(). It keeps the lock for good, so that the other threads
// create nothing more. Returns whether any output was committed.
bool remove_everything();
void prepare_for_signals();

// Safe in a signal handler. Returns 0, or the errno of the failure.
int write_all(int file, std::string_view bytes);

}  // namespace rlinsight::staging
