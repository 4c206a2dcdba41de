#include <fmt/format.h>
#include <gtest/gtest.h>

#include "rlinsight/base/byte_size.h"
#include "rlinsight/base/text.h"
#include "rlinsight/base/time.h"
#include "support/rules.h"

namespace rlinsight {

TEST(SharedRules, Durations) {
  for (const auto& row : rule_cases("durations"))
    EXPECT_EQ(human_duration(row.at("nanos")), row.at("text").get<std::string>());
}

TEST(SharedRules, ByteSizes) {
  for (const auto& row : rule_cases("byte_sizes"))
    EXPECT_EQ(byte_size_text(row.at("bytes")), row.at("text").get<std::string>());
}

TEST(SharedRules, Counts) {
  for (const auto& row : rule_cases("counts"))
    EXPECT_EQ(counted(row.at("count"), row.at("noun").get<std::string>()), row.at("text").get<std::string>());
}

TEST(SharedRules, ShortenedTexts) {
  for (const auto& row : rule_cases("shortened_texts")) {
    EXPECT_EQ(shortened(row.at("text").get<std::string>(), row.at("most")),
              row.at("shortened").get<std::string>());
  }
}

// Percentages and ratios come straight from fmt, so these two pin the rounding that the pages imitate.
TEST(SharedRules, FixedDecimals) {
  for (const auto& row : rule_cases("fixed_decimals")) {
    EXPECT_EQ(fmt::format("{:.{}f}", row.at("value").get<double>(), row.at("decimals").get<int>()),
              row.at("text").get<std::string>());
  }
}

TEST(SharedRules, SignificantDigits) {
  for (const auto& row : rule_cases("significant_digits")) {
    EXPECT_EQ(fmt::format("{:.{}g}", row.at("value").get<double>(), row.at("digits").get<int>()),
              row.at("text").get<std::string>());
  }
}

}  // namespace rlinsight
