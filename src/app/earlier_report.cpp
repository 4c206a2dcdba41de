#include "earlier_report.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <set>

#include "rlinsight/base/error.h"
#include "rlinsight/base/text.h"
#include "views.h"

namespace rlinsight {
namespace earlier_report {
namespace {

namespace fs = std::filesystem;

constexpr std::array<OutputName, 3> kOfEveryRun{{{"summary.json", "", is_own_summary_json},
                                                 {"summary.md", "", is_own_summary_markdown},
                                                 {"index.html", "", is_own_page}}};

std::vector<OutputName> all_names() {
  std::vector<OutputName> names(kOfEveryRun.begin(), kOfEveryRun.end());
  for (const View& view : all_views()) std::ranges::copy(view.outputs, std::back_inserter(names));
  return names;
}

bool matches(std::string_view pattern, const std::string& name) {
  return ::fnmatch(std::string(pattern).c_str(), name.c_str(), FNM_PATHNAME) == 0;
}

// Relative to `folder`. Links to other folders are not followed.
std::vector<fs::path> files_named(const fs::path& folder, std::string_view pattern) {
  std::vector<fs::path> found{""};
  for (const fs::path& part : fs::path(pattern)) {
    std::vector<fs::path> deeper;
    std::error_code absent;
    for (const fs::path& parent : found) {
      if (!parent.empty() && fs::is_symlink(folder / parent, absent)) continue;
      for (fs::directory_iterator entry(folder / parent, absent), end; !absent && entry != end;
           entry.increment(absent)) {
        if (matches(part.native(), entry->path().filename()))
          deeper.push_back(parent / entry->path().filename());
      }
    }
    found = std::move(deeper);
  }
  std::ranges::sort(found);
  return found;
}

bool is_own(const OutputName& name, const fs::path& file) {
  std::error_code absent;
  try {
    return fs::is_regular_file(fs::symlink_status(file, absent)) && name.is_own(file);
  } catch (const Error&) {
    return false;
  }
}

bool lies_in(const fs::path& path, const fs::path& folder) {
  std::error_code unknown;
  const fs::path inner = fs::weakly_canonical(fs::absolute(path), unknown);
  const fs::path outer = fs::canonical(folder, unknown);
  return !unknown && std::ranges::mismatch(outer, inner).in1 == outer.end();
}

// Whether input.path or baseline.path points at the file, rather than at a folder that happens to hold the
// report.
bool is_given(const fs::path& file, const Config& config, const OutputPlace& place) {
  const auto gives = [&](const std::string& root) {
    return lies_in(file, root) && !lies_in(place.folder, root);
  };
  return std::ranges::any_of(config.list("input.path"), gives) ||
         std::ranges::any_of(config.list("baseline.path"), gives);
}

void check_file(const OutputName& name, const fs::path& file, const Config& config,
                const OutputPlace& place) {
  std::error_code absent;
  const fs::file_status status = fs::symlink_status(file, absent);
  if (!fs::exists(status)) return;
  if (is_given(file, config, place)) {
    throw Error(
        fmt::format("{} is an input, and the report would replace it. Set output.path to another folder.",
                    file.native()));
  }
  // An empty file, as mktemp makes, has nothing to lose.
  if (is_own(name, file) || (fs::is_regular_file(status) && fs::is_empty(file, absent))) return;
  throw Error(
      fmt::format("the report would replace {}, which rlinsight does not know as its own. No output was "
                  "written or changed. Set output.path to another folder, or move that file.",
                  file.native()));
}

bool is_own_output(const fs::path& file, const OutputPlace& place) {
  return std::ranges::any_of(all_names(), [&](const OutputName& name) {
    std::error_code absent;
    return fs::equivalent(file, place.folder / name.pattern, absent) &&
           is_own(name, place.folder / name.pattern);
  });
}

OutputName name_of(const std::string& file, const OutputPlace& place) {
  if (file == place.picture) return {file, "", is_own_picture};
  const std::vector<OutputName> names = all_names();
  const auto name =
      std::ranges::find_if(names, [&](const OutputName& one) { return matches(one.pattern, file); });
  if (name == names.end())
    throw Error(fmt::format("no view declares the output {}. Please report this.", file));
  return *name;
}

}  // namespace
}  // namespace earlier_report

void check_baseline_is_apart(const Config& config, const OutputPlace& place) {
  for (const std::string& baseline : config.list("baseline.path")) {
    std::error_code absent;
    if (!std::filesystem::equivalent(baseline, place.folder, absent) &&
        !earlier_report::is_own_output(baseline, place))
      continue;
    throw Error(
        fmt::format("baseline.path {} is where this report goes, so a run that fails would become the next "
                    "baseline. Set output.path to another folder, and copy a good report to the baseline.",
                    baseline),
        ExitCode::Usage);
  }
}

void check_room_for(std::span<const View* const> views, const Config& config, const OutputPlace& place) {
  using namespace earlier_report;
  std::vector<OutputName> names(kOfEveryRun.begin(), kOfEveryRun.end() - (writes_index(config) ? 0 : 1));
  for (const View* view : views) {
    const std::string key = fmt::format("{}.visualizer.type", view->name);
    std::ranges::copy_if(view->outputs, std::back_inserter(names), [&](const OutputName& name) {
      const bool is_renamed =
          place.picture && view->output_path_may_name_picture && name.is_own == is_own_picture;
      // Which of many files it writes is known only at the end.
      return !is_renamed && !contains(name.pattern, "*") &&
             (name.type.empty() || config.lists(key, name.type));
    });
  }
  for (const OutputName& name : names) check_file(name, place.folder / name.pattern, config, place);
  if (place.picture) check_file(name_of(*place.picture, place), place.folder / *place.picture, config, place);
}

void check_room_for(const Output& output, const Config& config, const OutputPlace& place) {
  earlier_report::check_file(earlier_report::name_of(output.file, place), place.folder / output.file, config,
                             place);
}

std::vector<std::filesystem::path> stale_files(std::span<const Output> outputs, const Config& config,
                                               const OutputPlace& place) {
  using namespace earlier_report;
  const bool input_holds_report = std::ranges::any_of(
      config.list("input.path"), [&](const std::string& root) { return lies_in(place.folder, root); });
  std::set<std::string_view> replaced;
  for (const Output& output : outputs) replaced.insert(output.file);
  std::vector<fs::path> stale;
  for (const OutputName& name : all_names()) {
    for (const fs::path& relative : files_named(place.folder, name.pattern)) {
      if (replaced.contains(relative.native())) continue;
      const fs::path file = place.folder / relative;
      // What a view writes into a folder of its own, a view can read.
      const bool is_input =
          is_given(file, config, place) || (input_holds_report && relative.has_parent_path());
      if (!is_input && is_own(name, file)) stale.push_back(relative);
    }
  }
  return stale;
}

}  // namespace rlinsight
