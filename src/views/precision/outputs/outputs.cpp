#include "outputs.h"

namespace rlinsight {

ViewResult precision_result(const std::shared_ptr<const Precision>& precision) {
  std::vector<Output> outputs{{"precision.html",
                               "The first overflow, and the first divergence from a baseline.",
                               [=](const Report& report) { return precision_html(*precision, report); }}};
  return {.headline = {"Precision", "precision.html", precision->title, precision->synthetic,
                       precision_headline(*precision)},
          .json = {{"precision", [precision](JsonWriter& json) { write_precision_json(json, *precision); }}},
          .sections = precision_sections(*precision),
          .outputs = std::move(outputs)};
}

}  // namespace rlinsight
