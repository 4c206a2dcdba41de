#include "own_files.h"

#include <algorithm>
#include <chrono>

#include "rlinsight/base/error.h"
#include "rlinsight/base/text.h"
#include "rlinsight/io/input_stream.h"
#include "rlinsight/io/json_scanner.h"
#include "rlinsight/report/output_names.h"

namespace rlinsight {
namespace own_files {
namespace {

// The summary of release 0.1 does not say whether stacks were written with it.
enum class Vouches : std::uint8_t { No, Maybe, Yes };

Vouches summary_vouches(const std::filesystem::path& summary, const std::filesystem::path& folded) {
  constexpr std::size_t kLargestSummary = std::size_t{1} << 30U;
  std::error_code absent;
  if (!std::filesystem::is_regular_file(summary, absent)) return Vouches::No;
  const std::string json = read_head(summary, kLargestSummary);
  const auto bytes = find_member(json, "\"folded_bytes\"");
  if (!bytes) return find_member(json, "\"flame\"") ? Vouches::Maybe : Vouches::No;
  return bytes->raw == std::to_string(std::filesystem::file_size(folded, absent)) ? Vouches::Yes
                                                                                  : Vouches::No;
}

// As in "main (train.py:12)". flame.folded has none.
bool has_line_numbers(const std::filesystem::path& folded) {
  const std::string stacks = read_head(folded, std::size_t{1} << 20U);
  return std::ranges::any_of(split(stacks, ')'), [](std::string_view frame) {
    const std::size_t colon = frame.rfind(".py:");
    return colon != std::string_view::npos && parse_integer(frame.substr(colon + 4));
  });
}

bool written_together(const std::filesystem::path& one, const std::filesystem::path& other) {
  std::error_code unknown;
  return std::chrono::abs(last_write_time(one, unknown) - last_write_time(other, unknown)) <=
         std::chrono::seconds(10);
}

}  // namespace
}  // namespace own_files

bool is_own_flame_svg(const std::filesystem::path& file) {
  const std::string head = read_head(file, 1024);
  return head.starts_with("<svg ") && contains(head, R"(style="max-width:100%;height:auto")") &&
         contains(head, ">Flame graph: ");
}

bool may_be_of_report(const std::filesystem::path& folded, const std::filesystem::path& summary) {
  using namespace own_files;
  try {
    const Vouches vouches = summary_vouches(summary, folded);
    return vouches == Vouches::Yes || (vouches == Vouches::Maybe && !has_line_numbers(folded));
  } catch (const Error&) {
    return false;
  }
}

bool is_earlier_flame_output(const InputFile& file) {
  return !file.named_by_user && file.path.filename() == "flame.folded" &&
         may_be_of_report(file.path, file.path.parent_path() / "summary.json");
}

bool is_own_folded(const std::filesystem::path& file) {
  using namespace own_files;
  const std::filesystem::path summary = file.parent_path() / "summary.json";
  if (!is_own_summary_json(summary)) return false;
  const Vouches vouches = summary_vouches(summary, file);
  return vouches == Vouches::Yes ||
         (vouches == Vouches::Maybe && !has_line_numbers(file) &&
          (written_together(file, summary) || read_head(file, 12) == "# rlinsight:"));
}

}  // namespace rlinsight
