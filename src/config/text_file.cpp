#include "rlinsight/config/text_file.h"

#include <fmt/format.h>

#include <cerrno>
#include <fstream>
#include <system_error>

#include "rlinsight/base/error.h"
#include "rlinsight/io/text_decoder.h"
#include "setting.h"

namespace rlinsight::config {
namespace {

constexpr std::streamsize kLargestFile = std::streamsize{1} << 20U;

// Reads without asking for the size, so that a pipe works too.
std::string read_bytes(const std::string& path, std::string_view key) {
  std::ifstream file(path, std::ios::binary);
  std::string bytes(kLargestFile + 1, '\0');
  file.read(bytes.data(), kLargestFile + 1);
  if (!file.is_open() || file.bad()) {
    const std::string cause = std::generic_category().message(errno);
    refuse(path, fmt::format("cannot be read ({}). Point {} at a YAML file.", cause, key));
  }
  if (file.gcount() > kLargestFile) {
    refuse(path,
           fmt::format("is larger than 1 MiB, so it is no configuration. Point {} at a YAML file.", key));
  }
  bytes.resize(static_cast<std::size_t>(file.gcount()));
  return bytes;
}

}  // namespace

std::string read_text_file(const std::string& path, std::string_view key) {
  const std::string bytes = read_bytes(path, key);
  try {
    return decoded_text(bytes);
  } catch (const Error& error) {
    refuse(path, fmt::format("{}.", error.what()));
  }
}

}  // namespace rlinsight::config
