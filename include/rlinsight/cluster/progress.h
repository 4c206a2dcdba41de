#pragma once

#include <cstdint>
#include <string>

namespace rlinsight {

// Progress on standard error: a bar on a terminal, and elsewhere a plain line per quarter.
class Progress {
 public:
  Progress(std::string noun, std::size_t items, std::uint64_t bytes);
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  void finished_one(std::uint64_t bytes);

 private:
  void draw() const;
  [[nodiscard]] std::uint64_t percent() const;

  std::string noun_;
  std::size_t items_;
  std::uint64_t bytes_;
  std::size_t items_done_ = 0;
  std::uint64_t bytes_done_ = 0;
  bool on_terminal_;
};

}  // namespace rlinsight
