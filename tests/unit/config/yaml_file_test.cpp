#include <fmt/format.h>

#include <algorithm>

#include "support/config_fixture.h"

namespace rlinsight {
namespace {

std::string utf16_bytes(std::u16string_view text, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    bytes += static_cast<char>(big_endian ? unit / 256 : unit % 256);
    bytes += static_cast<char>(big_endian ? unit % 256 : unit / 256);
  }
  return bytes;
}

// What the Python recipe saves when only `timeline_parser` decides whether the timeline is wanted.
std::string recipe_configuration(std::string_view timeline_parser) {
  return fmt::format(R"(pipeline: {{type: OfflineInsightPipeline}}
input:
  path: ???
  rank_list: all
output: {{path: output}}
timeline:
  parser: {{type: {}}}
  visualizer: {{type: html, width: 1500, scale: 2}}
heatmap:
  parser: {{type: null, step: null, role: null}}
  visualizer: {{type: gmm_heatmap, dpi: 200, cmap: viridis, gmm_per_layer: 3}}
memory:
  parser: {{type: null, step: null, role: null}}
  visualizer: {{type: memory_html}}
)",
                     timeline_parser);
}

}  // namespace

using YamlFile = ConfigFixture;

TEST_F(YamlFile, PrecedenceIgnoresTheOrderOfArguments) {
  Strings arguments = {file("output: {path: from_file}\ntimeline: {parser: {type: nvtx}}\n"),
                       "output.path=from_override", "preset=timeline"};
  do {
    const Config config = load_config(arguments);
    EXPECT_EQ(config.text("output.path"), "from_override");
    EXPECT_EQ(config.text("timeline.parser.type"), "nvtx");
  } while (std::ranges::next_permutation(arguments).found);
}

TEST_F(YamlFile, LoadsTheRecipesSavedConfiguration) {
  const Config wanted = load_config({file(recipe_configuration("mstx"))});
  EXPECT_FALSE(wanted.has("input.path"));
  EXPECT_EQ(wanted.integer("timeline.visualizer.width"), 1500);
  EXPECT_THAT(wanted.named_views(), ElementsAre("timeline"));

  const Config unwanted = load_config({file(recipe_configuration("null"))});
  EXPECT_THAT(unwanted.named_views(), IsEmpty());
  EXPECT_EQ(unwanted.text("timeline.parser.type"), "auto");
}

TEST_F(YamlFile, APresetOrAKeyNamesItsView) {
  const auto names_timeline = [](const Strings& arguments) {
    return load_config(arguments).named_views().contains("timeline");
  };
  EXPECT_TRUE(names_timeline({"preset=timeline"}));
  EXPECT_TRUE(names_timeline({"timeline.visualizer.type=html"}));
  EXPECT_TRUE(names_timeline({file("timeline: {visualizer: {width: 900}}")}));
  EXPECT_TRUE(names_timeline({file("pipeline: {views: []}"), "timeline.parser.step=1"}));
  EXPECT_FALSE(names_timeline({"input.path=x", "timeline.parser.step=null"}));
  EXPECT_FALSE(names_timeline({file("timeline:\n  parser:\n")}));
  EXPECT_FALSE(names_timeline({file("pipeline: {views: []}\ntimeline: {parser: {type: torch}}")}));
  EXPECT_FALSE(names_timeline({"pipeline.views=[]", "preset=timeline"}));
}

TEST_F(YamlFile, ReadsWhatEditorsSave) {
  const std::u16string wide = u"\uFEFFoutput:\r\n  path: é算😀\r\n";
  const Strings files = {"\uFEFFoutput:\r\n  path: é算😀\r\n",
                         "output:\r  path: é算😀\r",
                         "# caf\xE9\n---\noutput.path: é算😀\n---\n",
                         utf16_bytes(wide, false),
                         utf16_bytes(wide, true),
                         utf16_bytes(wide.substr(1), false),
                         utf16_bytes(wide.substr(1), true),
                         utf16_bytes(u"\uFEFFoutput:\r  path: é算😀\r", false)};
  for (const std::string& bytes : files) EXPECT_EQ(load_config({file(bytes)}).text("output.path"), "é算😀");
}

TEST_F(YamlFile, HalfOfAUtf16CharacterIsNoLineEnd) {
  // U+4E0D and U+4E0A hold the bytes of a carriage return and a line feed.
  EXPECT_EQ(load_config({file(utf16_bytes(u"output.path: 不上", true))}).text("output.path"), "不上");
}

TEST_F(YamlFile, ScalarsTakeTheTypeOfTheirKey) {
  const Config config = load_config({file(R"(
input: {path: [007, 'null', 1.50], rank_list: [0, 2-3], allow_partial: Yes}
output: {path: '???'}
pipeline: {jobs: '08'}
)")});
  EXPECT_THAT(config.list("input.path"), ElementsAre("007", "null", "1.50"));
  EXPECT_EQ(config.text("input.rank_list"), "0,2-3");
  EXPECT_TRUE(config.flag("input.allow_partial"));
  EXPECT_EQ(config.text("output.path"), "???");
  EXPECT_EQ(config.integer("pipeline.jobs"), 8);
}

TEST_F(YamlFile, EmptyFilesAndSectionsSetNothing) {
  for (const char* text : {"", "# nothing\n", "---\n", "input:\ntimeline: {}\ngate:\n  # rules: []\n"}) {
    EXPECT_EQ(load_config({file(text)}).to_yaml(), load_config({}).to_yaml()) << text;
  }
}

TEST_F(YamlFile, FollowsAnchorsAndMergeKeys) {
  const Config config = load_config({file(R"(
x-slide: &slide {width: 1200, scale: 3}
input: {path: &runs [a, b]}
baseline: {path: *runs}
timeline:
  visualizer:
    scale: 1
    <<: *slide
)")});
  EXPECT_THAT(config.list("baseline.path"), ElementsAre("a", "b"));
  EXPECT_EQ(config.integer("timeline.visualizer.width"), 1200);
  EXPECT_EQ(config.number("timeline.visualizer.scale"), 1);
}

TEST_F(YamlFile, RefusalsNameTheLine) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"input:\n  pth: x\n", ":2: unknown key 'input.pth'. Did you mean input.path?"},
      {"input:\n\n  allow_partial: 3\n", ":3: input.allow_partial: '3' is not valid"},
      {"timelin:\n  parser: {type: null}\n", ":2: unknown key"},
      {"input:\n  path: a\ninput:\n  rank_list: 0\n", ":3: 'input' already stands on line 1"},
      {"input.path: a\ninput:\n  path: b\n", ":3: input.path: it is already set at"},
      {"input:\n  path: a\n---\noutput:\n  path: b\n", ":4: a second YAML document"},
      {"input:\n  path:\n    rank_list: 0\n", ":2: input.path takes a value"},
      {"input:\n  path: [a, [b]]\n", ":2: an item of input.path"},
      {"input:\n  path: a\n rank_list: 0\n", ":3: this is not valid YAML"},
      {"input:\n\tpath: a\n", ":2: the line is indented with a tab"},
      {utf16_bytes(u"\uFEFFinput:\n\tpath: a\n", false), ":2: the line is indented with a tab"},
      {"input:\n\u00A0\u00A0path: a\n", ":2: the line is indented with a no-break space"},
      {"input:\n  path: 'a\noutput:\n  path: b\n", ":2: a quote"},
      {"input:\n  path: caf\xE9\n", ":2: 'caf\uFFFD' is not UTF-8"},
      {"input:\n  path:\u00A0here\n", ":2: a no-break space stands at the colon"},
      {"```yaml\ninput:\n```\n", ":1: this is not valid YAML (unknown token): '```yaml'"},
      {"input: a\n", ":1: 'input' is a section"},
      {"input.path=a\n", ":1: expected lines of the form key: value"},
      {"config_path: other.yaml\n", ":1: config_path: one file cannot load another"},
      {"input: &loop\n  path: *loop\n", ":2: an alias stands inside its anchor"},
      {",", ":1: this is not valid YAML"},
      {"input: " + std::string(100, '[') + std::string(100, ']'), ":1: values are nested more than 32 deep"},
  };
  for (const auto& [text, message] : cases)
    EXPECT_THAT(refusal({file(text)}), HasSubstr("run.yaml" + message));
}

TEST_F(YamlFile, ExplainsABackslashInDoubleQuotes) {
  EXPECT_THAT(refusal({file(R"(input.path: "C:\Users\ada")")}), HasSubstr("write each backslash twice"));
  EXPECT_THAT(refusal({file(R"(input.path: "D:\data")")}), HasSubstr("write each backslash twice"));
}

TEST_F(YamlFile, RefusesWhatIsNoConfiguration) {
  EXPECT_THAT(refusal({"config_path=missing.yaml"}), HasSubstr("missing.yaml: cannot be read (No such file"));
  EXPECT_THAT(refusal({"config_path=."}), HasSubstr("Is a directory"));
  EXPECT_THAT(refusal({file(std::string("\x1F\x8B\x08\0", 4))}), HasSubstr("is not text"));
  for (const std::string& bytes :
       {std::string(64, '\0'), "output.path: a\n" + std::string(64, '\0'),
        "output.path: a" + std::string(64, '\0'), utf16_bytes(u"# a\routput.path: a\r", false)})
    EXPECT_THAT(refusal({file(bytes)}), HasSubstr("is not text"));
  EXPECT_THAT(refusal({file(std::string(2'000'000, '#'))}), HasSubstr("larger than 1 MiB"));

  std::string doubling = "x-0: &a0 [x, x]\n";
  for (int i = 1; i < 30; ++i) doubling += fmt::format("x-{0}: &a{0} [*a{1}, *a{1}]\n", i, i - 1);
  EXPECT_THAT(refusal({file(doubling)}), HasSubstr("aliases expand"));
}

TEST_F(YamlFile, EveryCutOfAFileLoadsOrIsRefused) {
  const std::string whole = recipe_configuration("'mstx'");
  for (std::size_t size = 0; size < whole.size(); ++size) {
    EXPECT_NO_THROW(refusal({file(whole.substr(0, size))}));
  }
}

}  // namespace rlinsight
