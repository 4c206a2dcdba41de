#include "support/config_fixture.h"

namespace rlinsight {

TEST(Overrides, DefaultsNeedNoArguments) {
  const Config config = load_config({});
  EXPECT_FALSE(config.has("input.path"));
  EXPECT_FALSE(config.has("pipeline.jobs"));
  EXPECT_FALSE(config.flag("input.allow_partial"));
  EXPECT_TRUE(config.number_set("input.rank_list").is_all());
  EXPECT_TRUE(config.number_set("timeline.parser.step").is_all());
  EXPECT_EQ(config.text("output.path"), "output");
  EXPECT_EQ(config.text("timeline.parser.type"), "auto");
  EXPECT_THAT(config.list("timeline.visualizer.type"), ElementsAre("html"));
  EXPECT_EQ(config.integer("timeline.visualizer.width"), 2000);
  EXPECT_EQ(config.number("timeline.visualizer.scale"), 2);
  EXPECT_EQ(config.number("baseline.min_delta_ms"), 1);
  EXPECT_THAT(config.named_views(), IsEmpty());
}

TEST(Overrides, PathsKeepTheirSpelling) {
  for (const std::string path : {"007", "1e3", "true", "a,b", "my run", "lr=1e-6/x", "run[0]", "[old]/run",
                                 "[a]/[b]", "bob's", "a{b", "$HOME", "a: #b", "算子", R"(a\b)"}) {
    const Config config = load_config({"input.path=" + path, "output.path=" + path});
    EXPECT_THAT(config.list("input.path"), ElementsAre(path));
    EXPECT_EQ(config.text("output.path"), path);
  }
}

TEST(Overrides, ReadsQuotesEscapesAndLists) {
  const std::vector<std::pair<std::string, Strings>> cases = {
      {"'null'", {"null"}},
      {R"("[a,b]")", {"[a,b]"}},
      {R"('it\'s')", {"it's"}},
      {R"('a\\b\\')", {R"(a\\b\)"}},
      {R"(\[a\,b\]\ )", {"[a,b] "}},
      {R"(\${x})", {"${x}"}},
      {"[a, b c ,]", {"a", "b c"}},
      {R"(['a,]', "b", c\,d, bob's, e[0,1]])", {"a,]", "b", "c,d", "bob's", "e[0,1]"}},
      {"[]", {}},
      {"null", {}},
  };
  for (const auto& [written, meant] : cases) {
    EXPECT_EQ(load_config({"input.path=" + written}).list("input.path"), meant) << written;
  }
}

TEST(Overrides, RulesStayWhole) {
  EXPECT_THAT(load_config({"gate.rules=['a.b<=5000', steps[0].c>=1.5]"}).list("gate.rules"),
              ElementsAre("a.b<=5000", "steps[0].c>=1.5"));
  EXPECT_THAT(load_config({"gate.rules=a[0,1].b<=2"}).list("gate.rules"), ElementsAre("a[0,1].b<=2"));
}

TEST(Overrides, WordListsNeedNoBrackets) {
  for (const std::string list : {"png,csv", "[png,csv]", "'png, csv'", "'[png,csv]'", "[png,csv,png]"}) {
    EXPECT_THAT(load_config({"timeline.visualizer.type=" + list}).list("timeline.visualizer.type"),
                ElementsAre("png", "csv"));
  }
}

TEST(Overrides, ReadsEverySpellingOfRanks) {
  using Ranges = decltype(NumberSet::ranges);
  const auto ranks = [](const std::string& text) {
    return load_config({"input.rank_list=" + text}).number_set("input.rank_list").ranges;
  };
  for (const char* text : {"0,1", "[0,1]", "'0, 1'", "['0','1']"}) {
    EXPECT_EQ(ranks(text), (Ranges{{0, 0}, {1, 1}})) << text;
  }
  EXPECT_EQ(ranks("0-7,016"), (Ranges{{0, 7}, {16, 16}}));
  EXPECT_THAT(ranks("all"), IsEmpty());
  for (const std::string text :
       {"7-0", "-1", "1-2-3", "0,,1", "1.5", "[]", "all,1", "99999999999999999999"}) {
    EXPECT_THAT(refusal({"input.rank_list=" + text}), HasSubstr("0-7,16")) << text;
  }
}

TEST(Overrides, TheLastWinsAndNullRestoresTheDefault) {
  EXPECT_EQ(load_config({"+output.path=a", "++output.path=b"}).text("output.path"), "b");
  EXPECT_EQ(load_config({"output.path=a", "output.path=null"}).text("output.path"), "output");
  EXPECT_EQ(load_config({"output.path=a", "~output.path"}).text("output.path"), "output");
  EXPECT_EQ(load_config({"pipeline.jobs=many", "pipeline.jobs=3"}).integer("pipeline.jobs"), 3);
}

TEST(Overrides, OnlyAFilterMayBeEmpty) {
  EXPECT_FALSE(load_config({"timeline.parser.step="}).has("timeline.parser.step"));
  EXPECT_FALSE(load_config({"timeline.parser.role="}).has("timeline.parser.role"));
  EXPECT_THAT(refusal({"baseline.path="}), HasSubstr("baseline.path: a value is empty"));
}

TEST(Overrides, ExpandsTheHomeFolder) {
  const ScopedVariable home("HOME", "/home/ada");
  EXPECT_THAT(load_config({"input.path=[~/run,~old,a/~]"}).list("input.path"),
              ElementsAre("/home/ada/run", "~old", "a/~"));
}

TEST(Overrides, BoundsThePictureAsAWhole) {
  EXPECT_EQ(refusal({"timeline.visualizer.width=8000"}), "accepted");
  EXPECT_THAT(refusal({"timeline.visualizer.width=8000", "timeline.visualizer.scale=3"}),
              HasSubstr("24000 pixels"));
}

TEST(Overrides, RefusalsSayWhatToWrite) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"input.pth=x", "Did you mean input.path?"},
      {"timeline.width=900", "Did you mean timeline.visualizer.width?"},
      {"rank_list=0", "Did you mean input.rank_list?"},
      {"config-path=x", "Did you mean config_path?"},
      {"timeline.parser=torch", "such as timeline.parser.type"},
      {"timeline.parser.type=Troch", "Did you mean torch?"},
      {"timeline.visualizer.type=html,pgn", "Did you mean png?"},
      {"preset=timelin", "Did you mean timeline?"},
      {"=x", "key=value"},
      {"pipeline.jobs=0", "an integer from 1 to 4096"},
      {"pipeline.jobs=1.5", "an integer"},
      {"timeline.visualizer.scale=nan", "a number"},
      {"timeline.visualizer.scale=1,5", "a number"},
      {"input.allow_partial=maybe", "true or false"},
      {"output.path=[a,b]", "one path"},
      {"input.path=[a,", "lacks a closing bracket"},
      {"input.path='a", "quote"},
      {"input.path=[a,null]", "cannot hold null"},
  };
  for (const auto& [argument, advice] : cases) EXPECT_THAT(refusal({argument}), HasSubstr(advice));
}

}  // namespace rlinsight
