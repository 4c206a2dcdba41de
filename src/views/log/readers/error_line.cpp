#include "error_line.h"

#include <algorithm>
#include <array>
#include <span>

#include "items.h"
#include "rlinsight/base/home_folders.h"
#include "rlinsight/base/text.h"

namespace rlinsight::log_view {
namespace {

constexpr std::size_t kLongestShown = 240;
constexpr std::string_view kBetweenWords = " \t'\"`,;()[]{}<>=";

std::string without_colours(std::string_view line) {
  std::string plain;
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (line[at] == '\x1B') {
      at = std::min(line.find_first_of("mKJAH", at), line.size());
    } else {
      plain += line[at];
    }
  }
  return plain;
}

// "gpu-07.corp.example", but not "torch.distributed.run" or "libcudart.so.12".
bool is_host_name(std::string_view word) {
  while (word.ends_with('.') || word.ends_with(':')) word.remove_suffix(1);
  const std::string_view domain = word.substr(word.rfind('.') + 1);
  constexpr std::array<std::string_view, 12> kDomains{"com", "org", "net",   "edu",      "gov",  "cn",
                                                      "ai",  "co",  "local", "internal", "corp", "example"};
  const bool has_labels = std::ranges::count(word, '.') >= 2 && contains(word, "-") && !is_digit(word[0]) &&
                          domain.size() > 2 && !contains(word, "_");
  return domain != word && !contains(word, "/") && (std::ranges::count(kDomains, domain) > 0 || has_labels);
}

bool has_ipv4(std::string_view word) {
  const std::size_t start = word.find_last_of(":/", word.find('.')) + 1;
  const std::string_view address = word.substr(start, word.find_first_not_of("0123456789.", start) - start);
  const std::vector<std::string_view> parts = split(address, '.');
  return parts.size() >= 4 && std::ranges::none_of(std::span(parts).first(4), &std::string_view::empty);
}

// A URL, an e-mail address, an IP address or a host.
bool is_address(std::string_view word) {
  const std::string_view port = word.substr(std::min(word.find(':'), word.size() - 1) + 1);
  const bool has_port =
      !is_digit(word[0]) && port.size() >= 4 && std::ranges::all_of(port.substr(0, 4), is_digit);
  const bool is_ipv6 = word.find_first_not_of("0123456789abcdefABCDEF:") == std::string_view::npos &&
                       (std::ranges::count(word, ':') > 3 || contains(word, "::"));
  return contains(word, "://") || (contains(word, "@") && contains(word, ".")) || has_ipv4(word) || is_ipv6 ||
         has_port || is_host_name(word);
}

// A long run of letters and digits, or a key with its service's prefix.
bool is_random(std::string_view word) {
  constexpr std::size_t kLongestPlainRun = 19;
  if (word.size() >= 32 && word.find_first_not_of("0123456789abcdefABCDEF-.") == std::string_view::npos)
    return true;
  if (word.starts_with("AKIA") || word.starts_with("sk-") || word.starts_with("hf_") ||
      word.starts_with("ghp_"))
    return word.size() > 12;
  std::size_t run = 0;
  std::size_t digits = 0;
  for (const char letter : word) {
    const bool goes_on = is_word_letter(letter) && letter != '_';
    run = goes_on ? run + 1 : 0;
    digits = goes_on ? digits + (is_digit(letter) ? 1 : 0) : 0;
    if (run > kLongestPlainRun && digits > 1) return true;
  }
  return false;
}

// Whether the next word is a secret or a host, as after "api_key" in "api_key=abc".
bool announces_secret(std::string_view word, bool is_assigned) {
  constexpr std::array<std::string_view, 11> kEndings{"sig",    "signature", "key",    "token",
                                                      "secret", "password",  "passwd", "authorization",
                                                      "host",   "hostname",  "ip"};
  std::string name = lowercase(word);
  if (name.ends_with(':')) name.pop_back();
  const bool is_option = word[0] == '-' && !is_digit(word[1]) && word != "->";
  if (is_option || name == "bearer" || name == "basic" || name == "resolve" || word == "ON") return true;
  return (is_assigned || word.ends_with(':') || contains(name, "api")) &&
         std::ranges::any_of(kEndings, [&](std::string_view ending) { return name.ends_with(ending); });
}

}  // namespace

std::string shown_error_line(std::string_view line) {
  std::string plain = without_colours(line.substr(0, 8 * kLongestShown));
  // What follows these is the same in every such error.
  for (const std::string_view tail : {" [repeated ", "If reserved ", " Process "})
    plain.resize(std::min(plain.find(tail), plain.size()));
  // subprocess names the whole command line.
  if (const std::size_t command = plain.find("Command '"); command != std::string::npos) {
    const std::size_t end = std::min(
        {plain.rfind("' returned"), plain.rfind("' timed out"), plain.rfind("' died"), plain.size()});
    plain.replace(command + 9, end - std::min(end, command + 9), "…");
  }
  shorten_home_folders(plain);

  std::string shown;
  bool hides_next = false;
  for (std::string_view rest = plain; !rest.empty();) {
    const std::string_view word = rest.substr(0, rest.find_first_of(kBetweenWords));
    rest.remove_prefix(word.size());
    if (word.size() > 1) {
      const bool is_assigned = rest.starts_with('=') || rest.starts_with("':") || rest.starts_with("\":");
      const bool announces = announces_secret(word, is_assigned);
      shown += (hides_next && !announces) || is_address(word) || is_random(word) ? "…" : word;
      hides_next = announces || (hides_next && word == "provided:");
    } else {
      shown += word;
    }
    shown += rest.substr(0, 1);
    rest.remove_prefix(std::min<std::size_t>(rest.size(), 1));
  }
  return shortened(printable(trimmed(shown)), kLongestShown);
}

}  // namespace rlinsight::log_view
