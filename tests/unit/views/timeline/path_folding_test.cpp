#include <gtest/gtest.h>

#include "support/rules.h"
#include "views/timeline/outputs/folded_legs.h"
#include "views/timeline/png/path_marks.h"

namespace rlinsight::path_folding_test {
namespace {

// Each pair is a worker and a length. The legs follow each other from time 0.
std::vector<PathLeg> legs_on(const std::vector<std::pair<std::uint32_t, Nanos>>& pieces) {
  std::vector<PathLeg> legs;
  Nanos now = 0;
  for (const auto& [worker, length] : pieces) {
    legs.emplace_back(PathLeg{{now, now + length}, worker}).split[PathClass::Host] = length;
    now += length;
  }
  return legs;
}

TEST(PathFolding, JoinsShortLegsAndKeepsLongOnes) {
  std::vector<PathLeg> legs = legs_on({{7, 3}, {2, 4}, {7, 2}, {9, 1}, {1, 5}, {3, 10}, {4, 1}});
  legs[3].is_inferred = true;
  const std::vector<FoldedLeg> folded = folded_legs(legs, 10);
  ASSERT_EQ(folded.size(), 4);
  const FoldedLeg& first = folded[0];
  EXPECT_EQ(std::tuple(first.count, first.worker, first.first_worker, first.last_worker),
            std::tuple(4, 7, 2, 9));
  EXPECT_EQ(std::tuple(first.time.end, first.split[PathClass::Host], first.is_inferred),
            std::tuple(10, 10, true));
  EXPECT_EQ(std::tuple(folded[2].count, folded[2].worker, folded[2].time.start), std::tuple(1, 3, 15));
}

TEST(PathFolding, BoundsTheLegsOfAPage) {
  std::vector<std::pair<std::uint32_t, Nanos>> pieces(1000);
  for (std::uint32_t i = 0; i < pieces.size(); ++i) pieces[i] = {i, i % 2 == 0 ? 1 : 199};
  const Replay replay{.paths = {{.legs = legs_on(pieces)}}, .totals = {.length = 100'000}};
  EXPECT_EQ(folding_length(replay, 1000), 0);
  for (const std::size_t most : {999, 600, 10})
    EXPECT_LE(folded_legs(replay.paths[0].legs, folding_length(replay, most)).size(), most + 1);
}

nlohmann::json as_rule_rows(const std::vector<picture::PlacedLeg>& lines) {
  nlohmann::json rows = nlohmann::json::array();
  for (const picture::PlacedLeg& line : lines) {
    rows.push_back({line.left, line.right, line.y});
    if (line.is_inferred) rows.back().push_back("inferred");
  }
  return rows;
}

TEST(SharedRules, PathMarks) {
  for (const auto& row : rule_cases("path_marks")) {
    std::vector<picture::PlacedLeg> legs;
    for (const auto& leg : row.at("legs")) legs.push_back({leg.at(0), leg.at(1), leg.at(2), leg.size() > 3});
    const picture::PathMarks marks = picture::path_marks(legs);
    nlohmann::json links = nlohmann::json::array();
    for (const picture::PathLink& link : marks.links)
      links.push_back({link.x, link.top, link.bottom, picture::link_opacity(marks.links, links.size())});
    EXPECT_EQ(as_rule_rows(marks.strokes), row.at("strokes")) << row.at("why");
    EXPECT_EQ(as_rule_rows(marks.bridges), row.value("bridges", nlohmann::json::array())) << row.at("why");
    EXPECT_EQ(links, row.at("links")) << row.at("why");
  }
}

}  // namespace
}  // namespace rlinsight::path_folding_test
