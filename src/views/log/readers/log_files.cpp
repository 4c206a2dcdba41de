// Which files are logs. A folder of profiles has thousands of others, so most are passed over by their name,
// and of the rest only the start is read.
#include <algorithm>
#include <array>

#include "recorder.h"
#include "rlinsight/base/error.h"
#include "rlinsight/base/parallel.h"
#include "rlinsight/base/problems.h"
#include "rlinsight/base/text.h"
#include "rlinsight/io/file_names.h"
#include "rlinsight/trace/sniffing.h"

namespace rlinsight::log_view {
namespace {

constexpr std::size_t kLogHeadBytes = std::size_t{16} << 10U;

constexpr std::array<std::string_view, 30> kEndingsOfOthers{
    ".pt", ".pth", ".npy", ".bin",  ".safetensors", ".pickle", ".pkl",      ".parquet", ".db",     ".sqlite",
    ".py", ".pyc", ".sh",  ".yaml", ".yml",         ".md",     ".html",     ".svg",     ".png",    ".pftrace",
    ".so", ".cpp", ".h",   ".mjs",  ".ipynb",       ".rst",    ".nsys-rep", ".folded",  ".distcp", ".wandb"};

bool is_named_like_log(const std::string& name) {
  return contains(name, ".log") || contains(name, ".out") || contains(name, ".err") ||
         contains(name, "stdout") || contains(name, "stderr");
}

// A line whose cells, between separators, hold a timer's or a measure's key and no number.
bool has_header_of_steps(std::string_view head, const TimerTable& table) {
  constexpr std::size_t kLinesAboveHeader = 50;
  std::string text(head);
  std::ranges::replace(text, '\r', '\n');
  std::ranges::replace_if(
      text, [](char letter) { return letter == ';' || letter == '\t' || letter == '|'; }, ',');
  std::erase(text, '"');
  std::vector<std::string_view> lines = split(text, '\n');
  lines.resize(std::min(lines.size(), kLinesAboveHeader));
  return std::ranges::any_of(lines, [&](std::string_view line) {
    if (!contains(line, ",") || !contains(line, "/") || contains(line, "{")) return false;
    return std::ranges::any_of(split(line, ','), [&](std::string_view cell) {
      const std::size_t dash = cell.rfind(" - ");
      const std::string_view key = trimmed(dash == std::string_view::npos ? cell : cell.substr(dash + 3));
      return !contains(key, ":") && !contains(key, " ") &&
             (is_timer_key(table, key) || is_measure_key(table, key));
    });
  });
}

bool starts_json(std::string_view head) {
  const std::string_view rest = trimmed(head.substr(0, 256));
  const char second = rest.empty() ? '\0' : first_character(rest.substr(1));
  return (rest.starts_with('{') && second == '"') ||
         (rest.starts_with('[') && (second == '{' || second == '"'));
}

// Objects with a step and metrics, or with a console's lines in them, as Docker keeps those.
bool is_json_of_steps(std::string_view head, const std::string& name) {
  const std::string_view first_line = trimmed(head).substr(0, trimmed(head).find('\n'));
  if (!first_line.starts_with('{') || name == "wandb-summary.json") return false;
  const bool has_metrics = contains(first_line.substr(0, 48), "\"data\"") || contains(head, "\"tim");
  return (contains(first_line, "step\":") && has_metrics && contains(head, "/")) ||
         first_line.starts_with("{\"log\":");
}

std::optional<LogSource> log_in(const InputFile& file, const TimerTable& table, bool thorough) {
  const std::string name = plain_file_name(file.relative);
  const std::string ending = std::filesystem::path(name).extension();
  const bool is_other =
      std::ranges::count(kEndingsOfOthers, ending) > 0 || contains(file.relative, "_ascend_pt/");
  if (file.size == 0 || (is_other && !file.named_by_user)) return std::nullopt;
  const bool has_log_name = is_named_like_log(name);
  std::string head;
  try {
    head = read_head(file.path, kLogHeadBytes);
  } catch (const Error&) {
    // Reading it will report the cause.
    return has_log_name ? std::optional(LogSource{file}) : std::nullopt;
  }
  if (starts_event_record(head) || contains(name, "tfevents"))
    return LogSource{file, LogFormat::Events, true};
  if (starts_json(head) && !is_json_of_steps(head, name)) {
    // A launcher may print its settings first.
    return has_log_name && !contains(name, ".json") ? std::optional(LogSource{file}) : std::nullopt;
  }
  if (starts_json(head)) return LogSource{file, LogFormat::JsonLines, thorough};
  // A log that was emptied while it was written starts with zero bytes.
  if (!has_log_name && head.find('\0') != std::string::npos) return std::nullopt;
  if (has_header_of_steps(head, table)) return LogSource{file, LogFormat::Table, true};
  if ((ending == ".csv" || ending == ".tsv") && !file.named_by_user) return std::nullopt;
  return LogSource{file, LogFormat::Console, thorough || has_log_name || contains(head, " pid=")};
}

}  // namespace

std::vector<LogSource> find_logs(const FileTree& tree, const std::vector<std::string>& known,
                                 const TimerTable& table, bool thorough, unsigned jobs) {
  std::vector<std::optional<LogSource>> verdicts(tree.files.size());
  parallel_for(verdicts.size(), jobs, [&](std::size_t index) {
    const InputFile& file = tree.files[index];
    if (!std::ranges::binary_search(known, file.relative)) verdicts[index] = log_in(file, table, thorough);
  });
  std::vector<LogSource> found;
  for (auto& verdict : verdicts) {
    if (verdict) found.push_back(std::move(*verdict));
  }
  return found;
}

LogFile read_log(const LogSource& source, const TimerTable& table) {
  LogFile out;
  try {
    if (source.format == LogFormat::Events) {
      read_events(source, table, out);
    } else if (source.format == LogFormat::Table) {
      read_table(source, table, out);
    } else {
      read_console(source, table, out);
    }
  } catch (const Error& error) {
    out.diagnostics.push_back(diagnose(problems::kUnreadable, source.file.relative, error));
  } catch (const std::bad_alloc&) {
    return {.diagnostics = {problems::out_of_memory(source.file.relative)}, .has_records = out.has_records};
  }
  return out;
}

}  // namespace rlinsight::log_view
