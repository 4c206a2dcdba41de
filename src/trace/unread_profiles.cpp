#include "unread_profiles.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "rlinsight/base/error.h"
#include "rlinsight/base/problems.h"
#include "rlinsight/base/text.h"
#include "rlinsight/io/file_names.h"
#include "rlinsight/io/input_stream.h"
#include "rlinsight/trace/format.h"

namespace rlinsight {
namespace {

struct ForeignEnding {
  std::string_view ending;
  std::string_view cause;
};

constexpr std::array<ForeignEnding, 6> kForeignEndings{{
    {".qdstrm", "Nsight has not finished this report. Convert it with QdstrmImporter, and then export it"},
    {".ncu-rep", "rlinsight does not read the reports of Nsight Compute"},
    {".nvvp", "rlinsight does not read the reports of nvprof"},
    {".xplane.pb", "rlinsight does not read the profiles of XLA"},
    {".rpd", "rlinsight does not read ROCm's rpd files. Record with the PyTorch Profiler"},
    {".rar", "rlinsight does not open this kind of archive. Unpack it, if it holds profiles"},
}};

constexpr std::array<std::string_view, 5> kArchiveParts{".tar.", ".tgz.", ".zip.", ".7z.", ".z01"};
// The other views' files, with more after their ending.
constexpr std::array<std::string_view, 6> kRenamedProfiles{
    "dump.json.", ".pickle.", "_memory.csv.", "memory_record.csv.", ".folded.", "group_list.pt."};
constexpr std::string_view kRenamed =
    "it is named like a profile, but has another ending and is not read. Unpack or rename it";

// "trace.json.bak", "trace.json (1)" or "trace.json.br": a format's ending, and then something else.
bool has_inner_ending(const std::string& name, bool must_be_expected) {
  // SQLite's own side files.
  if (name.ends_with("-wal") || name.ends_with("-shm") || name.ends_with("-journal")) return false;
  return std::ranges::any_of(trace_formats(), [&](const TraceFormat& format) {
    return std::ranges::any_of(format.endings, [&](std::string_view ending) {
      const std::size_t at = name.rfind(ending);
      return at != std::string::npos &&
             (!must_be_expected || format.expects(name.substr(0, at + ending.size())));
    });
  });
}

// The format whose profile the file holds, or null.
const TraceFormat* format_in_content(const InputFile& file) {
  try {
    return recognising_format(file, read_head(file.path, kShortHead));
  } catch (const Error&) {
    return nullptr;
  }
}

}  // namespace

std::optional<Diagnostic> unread_profile(const InputFile& file) {
  const std::string name = plain_file_name(file.relative);
  const auto warning = [&](std::string_view cause) {
    return diagnose(problems::kNotRead, file.relative, cause);
  };
  for (const auto& [ending, cause] : kForeignEndings) {
    if (name.ends_with(ending)) return warning(cause);
  }
  constexpr std::uint64_t kLargestChecksumFile = 1024;
  const auto has_inside = [&](std::string_view part) {
    return contains(name, part) && file.size > kLargestChecksumFile;
  };
  if (std::ranges::any_of(kArchiveParts, has_inside))
    return warning("it seems to be a part of an archive. Join the parts, if they hold profiles");
  if (std::ranges::any_of(kRenamedProfiles, has_inside)) return warning(kRenamed);
  // Opening every file would be slow among a dump's thousands of tensors.
  const bool is_suspect = has_inner_ending(name, false) || contains(name, "trace") ||
                          contains(name, "prof") || is_verl_name(name);
  if (!is_suspect || file.size == 0) return std::nullopt;
  if (const TraceFormat* const format = format_in_content(file)) {
    return warning(
        fmt::format("it holds one of the {}, and its ending keeps it from being read. Rename it, or "
                    "name it in input.path",
                    format->reads));
  }
  if (!has_inner_ending(name, true) || file.size <= kLargestChecksumFile) return std::nullopt;
  return warning(kRenamed);
}

}  // namespace rlinsight
