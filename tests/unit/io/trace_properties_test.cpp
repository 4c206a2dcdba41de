// Seeded properties of the trace reader, with nlohmann_json as the judge of what a text means.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <random>

#include "io/plain_event.h"
#include "rlinsight/base/parallel.h"
#include "rlinsight/io/trace_reader.h"
#include "support/files.h"
#include "support/temp_folder.h"

namespace rlinsight {
namespace {

using nlohmann::json;

// Writes valid traces as text, so that blanks, the order of keys and the spelling of values all vary.
class RandomTraceText {
 public:
  explicit RandomTraceText(unsigned seed) : random_(seed), layout_(static_cast<Layout>(seed % 4)) {}

  std::string trace(std::size_t events) {
    std::string list = "[";
    for (std::size_t i = 0; i < events; ++i) list += (i == 0 ? "" : ",") + gap("\n  ", " ") + event();
    list += gap("\n  ", "") + "]";
    if (below(3) == 0) return list;
    return object({member("before", value(3)), member("traceEvents", list), member("after", value(3))});
  }

  std::string event() {
    const auto id = [this] { return pick({digits(18), digits(7), "-" + digits(2), text()}); };
    std::vector<std::string> members{member("ph", pick({R"("X")", R"("X")", R"("f")", R"("(")"})),
                                     member("id", id()),
                                     member("cat", text()),
                                     member("name", text()),
                                     member("pid", id()),
                                     member("tid", id()),
                                     member("ts", time()),
                                     member("dur", time()),
                                     member(pick({"bp", "s", "names", "t"}), value(0)),
                                     member("args", arguments(2))};
    std::erase_if(members, [this](const std::string&) { return below(12) == 0; });
    if (below(3) == 0) std::ranges::shuffle(members, random_);
    return object(members);
  }

  std::size_t below(std::size_t limit) { return random_() % limit; }

 private:
  enum class Layout : std::uint8_t { Kineto, Python, Compact, Wild };

  std::string pick(const std::vector<std::string>& choices) { return choices[below(choices.size())]; }

  std::string gap(const std::string& kineto, const std::string& python) {
    if (layout_ == Layout::Wild) return pick({"", "", " ", "  ", "\n", "\r\n\t", kineto});
    if (layout_ == Layout::Compact) return "";
    return layout_ == Layout::Kineto ? kineto : python;
  }
  std::string rare_gap() { return below(8) == 0 ? gap("", "") : ""; }

  std::string digits(std::size_t most) { return std::to_string(random_()).substr(0, 1 + below(most)); }

  std::string text() {
    static const std::vector<std::string> kPlain{"aten::", "7", "x y"};
    static const std::vector<std::string> kMisleading{R"(\")",
                                                      R"(\\)",
                                                      "}",
                                                      "{",
                                                      "]",
                                                      "[",
                                                      ",",
                                                      ":",
                                                      " ,",
                                                      "é",
                                                      R"(\ud83d\ude00)",
                                                      R"(\n)",
                                                      R"(\/)",
                                                      R"(\u0022)",
                                                      R"(\"},{\"ph\":)",
                                                      R"(}, {)"};
    const bool plain = below(4) > 0;
    // Some are longer than a few vectors, as a call stack is.
    std::string out = "\"" + std::string(below(8) == 0 ? below(150) : 0, 'a');
    for (auto left = below(8); left > 0; --left) out += pick(plain ? kPlain : kMisleading);
    return out + "\"";
  }

  // At most 13 digits, so that the judge's doubles are exact to the nanosecond.
  std::string time() {
    const std::string whole = digits(9);
    return pick({whole, whole + "." + digits(3), whole + ".00" + digits(1),
                 "\"" + whole + "." + digits(3) + "\"", digits(3) + "." + digits(3) + pick({"e2", "E+3"}),
                 whole + "e-2", "-" + whole, "0"});
  }

  std::string member(const std::string& key, const std::string& content) {
    return "\"" + key + "\"" + rare_gap() + ":" + gap(" ", " ") + content + rare_gap();
  }

  std::string object(const std::vector<std::string>& members) {
    std::string out = "{" + gap("\n    ", "");
    for (const std::string& one : members)
      out += (&one == members.data() ? "" : "," + gap(below(3) == 0 ? "\n    " : " ", " ")) + one;
    return out + gap("\n  ", "") + "}";
  }

  // NOLINTBEGIN(misc-no-recursion)
  std::string arguments(int depth) {
    std::vector<std::string> members;
    for (auto left = below(5); left > 0; --left)
      members.push_back(member(pick({"ts", "a b", "k"}) + std::to_string(left), value(depth)));
    return object(members);
  }

  std::string value(int depth) {
    const std::size_t kind = below(depth > 0 ? 12 : 9);
    if (kind == 0) return pick({"null", "true", "1e-7", "-0.5", "[]", "{}"});
    if (kind < 9) return kind < 4 ? text() : digits(18);
    return kind == 9 ? arguments(depth - 1)
                     : "[" + value(depth - 1) + "," + gap(" ", " ") + value(depth - 1) + "]";
  }
  // NOLINTEND(misc-no-recursion)

  std::mt19937_64 random_;
  Layout layout_;
};

struct Reading {
  std::vector<json> events;
  json header = json::object();
  std::vector<std::string> messages;
};

Reading read_by_judge(const std::string& text) {
  Reading reading;
  const json parsed = json::parse(text);
  for (const json& event : parsed.is_array() ? parsed : parsed.at("traceEvents")) {
    json& row = reading.events.emplace_back();
    for (const char* key : {"ph", "cat", "name", "pid", "tid"}) {
      const json field = event.value(key, json(""));
      row.push_back(field.is_string() ? field.get<std::string>() : field.dump());
    }
    for (const char* key : {"ts", "dur"}) {
      const json field = event.value(key, json());
      const json number = field.is_string() ? json::parse(field.get<std::string>()) : field;
      row.push_back(number.is_null() ? json() : json(std::llround(number.get<double>() * 1000)));
    }
    row.push_back(event.value("args", json()));
  }
  if (parsed.is_object()) reading.header = {{"before", parsed.at("before")}, {"after", parsed.at("after")}};
  return reading;
}

json meaning_of(std::string_view raw) {
  const json parsed = json::parse(raw, nullptr, false);
  return parsed.is_discarded() ? json(std::string(raw)) : parsed;
}

json row_of(const TraceEvent& event) {
  json row = json::array({event.phase == 0 ? "" : std::string(1, event.phase)});
  for (const std::string_view text : {event.category, event.name, event.pid, event.tid})
    row.push_back(decode_json_string(text));
  for (const auto& time : {event.start, event.duration}) row.push_back(time ? json(*time) : json());
  row.push_back(event.args.empty() ? json() : meaning_of(event.args));
  return row;
}

// The jobs beyond the first read ahead.
Reading read_by_reader(const std::string& bytes, std::size_t window, unsigned jobs) {
  static testing::TempFolder folder;
  Reading reading;
  const auto visit_header = [&](std::string_view key, const JsonValue& value) {
    reading.header[std::string(key)] =
        value.is_string ? json(decode_json_string(value.raw)) : meaning_of(value.raw);
  };
  parallel_for(1, jobs, [&](std::size_t) {
    const auto path = folder.write("trace", bytes);
    TraceReader reader(path, visit_header, window);
    std::filesystem::remove(path);  // some file systems flush a file that is written over
    for (TraceEvent event; reader.next(event);) reading.events.push_back(row_of(event));
    for (const Diagnostic& one : reader.diagnostics("trace")) reading.messages.push_back(one.message);
  });
  return reading;
}

}  // namespace

TEST(TraceProperties, AgreesWithNlohmannAtAnyWindowSizeInParallelOrNot) {
  for (unsigned seed = 0; seed < 60; ++seed) {
    RandomTraceText random(seed);
    const std::string text = random.trace(random.below(40));
    const Reading expected = read_by_judge(text);
    for (const std::size_t window :
         {4 + random.below(60), 300 + random.below(2000), TextWindow::kDefaultSize}) {
      const Reading seen =
          read_by_reader(seed % 3 == 0 ? testing::gzipped(text) : text, window, 1 + seed % 5);
      ASSERT_EQ(seen.events, expected.events) << "seed " << seed << ", window " << window;
      ASSERT_EQ(seen.header, expected.header) << "seed " << seed << ", window " << window;
      ASSERT_THAT(seen.messages, ::testing::IsEmpty()) << "seed " << seed << ", window " << window;
    }
  }
}

// A processor runs only one of the two through the reader.
TEST(TraceProperties, VectorsOfEitherWidthAgreeWithNlohmann) {
  std::size_t taken = 0;
  for (unsigned seed = 0; seed < 1000; ++seed) {
    const std::string one = RandomTraceText(seed).event();
    const std::string text = "," + one + "," + std::string(TextWindow::kPadding, '\0');
    TraceEvent portable;
    TraceEvent fastest;
    const char* const end = scan_plain_event_portably(text.data(), portable);
    ASSERT_EQ(scan_plain_event(text.data(), fastest), end) << one;
    if (end == nullptr) continue;
    ++taken;
    const json expected = read_by_judge("[" + one + "]").events.at(0);
    ASSERT_EQ(row_of(portable), expected) << one;
    ASSERT_EQ(row_of(fastest), expected) << one;
  }
  EXPECT_GT(taken, 30U);
}

TEST(TraceProperties, ACutAtAnyByteGivesAGrowingPrefixAndIsReported) {
  for (unsigned seed = 0; seed < 6; ++seed) {
    RandomTraceText random(seed);
    const std::string text = random.trace(3);
    const std::vector<json> all = read_by_judge(text).events;
    const std::string bytes = seed < 4 ? text : testing::gzipped(text);
    std::size_t kept = 0;
    for (std::size_t size = 0; size < bytes.size(); ++size) {
      const Reading seen = read_by_reader(bytes.substr(0, size), 4 + random.below(600), 1 + size % 2);
      SCOPED_TRACE(fmt::format("seed {}, cut after {} bytes", seed, size));
      ASSERT_GE(seen.events.size(), kept);
      kept = seen.events.size();
      ASSERT_LE(kept, all.size());
      ASSERT_TRUE(std::equal(seen.events.begin(), seen.events.end(), all.begin()));
      ASSERT_FALSE(seen.messages.empty());
    }
    EXPECT_EQ(kept, all.size()) << "only the last byte is missing; seed " << seed;
  }
}

TEST(TraceProperties, DamageIsReadAlikeInParallelAndAlone) {
  constexpr std::array kHarmful{'"', '{', '}', '[', ']', ',', ':', '\\', ' ', '\0', 'x'};
  for (unsigned seed = 0; seed < 40; ++seed) {
    RandomTraceText random(seed);
    std::string bytes = random.trace(40);
    for (int faults = 0; faults < 6; ++faults)
      bytes[random.below(bytes.size())] = kHarmful[random.below(kHarmful.size())];
    if (seed % 3 == 0) bytes = testing::gzipped(bytes);
    if (seed % 6 == 0) bytes[bytes.size() * 3 / 4] ^= 1;
    const std::size_t window = 200 + random.below(1500);
    const Reading alone = read_by_reader(bytes, window, 1);
    const Reading helped = read_by_reader(bytes, window, 4);
    ASSERT_EQ(helped.events, alone.events) << "seed " << seed;
    ASSERT_EQ(helped.messages, alone.messages) << "seed " << seed;
  }
}

}  // namespace rlinsight
