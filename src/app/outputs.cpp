#include "outputs.h"

#include <fmt/format.h>

#include <algorithm>
#include <exception>
#include <mutex>

#include "earlier_report.h"
#include "rlinsight/base/error.h"
#include "rlinsight/base/log.h"
#include "rlinsight/base/parallel.h"
#include "rlinsight/base/text.h"
#include "rlinsight/io/process.h"
#include "rlinsight/report/summary.h"
#include "views.h"

namespace rlinsight {
namespace {

std::vector<Output> collect_outputs(const ViewInput& input, std::span<const ViewResult> views) {
  std::vector<Output> outputs;
  for (const ViewResult& view : views) std::ranges::copy(view.outputs, std::back_inserter(outputs));
  outputs.push_back({"summary.md", "The report as text.",
                     [views](const Report& report) { return summary_markdown(report, views); }});
  outputs.push_back({"summary.json", "Every figure, for scripts and as a baseline.",
                     [views](const Report& report) { return summary_json(report, views); }});
  if (!writes_index(input.config)) return outputs;

  std::vector<PageLink> links;
  for (const Output& output : outputs) {
    if (!output.description.empty()) links.push_back({output.file, output.description});
  }
  outputs.push_back(
      {"index.html", "", [views, links](const Report& report) { return index_html(report, views, links); }});
  return outputs;
}

void stage_held_outputs(const std::filesystem::path& folder, std::vector<Output> outputs,
                        const Report& report, unsigned jobs, OutputSet& files) {
  std::erase_if(outputs, [](const Output& output) { return !output.bytes; });
  std::mutex staging;
  std::size_t next = 0;
  std::vector<std::exception_ptr> failures(outputs.size());
  std::atomic<bool> has_failed = false;
  parallel_for(outputs.size(), jobs, [&](std::size_t /*turn*/) {
    // The files are created in order, which is also the order in which they replace the earlier report.
    std::unique_lock in_order(staging);
    if (has_failed) return;
    const std::size_t index = next++;
    try {
      files.add_streamed(folder / outputs[index].file, [&](OutputFile& out) {
        in_order.unlock();
        out.append(outputs[index].bytes(report));
      });
    } catch (...) {
      failures[index] = std::current_exception();
      has_failed = true;
    }
  });
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

void print_summary(const Report& report, std::span<const ViewResult> views,
                   const std::filesystem::path& entry, std::string_view other_views) {
  const std::string place = printable(entry.native());
  try {
    write_standard_output(
        fmt::format("{}\n{}Report: {}\n", summary_for_terminal(report, views), other_views, place));
  } catch (const Error& error) {
    throw Error(fmt::format("{} The report itself was written: {}", error.what(), place));
  }
}

}  // namespace

// As in the recipe, output.path may be FILE.png. The other outputs then go beside that picture.
OutputPlace output_place(const Config& config) {
  const std::filesystem::path path = config.text("output.path");
  OutputPlace place{path};
  std::error_code absent;
  if (lowercase(path.extension().native()) == ".png" && !std::filesystem::is_directory(path, absent) &&
      std::ranges::any_of(chosen_views(config), &View::output_path_may_name_picture))
    place = {path.has_parent_path() ? path.parent_path() : ".", path.filename()};

  const std::string ending = lowercase(place.folder.extension().native());
  if (ending == ".jpg" || ending == ".jpeg" || ending == ".svg" || ending == ".pdf") {
    log::warning(
        "output.path is taken as a folder. Only a name that ends in .png names the heatmap's picture.");
  }
  check_writable(place.folder);
  return place;
}

ReportFiles::ReportFiles(const ViewInput& input, std::span<const ViewResult> views)
    : input_(input), views_(views), outputs_(collect_outputs(input, views)) {
  for (const Output& output : outputs_) check_room_for(output, input.config, input.output);
}

std::vector<ReportPage> ReportFiles::pages() const {
  std::vector<ReportPage> all{{"Overview", "index.html"}};
  for (const ViewResult& view : views_)
    all.push_back({std::string(view.headline.view), std::string(view.headline.page)});
  std::erase_if(all, [&](const ReportPage& page) {
    return std::ranges::find(outputs_, page.file, &Output::file) == outputs_.end();
  });
  return all;
}

Diagnostics ReportFiles::write_streamed() {
  Diagnostics damage;
  for (const Output& output : outputs_) {
    if (!output.stream) continue;
    files_.add_streamed(input_.output.folder / output.file, [&](OutputFile& out) {
      std::ranges::move(output.stream(out), std::back_inserter(damage));
    });
  }
  return damage;
}

void ReportFiles::finish(const Report& report, std::string_view other_views) {
  const std::filesystem::path& folder = input_.output.folder;
  stage_held_outputs(folder, outputs_, report, input_.cluster.jobs(), files_);
  const std::vector<std::filesystem::path> stale = stale_files(outputs_, input_.config, input_.output);
  for (const std::filesystem::path& file : stale) files_.remove(folder, file);
  files_.commit();
  if (!stale.empty()) {
    log::info(fmt::format("removed {} of the earlier report: {}{}", counted(stale.size(), "file"),
                          stale.front().native(), stale.size() > 1 ? " and others" : ""));
  }
  print_summary(report, views_, folder / (views_.size() > 1 ? outputs_.back() : outputs_.front()).file,
                other_views);
}

}  // namespace rlinsight
