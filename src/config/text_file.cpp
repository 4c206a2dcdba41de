#include "text_file.h"

#include <fmt/format.h>

#include <cerrno>
#include <fstream>
#include <system_error>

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

void append_utf8(std::string& out, char32_t point) {
  if (point < 0x80) {
    out += static_cast<char>(point);
    return;
  }
  unsigned tail = 1U + static_cast<unsigned>(point >= 0x800) + static_cast<unsigned>(point >= 0x10000);
  out += static_cast<char>((0xFF80U >> tail) | (point >> (6 * tail)));
  while (tail-- > 0) out += static_cast<char>(0x80U | ((point >> (6 * tail)) & 0x3FU));
}

// A lone surrogate becomes invalid UTF-8, which is refused where it is part of a value.
std::string from_utf16(std::string_view bytes, bool big_endian) {
  const auto unit_at = [&](std::size_t at) {
    const auto high = static_cast<unsigned char>(bytes[big_endian ? at : at + 1]);
    const auto low = static_cast<unsigned char>(bytes[big_endian ? at + 1 : at]);
    return static_cast<char32_t>(high * 0x100 + low);
  };
  std::string out;
  for (std::size_t at = 0; at + 1 < bytes.size(); at += 2) {
    char32_t point = unit_at(at);
    if ((point & 0xFC00U) == 0xD800 && at + 3 < bytes.size() && (unit_at(at + 2) & 0xFC00U) == 0xDC00) {
      at += 2;
      point = 0x10000 + ((point & 0x3FFU) << 10U) + (unit_at(at) & 0x3FFU);
    }
    append_utf8(out, point);
  }
  return out;
}

// Without a byte-order mark, the zero half of a first ASCII letter gives UTF-16 away.
std::string as_utf8(const std::string& bytes) {
  if (bytes.size() < 2 || bytes.size() % 2 == 1) return bytes;
  if (bytes.starts_with("\xFF\xFE") || bytes[1] == '\0') return from_utf16(bytes, false);
  if (bytes.starts_with("\xFE\xFF") || bytes[0] == '\0') return from_utf16(bytes, true);
  return bytes;
}

std::string with_plain_line_ends(std::string_view text) {
  std::string out;
  char previous = '\0';
  for (const char letter : text) {
    if (letter != '\n' || previous != '\r') out += letter == '\r' ? '\n' : letter;
    previous = letter;
  }
  return out;
}

}  // namespace

std::string read_text_file(const std::string& path, std::string_view key) {
  constexpr std::string_view kByteOrderMark = "\uFEFF";
  std::string text = as_utf8(read_bytes(path, key));
  if (text.find('\0') != std::string::npos) {
    refuse(path, fmt::format("is not text in UTF-8 or UTF-16. Point {} at a YAML file saved as UTF-8.", key));
  }
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  return with_plain_line_ends(text);
}

}  // namespace rlinsight::config
