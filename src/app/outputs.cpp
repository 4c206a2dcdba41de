#include "outputs.h"

#include <fmt/format.h>

#include <algorithm>

#include "rlinsight/base/error.h"
#include "rlinsight/base/parallel.h"
#include "rlinsight/base/text.h"
#include "rlinsight/io/input_stream.h"
#include "rlinsight/io/process.h"
#include "rlinsight/visualizers/summary.h"

namespace rlinsight {
namespace {

// Left as it is, the index of an earlier report would put its figures beside links to this one's pages.
bool has_earlier_index(const std::filesystem::path& folder) {
  try {
    const std::string head = read_head(folder / "index.html", 1024);
    return contains(head, R"(<link rel="icon" href="data:,">)"
                          "\n<title>Report");
  } catch (const Error&) {
    return false;
  }
}

std::vector<Output> collect_outputs(const Config& config, const std::vector<const View*>& views,
                                    const Report& report) {
  std::vector<Output> outputs;
  for (const View* view : views)
    std::ranges::move(view->outputs(config, report), std::back_inserter(outputs));
  outputs.push_back({"summary.md", "The report as text.", [&report] { return summary_markdown(report); }});
  outputs.push_back({"summary.json", "Every figure, for scripts and as a baseline.",
                     [&report] { return summary_json(report); }});
  if (config.named_views().size() == 1 && !has_earlier_index(output_folder(config))) return outputs;

  std::vector<PageLink> links;
  for (const Output& output : outputs) {
    if (!output.description.empty()) links.push_back({output.file, output.description});
  }
  outputs.push_back({"index.html", "", [&report, links] { return index_html(report, links); }});
  return outputs;
}

void stage_held_outputs(const std::filesystem::path& folder, std::vector<Output> outputs, unsigned jobs,
                        OutputSet& files) {
  std::erase_if(outputs, [](const Output& output) { return !output.bytes; });
  // A few at a time, so that a view with a page per rank does not hold them all in memory.
  const std::size_t batch_size = 2 * std::size_t{jobs};
  for (std::size_t first = 0; first < outputs.size(); first += batch_size) {
    std::vector<std::string> contents(std::min(batch_size, outputs.size() - first));
    parallel_for(contents.size(), jobs,
                 [&](std::size_t index) { contents[index] = outputs[first + index].bytes(); });
    for (std::size_t index = 0; index < contents.size(); ++index)
      files.add(folder / outputs[first + index].file, contents[index]);
  }
}

void print_summary(const Report& report, const std::filesystem::path& entry) {
  const std::string place = printable(entry.native());
  try {
    write_standard_output(fmt::format("{}\nReport: {}\n", summary_for_terminal(report), place));
  } catch (const Error& error) {
    throw Error(fmt::format("{} The report itself was written: {}", error.what(), place));
  }
}

}  // namespace

void write_outputs(const ViewInput& input, const std::vector<const View*>& views, const Report& report) {
  const std::filesystem::path folder = output_folder(input.config);
  const std::vector<Output> outputs = collect_outputs(input.config, views, report);
  OutputSet files;
  stage_held_outputs(folder, outputs, input.cluster.jobs(), files);
  for (const Output& output : outputs) {
    if (output.stream)
      files.add_streamed(folder / output.file, [&](OutputFile& out) { output.stream(input, out); });
  }
  files.commit();

  print_summary(report, folder / (views.size() > 1 ? outputs.back() : outputs.front()).file);
}

}  // namespace rlinsight
