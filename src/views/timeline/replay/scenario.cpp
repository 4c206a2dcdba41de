#include "scenario.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "rlinsight/base/error.h"
#include "rlinsight/base/nearest.h"
#include "rlinsight/base/text.h"

namespace rlinsight {
namespace {

constexpr double kLargestFactor = 1000;
constexpr std::size_t kMostScenarios = 64;

class ScenarioParser {
 public:
  explicit ScenarioParser(std::string_view text) : text_(text) {}

  // A kernel's name can hold a plus, so only one after a factor joins two targets.
  [[nodiscard]] Scenario parse() const {
    Scenario scenario{std::string(trimmed(text_))};
    for (std::size_t start = 0; start <= text_.size();) {
      const std::size_t equals = text_.find('=', start);
      if (equals == std::string_view::npos) refuse("each target needs a factor");
      const std::size_t end = std::min(text_.find('+', equals), text_.size());
      Scaling& scaling = scenario.scalings.emplace_back(target_in(text_.substr(start, equals - start)));
      scaling.factor = factor_in(trimmed(text_.substr(equals + 1, end - equals - 1)), scaling.target);
      start = end + 1;
    }
    return scenario;
  }

 private:
  [[noreturn]] void refuse(std::string_view why) const {
    throw Error(fmt::format("{}: '{}' is no scenario: {}. Write a list such as "
                            "['comm=0.5','kernel:flash=0.7+host=0.5','rank:3=median'].",
                            kWhatIfKey, shortened(printable(text_), 100), why),
                ExitCode::Usage);
  }

  [[nodiscard]] Scaling target_in(std::string_view target) const {
    const std::vector<std::string> names{"comm", "host", "kernel", "op", "stage", "rank"};
    const std::size_t colon = target.find(':');
    const std::string name = lowercase(trimmed(target.substr(0, colon)));
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) {
      refuse(
          fmt::format("the targets are comm, host, kernel:TEXT, op:TEXT, stage:NAME and rank:N, and the "
                      "nearest is {}",
                      nearest_word(name, names)));
    }
    Scaling scaling{static_cast<Scaling::Target>(found - names.begin())};
    if (colon != std::string_view::npos) scaling.text = trimmed(target.substr(colon + 1));
    const bool stands_alone = scaling.target <= Scaling::Target::Host;
    if (stands_alone && colon != std::string_view::npos) refuse(name + " takes nothing after it");
    if (!stands_alone && scaling.text.empty()) refuse(name + " needs a colon, and after it which one");
    if (scaling.target == Scaling::Target::Rank) scaling.ranks = ranks_in(scaling.text);
    return scaling;
  }

  [[nodiscard]] NumberSet ranks_in(std::string_view list) const {
    NumberSet ranks;
    for (const std::string_view item : split(list, ',')) {
      const std::vector<std::string_view> bounds = split(item, '-');
      const auto first = bounds.empty() ? std::nullopt : parse_integer(trimmed(bounds.front()));
      const auto last = bounds.empty() ? std::nullopt : parse_integer(trimmed(bounds.back()));
      if (bounds.size() > 2 || !first || !last || *last < *first) refuse("ranks are written as 3 or 0-7,16");
      ranks.ranges.emplace_back(*first, *last);
    }
    return ranks;
  }

  [[nodiscard]] std::optional<double> factor_in(std::string_view word, Scaling::Target target) const {
    if (lowercase(word) == "median") {
      if (target != Scaling::Target::Rank) refuse("only a rank takes median as its factor");
      return std::nullopt;
    }
    double factor = 0;
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), factor);
    if (error == std::errc() && end == word.data() + word.size() && factor >= 0 && factor <= kLargestFactor)
      return factor;
    if (contains(word, "=")) refuse("targets are joined by +, and each scenario has its own quotes");
    refuse(fmt::format("a factor is a number from 0 to {} with a decimal point, and 0.5 halves a duration",
                       kLargestFactor));
  }

  std::string_view text_;
};

}  // namespace

std::vector<Scenario> parse_scenarios(const std::vector<std::string>& texts) {
  if (texts.size() > kMostScenarios) {
    throw Error(fmt::format("{} has {} scenarios, above the limit of {}. Divide them among several runs.",
                            kWhatIfKey, texts.size(), kMostScenarios),
                ExitCode::Usage);
  }
  std::vector<Scenario> scenarios;
  scenarios.reserve(texts.size());
  for (const std::string& text : texts) scenarios.push_back(ScenarioParser(text).parse());
  return scenarios;
}

}  // namespace rlinsight
