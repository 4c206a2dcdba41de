#include "rlinsight/draw/typesetter.h"

#include <gmock/gmock.h>

#include "rlinsight/base/text.h"
#include "support/decoded_png.h"

namespace rlinsight {
namespace {

std::string typeset_png(std::string_view text) {
  Image image(400, 40, kWhite);
  Typesetter().draw(image, {2, 28}, text, {20}, kInk);
  return encode_png(image);
}

TEST(Typesetter, MeasuresWithTheFontsOwnAdvances) {
  // Every digit of DejaVu Sans is 1303 of 2048 units wide.
  EXPECT_DOUBLE_EQ(Typesetter().width("0123456789", {2048}), 13030);
}

TEST(Typesetter, DrawsAsWideAsItMeasures) {
  const PixelPatch ink =
      pixels_where(decoded_png(typeset_png("actor_update")), [](Color c) { return c != kWhite; });
  EXPECT_NEAR(ink.width(), Typesetter().width("actor_update", {20}), 3);
}

TEST(Typesetter, ElidesTheMiddleToFit) {
  Typesetter typesetter;
  EXPECT_EQ(typesetter.elided("short", {12}, 100), "short");
  EXPECT_THAT(typesetter.elided("agent_loop_rollout_replica_17", {12}, 100),
              testing::MatchesRegex("agent.*….*_17"));
  EXPECT_EQ(typesetter.elided("anything", {12}, 5), "");
  for (int room = 0; room < 300; room += 7) {
    const std::string text = typesetter.elided("训练\xff\tстадия 😀 \U0010FFFD of a long name", {12}, room);
    EXPECT_LE(typesetter.width(text, {12}), room);
    EXPECT_EQ(valid_utf8(text), text);
  }
}

TEST(Typesetter, SpellsOutWhatItCannotDraw) {
  EXPECT_EQ(typeset_png("a\nb"), typeset_png("a\\x0ab"));
  EXPECT_EQ(typeset_png("\U0010FFFD"), typeset_png("\\U0010fffd"));
}

TEST(Typesetter, TellsChineseNamesApart) {
  EXPECT_NE(typeset_png("训练"), typeset_png("推理"));
#ifdef RLINSIGHT_HAS_CJK_FONT
  EXPECT_DOUBLE_EQ(Typesetter().width("训练", {20}), 40);
#endif
}

}  // namespace
}  // namespace rlinsight
