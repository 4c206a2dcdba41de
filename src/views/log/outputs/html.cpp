#include "outputs.h"
namespace rlinsight::log_view {
std::string log_html(const Result&, const Report&) { return {}; }
std::string log_png(const Result&, const Report&, picture::Size) { return {}; }
}  // namespace rlinsight::log_view
