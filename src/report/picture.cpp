#include "rlinsight/report/picture.h"

#include <fmt/format.h>

#include <set>

#include "rlinsight/base/text.h"

namespace rlinsight::picture {

void add_title(const Title& title, Typesetter& typesetter, std::vector<Box>& boxes,
               std::vector<Label>& labels) {
  constexpr std::string_view kBadge = "synthetic data";
  const double zoom = title.zoom;
  const Font font{21 * zoom, true};
  const Font badge_font{12 * zoom, true};
  const double badge_width = title.synthetic ? typesetter.width(kBadge, badge_font) + 16 * zoom : 0;
  const std::string text = typesetter.elided(fmt::format("{}: {}", title.view, title.input), font,
                                             title.room - badge_width - 12 * zoom);
  labels.push_back({title.start, text, {font}});
  if (!title.synthetic) return;
  const double left = title.start.x + typesetter.width(text, font) + 12 * zoom;
  const Rect badge{left, title.start.y - 10 * zoom, left + badge_width, title.start.y + 11 * zoom};
  boxes.push_back({badge, {0xFF, 0xF1, 0xC2}});
  labels.push_back({badge.center(), std::string(kBadge), {badge_font, {0x6B, 0x4E, 0x00}, Align::Center}});
}

std::string loss_notice(const Diagnostics& diagnostics) {
  if (!any_loss(diagnostics)) return "";
  std::set<std::string_view> files;
  for (const Diagnostic& diagnostic : diagnostics) {
    if (diagnostic.severity == Severity::Loss && !diagnostic.file.empty()) files.insert(diagnostic.file);
  }
  return fmt::format("Incomplete: input was lost{}. See summary.md.",
                     files.empty() ? "" : " in " + counted(files.size(), "file"));
}

std::string finding_line(const std::vector<Finding>& findings) {
  const std::vector<Finding> stories = stories_of(findings);
  if (stories.empty()) return "";
  if (stories.size() == 1) return "Finding: " + stories.front().message;
  return fmt::format("{} of {} findings: {}", stories.front().saving ? "First" : "Costliest", stories.size(),
                     stories.front().message);
}

}  // namespace rlinsight::picture
