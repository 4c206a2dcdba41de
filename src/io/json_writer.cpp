#include "rlinsight/io/json_writer.h"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "rlinsight/base/text.h"

namespace rlinsight {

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
  out_ += indented_depth_ > 0 ? ": " : ":";
  after_key_ = true;
  return *this;
}

JsonWriter& JsonWriter::text(std::string_view value) {
  raw("\"");
  for (const char letter : valid_utf8(value)) {
    if (letter == '"' || letter == '\\') {
      out_ += '\\';
      out_ += letter;
    } else if (static_cast<unsigned char>(letter) < 0x20 || letter == '<') {
      out_ += fmt::format("\\u{:04x}", static_cast<int>(letter));
    } else {
      out_ += letter;
    }
  }
  out_ += '"';
  return *this;
}

JsonWriter& JsonWriter::integer(std::optional<std::int64_t> value) {
  return value ? raw(std::to_string(*value)) : null();
}

JsonWriter& JsonWriter::number(std::optional<double> value) {
  return value && std::isfinite(*value) ? raw(fmt::format("{}", *value)) : null();
}

JsonWriter& JsonWriter::millis(std::optional<Nanos> value) {
  return value ? raw(exact_millis(*value)) : null();
}

}  // namespace rlinsight
