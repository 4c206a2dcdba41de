#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>

#include "rlinsight/base/error.h"
#include "rlinsight/base/text.h"
#include "support/decoded_png.h"
#include "views/timeline/findings.h"
#include "views/timeline/outputs/chart_style.h"
#include "views/timeline/outputs/outputs.h"
#include "views/timeline/png/activity.h"
#include "views/timeline/png/scene.h"

namespace rlinsight::picture {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::Not;

class TimelinePng : public ::testing::Test {
 protected:
  static constexpr Nanos kOrigin = 1'767'225'600 * kSecond;  // 2026-01-01

  // Workers and stages come into being as spans name them. Spans are added in order of start.
  Span& add_span(std::uint32_t worker, std::uint32_t stage, Nanos start_ms, Nanos end_ms) {
    while (timeline.workers.size() <= worker) {
      timeline.workers.push_back({.label = fmt::format("rank {}", timeline.workers.size())});
    }
    for (auto slot = static_cast<std::uint32_t>(timeline.stages.size()); slot <= stage; ++slot) {
      timeline.stages.push_back({.name = fmt::format("stage_{}", slot), .color = slot});
    }
    const Interval time{kOrigin + start_ms * kMillisecond, kOrigin + end_ms * kMillisecond};
    timeline.time = {kOrigin, std::max(timeline.time.end, time.end)};
    return timeline.spans.emplace_back(
        Span{.stage = stage, .worker = worker, .time = time, .in_job = time, .recorded = time});
  }

  [[nodiscard]] TimelineResult result() const { return {timeline, {.findings = findings, .replay = replay}}; }
  [[nodiscard]] Report report() const { return {diagnostics, {findings.begin(), findings.end()}}; }
  [[nodiscard]] Image picture(Size size = {1000, 1}) const {
    return decoded_png(timeline_png(result(), report(), size));
  }

  // The picture down to the time axis, without the legend's swatches.
  [[nodiscard]] Image plot(Size size = {1000, 1}) const {
    const Image whole = picture(size);
    Image upper(whole.width(), whole.height() - 80, kWhite);
    std::copy_n(&whole.at(0, 0), upper.width() * upper.height(), &upper.at(0, 0));
    return upper;
  }

  static PixelPatch patch_of(const Image& image, Color wanted) {
    return pixels_where(image, [wanted](Color color) { return color == wanted; });
  }

  std::vector<std::string> words() {
    std::vector<std::string> texts;
    for (const Label& label : lay_out(result(), report(), {1000, 1}, typesetter).labels)
      texts.push_back(label.text);
    return texts;
  }

  void expect_text_inside_and_apart(double width) {
    const Scene scene = lay_out(result(), report(), {width, 0.5}, typesetter);
    std::vector<Rect> taken;
    for (const Label& label : scene.labels) {
      const double length = typesetter.width(label.text, label.style.font);
      const double left = label.anchor.x - length * static_cast<int>(label.style.align) / 2;
      const double half = label.style.font.size / 2;
      const Rect box{left, label.anchor.y - half, left + length, label.anchor.y + half};
      EXPECT_TRUE(box.left >= 0 && box.right <= width && box.top >= 0 && box.bottom <= scene.height)
          << label.text;
      EXPECT_TRUE(std::ranges::none_of(taken, [&](const Rect& other) {
        return other.left < box.right && box.left < other.right && other.top < box.bottom &&
               box.top < other.bottom;
      })) << label.text;
      taken.push_back(box);
    }
  }

  Timeline timeline{.title = "run"};
  Diagnostics diagnostics;
  std::vector<TimelineFinding> findings;
  Replay replay;
  Typesetter typesetter;
};

TEST_F(TimelinePng, IsWidthTimesScaleWide) {
  add_span(0, 0, 0, 100);
  EXPECT_EQ(picture({2000, 2}).width(), 4000);
  EXPECT_EQ(picture({600, 1}).width(), 600);
  EXPECT_EQ(picture({777, 1.5}).width(), 1166);
  EXPECT_EQ(picture({100, 0.5}).width(), 50);
  EXPECT_THROW(timeline_png(result(), report(), {2'000'000'000, 1000}), Error);
}

TEST_F(TimelinePng, NamesTheCostliestFindingOfTheTimelineAndItsCulpritAmongManyRanks) {
  for (std::uint32_t rank = 0; rank < 1024; ++rank) add_span(rank, 0, 0, 100);
  const FindingKind of_another_view{"memory"};
  findings = {{{.kind = &of_another_view, .message = "Of another view."}},
              {{.kind = &finding_kinds::kStraggler, .message = "Rank 513 is slow."},
               Evidence{timeline.time, 0, 513},
               {513}},
              {{.kind = &finding_kinds::kIdleGap, .message = "Nothing runs."}, Evidence{timeline.time}}};
  EXPECT_THAT(words(), Contains("Costliest of 2 findings: Rank 513 is slow."));
  EXPECT_THAT(words(), Contains("rank 513: straggler"));
  EXPECT_THAT(words(), Not(Contains("rank 512")));
  findings[1].message = joined(std::vector<std::string>(200, "word"), " ");
  for (const double width : {600, 1300}) expect_text_inside_and_apart(width);
}

TEST_F(TimelinePng, TagsEveryCulpritOfAFinding) {
  for (std::uint32_t worker = 0; worker < 6; ++worker) {
    add_span(worker, 0, 0, 100).capture = worker;
    timeline.captures.push_back({.origin = {.host = worker < 4 ? "first" : "second"}});
    if (worker < 3) timeline.workers[worker].replica = worker / 2;
  }
  findings = {{{.kind = &finding_kinds::kLongTail}, Evidence{timeline.time, 0, 1}, {0, 1}},
              {{.kind = &finding_kinds::kClockSkew}, Evidence{timeline.time, std::nullopt, 4}, {4, 5}}};
  EXPECT_THAT(words(), ::testing::IsSupersetOf({"rank 0: long tail", "rank 1: long tail", "rank 2", "rank 3",
                                                "rank 4: clock skew", "rank 5: clock skew"}));
}

TEST_F(TimelinePng, PlacesBarsInProportionToTime) {
  add_span(0, 0, 0, 1000);
  add_span(1, 1, 250, 750);
  const Image image = plot();
  const PixelPatch whole = patch_of(image, stage_color(0));
  const PixelPatch half = patch_of(image, stage_color(1));
  EXPECT_GT(whole.width(), 850);
  EXPECT_NEAR(half.left - whole.left, whole.width() / 4.0, 1.5);
  EXPECT_NEAR(half.width(), whole.width() / 2.0, 1.5);
  EXPECT_GT(half.top, whole.bottom);
}

TEST_F(TimelinePng, DrawsTheCriticalPathOnItsWorkersRows) {
  for (std::uint32_t worker = 0; worker < 3; ++worker) add_span(worker, worker, 0, 1000);
  EXPECT_THAT(words(), Not(Contains("critical path")));
  const auto at = [](Nanos millis) { return kOrigin + millis * kMillisecond; };
  replay.paths = {{.legs = {{{at(0), at(250)}, 0}, {{at(250), at(1000)}, 2}}}};
  EXPECT_THAT(words(), ::testing::AllOf(Contains("critical path"), Not(Contains("inferred"))));
  const Image image = plot();
  const PixelPatch path = patch_of(image, kPathColor);
  const PixelPatch middle = patch_of(image, stage_color(1));
  const auto is_path = [&](double across, int y) {
    return image.at(middle.left + static_cast<int>(across * middle.width()), y) == kPathColor;
  };
  EXPECT_TRUE(path.top < middle.top && path.bottom > middle.bottom);
  EXPECT_TRUE(is_path(0.24, path.top + 1) && !is_path(0.26, path.top + 1));
  EXPECT_TRUE(!is_path(0.24, path.bottom - 1) && is_path(0.26, path.bottom - 1));
  replay.paths[0].legs[1].is_inferred = true;
  EXPECT_THAT(words(), Contains("inferred"));
  EXPECT_LT(patch_of(plot(), kPathColor).count, path.count * 0.8);
}

TEST_F(TimelinePng, ShowsWhenTheDeviceComputedCommunicatedCopiedAndIdled) {
  Span& span = add_span(0, 0, 0, 1000);
  span.has_device_data = true;
  span.activity = {{255, 0, 0}, {0, 255, 0}, {0, 0, 255}, {0, 0, 0}, {102, 153, 0}};
  const Image image = plot();
  const ActivityColors colors = activity_colors(stage_color(0));
  const PixelPatch bar = patch_of(image, colors.compute);
  const auto at = [&](double across, double up) {
    return image.at(bar.left + static_cast<int>(across * bar.width()),
                    bar.bottom - static_cast<int>(up * bar.height()));
  };
  EXPECT_EQ(at(0.1, 0.9), colors.compute);
  EXPECT_EQ(at(0.3, 0.5), colors.comm);
  EXPECT_EQ(at(0.5, 0.5), colors.copy);
  EXPECT_EQ(at(0.7, 0.5), colors.idle);
  EXPECT_EQ(at(0.9, 0.35), colors.compute);
  EXPECT_EQ(at(0.9, 0.47), colors.comm);
}

TEST_F(TimelinePng, MissingDeviceDataLooksNeitherIdleNorBusy) {
  Span& measured = add_span(0, 0, 0, 1000);
  measured.has_device_data = true;
  measured.activity = {{255, 0, 0}};
  add_span(1, 1, 0, 1000);
  const Image image = plot();
  const PixelPatch unknown = patch_of(image, stage_color(1));
  EXPECT_LT(patch_of(image, activity_colors(stage_color(1)).idle).count, 20);  // the edges of letters
  EXPECT_NEAR(unknown.count, unknown.width() * unknown.height() * 0.5, unknown.count * 0.3);
  EXPECT_THAT(words(), Contains("no device data"));
}

TEST_F(TimelinePng, NestedAndOverlappingSpansGetLanesOfTheirOwn) {
  add_span(0, 1, 0, 400);
  add_span(0, 0, 0, 1000);
  add_span(0, 2, 300, 600);
  add_span(0, 3, 400, 900);
  const Image image = plot();
  EXPECT_LT(patch_of(image, stage_color(0)).bottom, patch_of(image, stage_color(1)).top);
  EXPECT_LT(patch_of(image, stage_color(1)).bottom, patch_of(image, stage_color(2)).top);
  EXPECT_EQ(patch_of(image, stage_color(3)).top, patch_of(image, stage_color(1)).top);
}

TEST_F(TimelinePng, ShowsASpanOfNoLength) {
  add_span(0, 0, 0, 1'000'000);
  add_span(1, 1, 500'000, 500'000);
  EXPECT_EQ(patch_of(plot(), stage_color(1)).width(), 1);
}

TEST_F(TimelinePng, DropsNoneOfAThousandRowsThinnerThanAPixel) {
  // A staircase: each rank's only span is shorter than a pixel, and has a spot to itself.
  constexpr std::uint32_t kRanks = 1024;
  for (std::uint32_t rank = 0; rank < kRanks; ++rank)
    add_span(rank, 0, Nanos{rank} * 10, Nanos{rank} * 10 + 1);
  const Image image = plot({4000, 0.4});
  EXPECT_LE(image.height(), image.width() * 9 / 16);
  int marked_columns = 0;
  for (int x = 0; x < image.width(); ++x) {
    bool marked = false;
    for (int y = 0; y < image.height(); ++y) marked = marked || image.at(x, y).blue - image.at(x, y).red > 50;
    marked_columns += static_cast<int>(marked);
  }
  EXPECT_EQ(marked_columns, kRanks);
}

TEST_F(TimelinePng, KeepsTheDriverReadableAboveAThousandRanks) {
  add_span(0, 1, 0, 1000);
  timeline.workers[0].pool = Pool::Driver;
  for (std::uint32_t rank = 1; rank <= 1024; ++rank) add_span(rank, 0, 0, 1000);
  EXPECT_GE(patch_of(plot(), stage_color(1)).height(), 15);
  EXPECT_THAT(words(), Contains("Driver"));
  EXPECT_THAT(words(), Contains(HasSubstr("1,024 ranks")));
}

TEST_F(TimelinePng, CutsOutAnHourWithNoSpanAndSaysSo) {
  add_span(0, 0, 0, 1000);
  add_span(0, 1, 3'601'000, 3'603'000);
  const Image image = plot();
  const int first = patch_of(image, stage_color(0)).width();
  EXPECT_GT(first, 250);
  EXPECT_NEAR(patch_of(image, stage_color(1)).width(), 2 * first, 3);
  EXPECT_THAT(words(), Contains(HasSubstr("skips 60.0 min")));
  EXPECT_THAT(words(), Contains("3602.0"));
}

TEST_F(TimelinePng, APieceShorterThanATickStillSaysWhenItIs) {
  add_span(0, 0, 0, 4300);
  add_span(0, 1, 60'110, 60'200);
  EXPECT_THAT(words(), Contains("60.15"));
}

TEST_F(TimelinePng, SaysWhatItShows) {
  add_span(0, 0, 0, 4000);
  timeline.steps = {{.number = 7, .time = timeline.time}};
  EXPECT_THAT(words(),
              ::testing::IsSupersetOf({"Timeline: run", "rank 0", "stage_0", "stage_0  4.00 s",
                                       "Time (s) since 2026-01-01 00:00:00 UTC", "step 7  ·  4.00 s"}));
  EXPECT_THAT(words(), Not(Contains(::testing::AnyOf(HasSubstr("synthetic"), HasSubstr("lost")))));
  timeline.synthetic = true;
  diagnostics = {{.severity = Severity::Loss, .file = "a.json"},
                 {.severity = Severity::Warning, .file = "b.json"}};
  EXPECT_THAT(words(), Contains("synthetic data"));
  EXPECT_THAT(words(), Contains(HasSubstr("lost in 1 file.")));
}

TEST_F(TimelinePng, NoTextCollidesOrLeavesThePicture) {
  const std::string hostile =
      "训练阶段\n\x1b[31m\xff\u202e" + std::string(3000, 'W');  // NOLINT(misc-misleading-bidirectional)
  for (std::uint32_t i = 0; i < 600; ++i) {
    const Nanos start = i * 100 + i / 300 * 10'000'000;
    const Interval time = add_span(i % 3 == 0 ? 0 : i % 150, i % 60, start, start + 9000 / (1 + i % 40)).time;
    timeline.steps.push_back({.number = i, .time = time});
  }
  timeline.title = timeline.stages[3].name = timeline.workers[0].label = hostile;
  timeline.workers[0].pool = Pool::Driver;
  timeline.synthetic = true;
  diagnostics = {{.severity = Severity::Loss}};
  for (const double width : {600, 1000, 1600}) expect_text_inside_and_apart(width);
  EXPECT_LT(picture({600, 1}).height(), 900);
}

TEST_F(TimelinePng, DrawsATimelineOfOneInstantOrOfNothing) {
  EXPECT_EQ(picture().width(), 1000);
  add_span(0, 0, 0, 0);
  EXPECT_GT(patch_of(plot(), stage_color(0)).count, 0);
}

TEST_F(TimelinePng, KeepsAGapOfUpToTenTimesTheLongestBusyStretch) {
  add_span(0, 0, 0, 1000);
  add_span(0, 1, 11'000, 12'000);
  EXPECT_THAT(words(), Not(Contains(HasSubstr("skips"))));
  add_span(0, 1, 22'100, 23'000);
  EXPECT_THAT(words(), Contains(HasSubstr("skips 10.1 s")));
}

TEST_F(TimelinePng, NamesADriversBarAsTheLegendDoes) {
  add_span(0, 0, 0, 4000).role = "gen";
  timeline.workers[0].pool = Pool::Driver;
  EXPECT_THAT(words(), Contains("stage_0  4.00 s"));
}

TEST_F(TimelinePng, NoCommunicationRunsThroughALabel) {
  Span& span = add_span(0, 0, 0, 4000);
  span.has_device_data = true;
  for (int i = 0; i < 100; ++i)
    span.activity.insert(span.activity.end(), {{255, 0, 0}, {255, 0, 0}, {0, 255, 0}});
  const Scene scene = lay_out(result(), report(), {1000, 1}, typesetter);
  const auto label = std::ranges::find(scene.labels, "stage_0  4.00 s", &Label::text);
  ASSERT_NE(label, scene.labels.end());
  const Image image = picture();
  for (int x = 0; x < 70; ++x) {
    EXPECT_NE(image.at(static_cast<int>(label->anchor.x) + x, static_cast<int>(label->anchor.y) - 5),
              activity_colors(stage_color(0)).comm);
  }
}

}  // namespace
}  // namespace rlinsight::picture
