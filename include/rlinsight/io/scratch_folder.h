#pragma once

#include <filesystem>
#include <functional>
#include <string_view>

namespace rlinsight {

// A private folder in TMPDIR. It is removed with this object, or by a signal that ends the process.
// Everything here throws Error.
class ScratchFolder {
 public:
  ScratchFolder();
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  void make_folder(const std::filesystem::path& relative);

  // These three create the folders above the file, and return its path.
  std::filesystem::path store(const std::filesystem::path& relative, std::string_view bytes);
  std::filesystem::path copy(const std::filesystem::path& source, const std::filesystem::path& relative);
  // `next_part` gives an empty text at the end.
  std::filesystem::path write(const std::filesystem::path& relative,
                              const std::function<std::string_view()>& next_part);

 private:
  std::filesystem::path path_;
};

}  // namespace rlinsight
