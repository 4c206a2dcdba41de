#include "views/log/readers/items.h"

#include <gmock/gmock.h>

#include <random>

#include "views/log/readers/cues.h"

namespace rlinsight::log_view {
namespace {

TEST(Items, ANumberIsWhatStrtodReads) {
  std::mt19937_64 random(1);  // NOLINT(cert-msc51-cpp, cert-msc32-c): the test must repeat
  const auto digits = [&](std::size_t count) {
    std::string text;
    while (text.size() < count) text += static_cast<char>('0' + random() % 10);
    return text;
  };
  const std::array tails{"", " - next:1.25", ")", "e-06, ", "\xE2\x94\x82 more text", ":", "/"};
  for (int round = 0; round < 20'000; ++round) {
    const std::string text = (round % 5 == 0 ? "-" : "") + digits(1 + random() % 12) +
                             (round % 7 == 0 ? "" : "." + digits(random() % 20)) +
                             tails.at(random() % tails.size());
    char* end = nullptr;
    const double wanted = std::strtod(text.c_str(), &end);
    std::string_view rest = text;
    EXPECT_DOUBLE_EQ(take_number(rest).value_or(kNotLogged), wanted) << text;
    EXPECT_EQ(rest, end) << text;
  }
}

TEST(Items, ClocksOfSchedulersAndLoggers) {
  // date -u -d '2025-11-23 01:16:25' +%s
  for (const char* line : {"2025-11-23T01:16:25.5Z", "(Actor pid=2031) [2025-11-23 01:16:25.500] a.py",
                           "20251123-01:16:25.5 StatsLogger"})
    EXPECT_EQ(clock_in(line), 1763860585.5) << line;
  for (const char* line : {"(TaskRunner pid=2025112301)", "2025-13-23 01:16:25", "1/29 [20:08<22:56:00]"})
    EXPECT_TRUE(std::isnan(clock_in(line))) << line;
}

TEST(Cues, AreFoundAtAnyPlace) {
  for (std::size_t before = 0; before < 9; ++before) {
    const std::string line = std::string(before, 's') + "step:";
    EXPECT_EQ(find_cue(line, 0).value_or(CueHit{}).end, line.size());
    EXPECT_FALSE(find_cue(line, before + 1).has_value());
  }
}

}  // namespace
}  // namespace rlinsight::log_view
