#include "rlinsight/io/json_writer.h"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <array>
#include <charconv>
#include <cmath>
#include <utility>

#include "rlinsight/base/text.h"

namespace rlinsight {
namespace {

constexpr std::size_t kLongestJsonNumber = 32;

// The bytes that stand for themselves in a string, whatever their neighbours are.
constexpr auto kIsPlainInJson = [] {
  std::array<bool, 256> plain{};
  for (std::size_t byte = 0x20; byte < 0x80; ++byte) plain[byte] = byte != '"' && byte != '\\' && byte != '<';
  return plain;
}();

bool is_plain_in_json(std::string_view text) {
  bool plain = true;
  for (const char letter : text) plain &= kIsPlainInJson[static_cast<unsigned char>(letter)];
  return plain;
}

void append_json_escaped(std::string& out, std::string_view text) {
  for (const char letter : valid_utf8(text)) {
    if (letter == '"' || letter == '\\') {
      out += '\\';
      out += letter;
    } else if (static_cast<unsigned char>(letter) < 0x20 || letter == '<') {
      out += fmt::format("\\u{:04x}", static_cast<int>(letter));
    } else {
      out += letter;
    }
  }
}

}  // namespace

void JsonWriter::new_line() {
  out_ += '\n';
  out_.append(2 * has_members_.size(), ' ');
}

void JsonWriter::separate() {
  if (std::exchange(after_key_, false) || has_members_.empty()) return;
  if (has_members_.back()) out_ += ',';
  if (has_members_.size() <= indented_depth_) {
    new_line();
  } else if (has_members_.back() && indented_depth_ > 0) {
    out_ += ' ';
  }
  has_members_.back() = true;
}

JsonWriter& JsonWriter::raw(std::string_view token) {
  separate();
  out_ += token;
  return *this;
}

JsonWriter& JsonWriter::open(char bracket) {
  raw({&bracket, 1});
  has_members_.push_back(false);
  return *this;
}

JsonWriter& JsonWriter::close(char bracket) {
  const bool on_own_line = has_members_.back() && has_members_.size() <= indented_depth_;
  has_members_.pop_back();
  if (on_own_line) new_line();
  out_ += bracket;
  return *this;
}

JsonWriter& JsonWriter::key(std::string_view name) {
  text(name);
  out_ += ':';
  if (indented_depth_ > 0) out_ += ' ';
  after_key_ = true;
  return *this;
}

JsonWriter& JsonWriter::text(std::string_view value) {
  separate();
  out_ += '"';
  if (is_plain_in_json(value)) {
    out_ += value;
  } else {
    append_json_escaped(out_, value);
  }
  out_ += '"';
  return *this;
}

JsonWriter& JsonWriter::integer(std::optional<std::int64_t> value) {
  if (!value) return null();
  std::array<char, kLongestJsonNumber> digits{};
  return raw({digits.data(), std::to_chars(digits.begin(), digits.end(), *value).ptr});
}

JsonWriter& JsonWriter::number(std::optional<double> value) {
  if (!value || !std::isfinite(*value)) return null();
  std::array<char, kLongestJsonNumber> digits{};
  return raw({digits.data(), fmt::format_to(digits.data(), FMT_COMPILE("{}"), *value)});
}

JsonWriter& JsonWriter::millis(std::optional<Nanos> value) {
  return value ? raw(exact_millis(*value)) : null();
}

}  // namespace rlinsight
