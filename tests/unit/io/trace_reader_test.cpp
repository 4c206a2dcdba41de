#include "rlinsight/io/trace_reader.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <random>

#include "support/files.h"
#include "support/temp_folder.h"

namespace rlinsight {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

struct Seen {
  std::vector<std::string> events;  // "name start duration"
  std::vector<std::string> codes;
  std::map<std::string, std::string> header;
  bool lost = false;
};

Seen read_text(std::string_view bytes, std::size_t window = TextWindow::kDefaultSize) {
  testing::TempFolder folder;
  Seen seen;
  TraceReader reader(
      folder.write("trace", bytes),
      [&](std::string_view key, const JsonValue& value) { seen.header[std::string(key)] = value.raw; },
      window);
  for (TraceEvent event; reader.next(event);) {
    JsonRepairs repairs;
    seen.events.push_back(fmt::format("{} {} {}", decode_json_string(event.name, repairs),
                                      event.start.value_or(-1), event.duration.value_or(-1)));
    reader.count(repairs);
  }
  for (const Diagnostic& one : reader.diagnostics("trace")) seen.codes.push_back(one.code);
  seen.lost = any_loss(reader.diagnostics("trace"));
  return seen;
}

std::string event_text(std::string_view name, std::string_view args = R"("stream": 7)") {
  return fmt::format(
      R"({{"ph": "X", "name": "{}", "pid": 0, "tid": 7, "ts": 1.5, "dur": 2, "args": {{{}}}}})", name, args);
}

std::string trace_of(const std::vector<std::string>& events) {
  return fmt::format("{{\"traceEvents\": [\n{}\n], \"baseTimeNanoseconds\": 5}}", fmt::join(events, ",\n"));
}

void expect_repaired(const std::string& event, const std::string& name) {
  for (const std::size_t window : {std::size_t{7}, std::size_t{64}, TextWindow::kDefaultSize}) {
    const Seen seen = read_text(trace_of({event, event, event_text("sound"), event}), window);
    const std::string line = name + " 1500 2000";
    EXPECT_THAT(seen.events, ElementsAre(line, line, "sound 1500 2000", line)) << event;
    EXPECT_THAT(seen.codes, ::testing::Contains("repaired_json")) << event;
    EXPECT_FALSE(seen.lost) << event;
    EXPECT_EQ(seen.header.at("baseTimeNanoseconds"), "5");
  }
}

// Valid JSON made of the characters most likely to mislead a reader.
class RandomJson {
 public:
  explicit RandomJson(unsigned seed) : random_(seed) {}

  std::string text() {
    static const std::vector<std::string> kPieces{"\"", "\\", "}", "{",  "]",  "[", ",",           ":",
                                                  " ",  "ph", "é", "😀", "\n", "7", "\"},{\"ph\":"};
    std::string out;
    for (auto left = below(12); left > 0; --left) out += kPieces[below(kPieces.size())];
    return out;
  }

  nlohmann::ordered_json value(int depth) {  // NOLINT(misc-no-recursion)
    switch (below(depth > 0 ? 7 : 5)) {
      case 0:
        return below(2) == 0 ? nlohmann::ordered_json() : nlohmann::ordered_json(1e-7);
      case 1:
      case 2:
        return text();
      case 5:
        return nlohmann::ordered_json::array({value(depth - 1), value(depth - 1)});
      case 6:
        return {{text(), value(depth - 1)}};
      default:
        return random_();
    }
  }

  std::uint64_t below(std::uint64_t limit) { return random_() % limit; }

 private:
  std::mt19937_64 random_;
};

}  // namespace

TEST(TraceReader, ReadsValidJsonExactlyAtAnyWindowSizeAndIndentation) {
  for (unsigned seed = 0; seed < 300; ++seed) {
    RandomJson random(seed);
    nlohmann::ordered_json events = nlohmann::ordered_json::array();
    std::vector<std::string> expected;
    for (auto left = random.below(20); left > 0; --left) {
      const std::string name = random.text();
      const auto start = random.below(4'000'000'000'000'000'000) >> random.below(60);
      const auto duration = random.below(1'000'000'000);
      events.push_back({{"ph", "X"},
                        {"name", name},
                        {"pid", 1},
                        {"x" + random.text(), random.value(0)},
                        {"ts", fmt::format("{}.{:03}", start / 1000, start % 1000)},
                        {"args", {{random.text(), random.value(2)}, {"z", random.value(0)}}},
                        {"dur", static_cast<double>(duration) / 1000}});
      expected.push_back(fmt::format("{} {} {}", name, start, duration));
    }
    const nlohmann::ordered_json trace{
        {"before", random.value(3)}, {"traceEvents", events}, {"after", random.value(3)}};
    const std::string text =
        (seed % 2 == 0 ? trace : events).dump(static_cast<int>(seed % 5) - 1, ' ', seed % 3 == 0);
    const Seen seen = read_text(seed % 7 == 0 ? testing::gzipped(text) : text,
                                4 + random.below(seed % 4 == 0 ? 9000 : 200));
    ASSERT_EQ(seen.events, expected) << "seed " << seed;
    ASSERT_THAT(seen.codes, IsEmpty()) << "seed " << seed;
  }
}

TEST(TraceReader, RepairsBadlyQuotedNames) {
  for (const std::string name :
       {R"(say "hi")", R"(size 3" tile)", R"(f("a", "b"))", R"({"a": "b", "c": 1})",
        R"([{"a": "b"}, {"c": "d"}])", R"(x"})", R"(C:\Users\tom\model.py)", R"(C:\dir\)", "a\tb\x01"}) {
    expect_repaired(event_text(name), name);
  }
  expect_repaired(event_text("a\xFF"), "a\uFFFD");
}

TEST(TraceReader, RepairsBadArguments) {
  for (const char* args :
       {R"("bw": N/A, "x": -inf, "y": nan)", R"("Process Group Description": , "stream": 7)",
        R"("stream": 7, )", R"("last": )", "\"a\": \n \"b\": 1", R"("shape": "3" tile")",
        R"("a": 1, , "b": 2)", R"("path": "C:\")"}) {
    expect_repaired(event_text("k", args), "k");
  }
}

TEST(TraceReader, FindsTheBaseTimeBehindBrokenValues) {
  for (const char* junk : {R"("note": "say /"hi/"")", R"("INFO": ["said "stop", "go" twice"])",
                           R"("note": {{{ "x)", R"("a": 1})", "333"}) {
    const Seen seen = read_text(fmt::format(
        "{{{0},\n\"traceEvents\": [{1}], {0},\n\"baseTimeNanoseconds\": 5}}", junk, event_text("k")));
    EXPECT_THAT(seen.events, ElementsAre("k 1500 2000")) << junk;
    EXPECT_EQ(seen.header.count("baseTimeNanoseconds"), 1U) << junk;
    EXPECT_FALSE(seen.lost) << junk;
  }
}

TEST(TraceReader, EmptyArgumentsAfterTheRealOnesAreNoDamage) {
  const Seen seen = read_text(
      trace_of({R"({"name": "k", "ts": 1.5, "dur": 2, "args": {"stream": 7}, "ph": "X", "args": {}})"}));
  EXPECT_THAT(seen.events, ElementsAre("k 1500 2000"));
  EXPECT_FALSE(seen.lost);
}

TEST(TraceReader, ACutAtAnyByteGivesAPrefixAndIsReported) {
  const std::string text =
      trace_of({event_text("a"), event_text(R"(b\"})"), event_text("c"), event_text("d")});
  const std::vector<std::string> all{"a 1500 2000", "b\"} 1500 2000", "c 1500 2000", "d 1500 2000"};
  for (const std::string& bytes : {text, testing::gzipped(text)}) {
    for (std::size_t size = 0; size < bytes.size(); ++size) {
      const Seen seen = read_text(bytes.substr(0, size), 50);
      ASSERT_EQ(seen.events, std::vector(all.begin(), all.begin() + std::ssize(seen.events))) << size;
      ASSERT_TRUE(seen.lost || seen.events == all) << size;
      ASSERT_FALSE(seen.codes.empty()) << size;
    }
  }
}

TEST(TraceReader, AnArrayWithoutItsBracketLosesNothing) {
  for (const char* ending : {"", ",]", ",\n]\n"}) {
    const Seen seen = read_text("[" + event_text("a") + "," + event_text("b") + ending);
    EXPECT_EQ(seen.events.size(), 2U);
    EXPECT_FALSE(seen.lost);
    EXPECT_EQ(seen.codes.size(), 1U);
  }
}

TEST(TraceReader, AnArrayThatEndsAfterACommaIsCut) {
  for (const std::string& text : {"[" + event_text("a") + ",", "[" + event_text("a") + ",\n  "})
    EXPECT_THAT(read_text(text).codes, ElementsAre("cut_file")) << text;
}

TEST(TraceReader, LostBytesThatJoinTwoEventsAreALoss) {
  const std::string start = R"({"ph": "X", "name": "b", "pid": 0, "tid": 7, "ts": 1, "dur": 2)";
  for (const char* rest :
       {R"(, "args": {"deviispatch Task"}})", R"(, "args": {"stream":"dur":7}})",
        R"(, "args": {"a": 1, "k"}})", R"(, "args": {"a": 1, "bk", "c": 2}})",
        R"(, "args": {"grid": [1, 7, "c": 2}})", R"(, "args": {"stream": 7, 1, 1], "c": 2}})",
        R"(, "args": {"stream": 7: 5}})", R"(, "args": {"kind": "Dispa": 7, "kind": "Task"}})",
        R"(, "args": {"kind": "Dispa7, "to": "x"}})",
        R"(, "args": {"a long key that passes the first thirty-two bytes": [1, 2], "nor a value"}})",
        R"(, "tid": 7, "ts": 9, "dur": 2})", R"(, "cat": "kern "name": "gemm"})"}) {
    const Seen seen = read_text(trace_of({event_text("a"), start + rest, event_text("c")}));
    EXPECT_THAT(seen.events, ElementsAre("a 1500 2000", "c 1500 2000")) << rest;
    EXPECT_THAT(seen.codes, ElementsAre("bad_record")) << rest;
  }
}

TEST(TraceReader, EventsAfterTheEndAreALoss) {
  const std::string longer = trace_of({event_text("old"), event_text("old"), event_text("old")});
  const std::string shorter = trace_of({event_text("a")});
  const Seen seen = read_text(shorter + longer.substr(shorter.size()));
  EXPECT_THAT(seen.events, ElementsAre("a 1500 2000"));
  EXPECT_THAT(seen.codes, ElementsAre("bad_record"));
}

TEST(TraceReader, GarbageCostsOnlyTheEventThatItHits) {
  for (const std::string& bad :
       {std::string(100, '\0'), std::string(R"({"ph": "X", "name": "lost quote, "pid": 0})"),
        event_text("deep", "\"a\": " + std::string(100'000, '[') + std::string(100'000, ']'))}) {
    const Seen seen = read_text(trace_of({event_text("a"), bad, event_text("b"), event_text("c")}));
    EXPECT_THAT(seen.events, ElementsAre("a 1500 2000", "b 1500 2000", "c 1500 2000"));
    EXPECT_TRUE(seen.lost);
  }
}

TEST(TraceReader, AZeroedBlockIsALossWhereverItFalls) {
  const std::string text =
      R"({"note": "a header value", )" + trace_of(std::vector(4, event_text("k"))).substr(1);
  for (std::size_t at = 0; at + 100 < text.size(); ++at) {
    ASSERT_TRUE(read_text(std::string(text).replace(at, 100, 100, '\0')).lost) << at;
  }
}

TEST(TraceReader, ABadLastEventIsNoCutAndKeepsWhatFollows) {
  const Seen seen = read_text(trace_of({event_text("a"), "{garbage}"}));
  EXPECT_THAT(seen.codes, ElementsAre("bad_record"));
  EXPECT_EQ(seen.header.at("baseTimeNanoseconds"), "5");
}

TEST(TraceReader, ASecondTraceInTheFileIsNotMixedIn) {
  const Seen seen = read_text(trace_of({event_text("a")}) + trace_of({event_text("b")}));
  EXPECT_THAT(seen.events, ElementsAre("a 1500 2000"));
  EXPECT_TRUE(seen.lost);
}

TEST(TraceReader, StopsAtAnEventBeyondTheSizeLimit) {
  const Seen seen = read_text(trace_of({event_text("a"), event_text(std::string(kMaxRecordBytes, 'x'))}));
  EXPECT_THAT(seen.events, ElementsAre("a 1500 2000"));
  EXPECT_THAT(seen.codes, ElementsAre("over_limit"));
}

TEST(TraceReader, JoinsGzipMembersAndChecksTheirSums) {
  const std::string text = "\xEF\xBB\xBF" + trace_of({event_text("a"), event_text("b")});
  std::string bytes = testing::gzipped(text.substr(0, 40)) + testing::gzipped(text.substr(40));
  EXPECT_EQ(read_text(bytes + std::string(9, '\0')).events.size(), 2U);
  EXPECT_THAT(read_text(bytes).codes, IsEmpty());
  bytes[bytes.size() - 6] ^= 1;
  EXPECT_THAT(read_text(bytes).codes, ElementsAre("corrupt_file"));
}

TEST(Microseconds, KeepEveryDigit) {
  EXPECT_EQ(parse_microseconds("1773285904640626.314"), 1'773'285'904'640'626'314);
  EXPECT_EQ(parse_microseconds("1.7732859046406263e+15"), 1'773'285'904'640'626'300);
  EXPECT_EQ(parse_microseconds("83334.91699999"), 83'334'917);
  EXPECT_EQ(parse_microseconds("5e-4"), 1);
  EXPECT_EQ(parse_microseconds("1e-30"), 0);
  EXPECT_EQ(parse_microseconds("-2"), -2000);
  for (const char* bad : {"", "nan", "1e", "1e99", "98446744073709551615", "1.2.3"})
    EXPECT_FALSE(parse_microseconds(bad)) << bad;
}

}  // namespace rlinsight
