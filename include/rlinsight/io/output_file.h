#pragma once

#include <filesystem>
#include <string_view>

namespace rlinsight {

// Writes under a temporary name and renames, so that no reader ever sees half a file. Throws Error.
void write_file(const std::filesystem::path& path, std::string_view bytes);

// A file that is written piece by piece under a temporary name. Unless it is committed, nothing is left of
// it, not even after Ctrl-C. Only one may exist at a time. Throws Error.
class OutputFile {
 public:
  explicit OutputFile(std::filesystem::path path);
  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  void append(std::string_view bytes);
  void commit();

 private:
  std::filesystem::path path_;
  std::filesystem::path temporary_;
  int file_ = -1;
};

// Checks that the folder can be written to, or created, without creating it. Throws Error.
void check_writable(const std::filesystem::path& folder);

// Creates the folder and its parents. Throws Error.
void prepare_folder(const std::filesystem::path& folder);

}  // namespace rlinsight
