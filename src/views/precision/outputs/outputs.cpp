#include "outputs.h"

namespace rlinsight {
namespace precision {
namespace {

std::vector<UncheckedMetrics> unchecked_metrics(const Precision& precision) {
  const std::vector<std::string_view> of_comparison{"first_divergence", "divergent_ops", "error_ops",
                                                    "max_error",        "run_only_ops",  "baseline_only_ops",
                                                    "run_only",         "baseline_only"};
  std::vector<UncheckedMetrics> unchecked;
  for (const Gap& gap : precision.gaps) {
    unchecked.push_back({"precision", of_comparison, gap.reason});
    if (!gap.only_comparison)
      unchecked.push_back({"precision", {"first_non_finite", "non_finite_ops", "nan_ops"}, gap.reason});
  }
  if (!precision.baseline)
    unchecked.push_back(
        {"precision", of_comparison, "no op was compared, since baseline.path gives no dump"});
  return unchecked;
}

}  // namespace
}  // namespace precision

ViewResult precision_result(const std::shared_ptr<const Precision>& precision) {
  std::vector<Output> outputs{{"precision.html",
                               "The first overflow, and the first divergence from a baseline.",
                               [=](const Report& report) { return precision_html(*precision, report); }}};
  return {.headline = {"Precision", "precision.html", precision->title, precision->synthetic,
                       precision_headline(*precision)},
          .json = {{"precision", [precision](JsonWriter& json) { write_precision_json(json, *precision); }}},
          .sections = precision_sections(*precision),
          .outputs = std::move(outputs),
          .unchecked = precision::unchecked_metrics(*precision)};
}

}  // namespace rlinsight
