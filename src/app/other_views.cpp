#include "other_views.h"

#include <fmt/format.h>

#include <algorithm>

#include "rlinsight/base/error.h"
#include "rlinsight/base/text.h"
#include "views.h"

namespace rlinsight {
namespace {

bool input_supports(const View& view, const ViewInput& input) {
  if (view.fits_captures != nullptr && view.fits_captures(input.captures.contents())) return true;
  // Without named views, each has looked for its files already.
  if (!input.named()) return false;
  try {
    return view.has_files(input);
  } catch (const Error&) {
    return false;  // files that nobody asked for must not fail the run
  }
}

}  // namespace

std::string other_views_line(const ViewInput& input, std::span<const std::string_view> shown) {
  std::vector<std::string> others;
  std::vector<std::string> together;
  for (const View& view : all_views()) {
    const bool ran = std::ranges::count(shown, view.name) > 0;
    if (!ran && !input_supports(view, input)) continue;
    together.emplace_back(view.name);
    if (!ran) others.emplace_back(view.name);
  }
  if (others.empty()) return {};
  const std::string last = others.back();
  others.pop_back();
  // Where pipeline.views is set, preset may have no say.
  return fmt::format(
      "This input also supports the {}: run with {}={}\n",
      others.empty() ? last + " view" : fmt::format("{} and {} views", joined(others, ", "), last),
      input.config.has(config::kViewsKey) ? config::kViewsKey : config::kPresetKey, joined(together, ","));
}

}  // namespace rlinsight
