#include "rlinsight/report/output_names.h"

#include <protozero/exception.hpp>
#include <protozero/varint.hpp>

#include "rlinsight/base/text.h"
#include "rlinsight/io/input_stream.h"
#include "rlinsight/io/json_scanner.h"

namespace rlinsight {
namespace {

constexpr std::size_t kSignatureBytes = 1024;

}  // namespace

bool is_own_page(const std::filesystem::path& file) {
  const std::string head = read_head(file, kSignatureBytes);
  return head.starts_with("<!doctype html>") &&
         contains(head,
                  "script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'") &&
         contains(head, R"(<link rel="icon" href="data:,">)");
}

// 8-bit RGB with only the chunks that encode_png writes, in its order. matplotlib, Plotly and screenshots
// have an alpha channel, or chunks of their own.
bool is_own_picture(const std::filesystem::path& file) {
  const std::string head = read_head(file, kSignatureBytes);
  std::string_view rest = head;
  const auto take_chunk = [&](std::string_view type, std::size_t size) {
    const bool present = rest.size() >= size + 12 && rest.substr(4, 4) == type;
    if (present) rest.remove_prefix(size + 12);
    return present;
  };
  if (head.size() < 33 || !head.starts_with("\x89PNG") || head.compare(24, 2, "\x08\x02") != 0) return false;
  rest.remove_prefix(33);
  take_chunk("pHYs", 9);
  // The two bytes are zlib's for fast compression.
  return take_chunk("sRGB", 1) && rest.size() >= 10 && rest.substr(4, 6) == "IDATx^";
}

// Its first packet holds nothing but other packets, compressed at the writer's level.
bool is_own_perfetto_trace(const std::filesystem::path& file) {
  const std::string head = read_head(file, kSignatureBytes);
  const char* at = head.data();
  const char* const end = at + head.size();
  try {
    for (const std::string_view tag : {"\x0A", "\x92\x03"}) {
      if (!std::string_view(at, end).starts_with(tag)) return false;
      at += tag.size();
      protozero::skip_varint(&at, end);
    }
  } catch (const protozero::exception&) {
    return false;
  }
  return std::string_view(at, end).starts_with("x^");
}

bool is_own_summary_json(const std::filesystem::path& file) {
  const std::string head = read_head(file, kSignatureBytes);
  JsonScanner json(head);
  const auto member = [&](std::string_view key) {
    return json.key() == key && json.value(JsonScanner::Place::Object) && json.take(',');
  };
  return json.take('{') && member("format") && member("complete") && json.key() == "diagnostics";
}

bool is_own_summary_markdown(const std::filesystem::path& file) {
  const std::string head = read_head(file, kSignatureBytes);
  return trimmed(split(head, '\n').front()) == "# rlinsight report";
}

}  // namespace rlinsight
