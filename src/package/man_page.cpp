#include <fmt/format.h>

#include "manual.h"
#include "rlinsight/app/keys.h"
#include "rlinsight/base/text.h"

namespace rlinsight::manual {
namespace {

constexpr std::string_view kManStart =
    ".TH RLINSIGHT 1 \"\" \"rlinsight " RLINSIGHT_VERSION R"(" "User Commands"
.nh
.ad l
.SH NAME
rlinsight \- analyzer for the profiles of RL training runs
)";

constexpr std::string_view kManEnding = R"(.SH SEE ALSO
The full manual is in
.IR share/doc/rlinsight ,
below the same folder as
.IR bin/rlinsight .
Start with
.IR README.md .
)";

// One line of roff that shows the text as it must be typed.
std::string roff_line(std::string_view text) {
  std::string out = "\\&";
  for (const char character : trimmed(text)) {
    switch (character) {
      case '\\':
        out += "\\e";
        break;
      case '-':
        out += "\\-";
        break;
      case '\'':
        out += "\\(aq";
        break;
      default:
        out += character;
    }
  }
  return out + '\n';
}

std::string roff_lines(std::string_view text) {
  std::string out;
  for (const std::string_view line : split(trimmed(text), '\n')) out += roff_line(line);
  return out;
}

std::string roff_entry(std::string_view term, std::string_view meaning) {
  return fmt::format(".TP\n.B {}{}", roff_line(term), roff_lines(meaning));
}

// Each line is a term, two or more blanks, and its meaning.
std::string list_section(std::string_view heading, std::string_view paragraph) {
  std::string out = fmt::format(".SH {}\n", heading);
  for (std::string_view line : split(paragraph, '\n')) {
    line = trimmed(line);
    const std::size_t gap = line.find("  ");
    out +=
        gap == std::string_view::npos ? roff_line(line) : roff_entry(line.substr(0, gap), line.substr(gap));
  }
  return out;
}

std::string keys_section() {
  std::string out =
      ".SH KEYS\nEach is shown with its default. A key on the command line wins over config_path, and the "
      "last value counts. Values follow Hydra.\n";
  for (const config::Key& key : key_table().keys) {
    out += roff_entry(fmt::format("{}={}", key.name, key.fallback.empty() ? "null" : key.fallback),
                      fmt::format("{}\nTakes {}.", key.help, config::accepted_values(key)));
  }
  return out;
}

std::string section_for(std::string_view paragraph) {
  const std::string_view body = paragraph.substr(paragraph.find(':') + 1);
  if (paragraph.starts_with("Usage:")) return ".SH SYNOPSIS\n" + roff_lines(body);
  if (paragraph.starts_with("  -")) return list_section("OPTIONS", paragraph);
  if (paragraph.starts_with("Common keys")) return keys_section();
  if (paragraph.starts_with("Topics")) return list_section("VIEWS AND OTHER TOPICS", paragraph);
  if (paragraph.starts_with("Examples:")) return ".SH EXAMPLES\n.nf\n" + roff_lines(body) + ".fi\n";
  if (paragraph.starts_with("Exit codes:")) return ".SH EXIT STATUS\n" + roff_lines(body);
  return ".SH DESCRIPTION\n" + roff_lines(paragraph);
}

}  // namespace

std::string man_page(std::string_view help) {
  std::string out(kManStart);
  // The first paragraph is the title.
  for (std::size_t gap = help.find("\n\n"); gap != std::string_view::npos; gap = help.find("\n\n")) {
    help.remove_prefix(gap + 2);
    out += section_for(help.substr(0, help.find("\n\n")));
  }
  return out.append(kManEnding);
}

}  // namespace rlinsight::manual
