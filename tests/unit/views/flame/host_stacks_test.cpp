#include "views/flame/host_stacks.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <random>

#include "support/planted_capture.h"

namespace rlinsight::testing::host_stacks {
namespace {

using ::testing::ElementsAre;
using ::testing::UnorderedElementsAre;

// Threads 0 and 1 are of one process, and thread 2 of another.
struct PlantedHost {
  Trace trace{.role = "folder",
              .names = {"default"},
              .streams = {{1, 0, "stream 7"}, {2, 1, "stream 7"}},
              .threads = {{1, 10}, {1, 11}, {2, 20}}};

  NameId id_of(const std::string& name) {
    const auto id = static_cast<NameId>(std::ranges::find(trace.names, name) - trace.names.begin());
    if (id == trace.names.size()) trace.names.push_back(name);
    return id;
  }
  void call(const std::string& name, Interval time, std::uint8_t thread = 0,
            HostOpKind kind = HostOpKind::Operator) {
    trace.host_ops.push_back(HostOp{time, id_of(name), ThreadId{thread}, kind});
  }
  void range(const std::string& name, Interval time, std::uint8_t thread = 0) {
    const HostThread& owner = trace.threads[ThreadId{thread}];
    trace.ranges.push_back({time, id_of(name), 0, owner.process, owner.thread});
  }
  void work(Interval time, std::uint8_t stream = 0, WorkKind kind = WorkKind::Compute) {
    trace.ops.push_back(DeviceOp{time, 0, StreamId{stream}, kind});
  }

  [[nodiscard]] HostStacks fold() const {
    Trace sorted = trace;
    sort_events(sorted);
    return fold_host_stacks(sorted, host_spans(sorted, verl_stages()));
  }

  // "thread role stack self idle".
  [[nodiscard]] std::vector<std::string> lines() const {
    const HostStacks stacks = fold();
    std::vector<std::string> paths;
    paths.reserve(stacks.frames.size());
    for (const HostFrame& frame : stacks.frames) {
      const std::string& name = trace.names[frame.name];
      paths.push_back(
          frame.parent == HostFrame::kNoParent ? name : fmt::format("{};{}", paths.at(frame.parent), name));
    }
    std::vector<std::string> found;
    found.reserve(stacks.weights.size());
    for (const HostWeight& one : stacks.weights) {
      found.push_back(fmt::format("{} {} {} {} {}", index_of(one.thread), stacks.roles.at(one.role),
                                  paths.at(one.frame), one.self, one.idle));
    }
    return found;
  }
};

TEST(HostStacks, SelfTimeAndItsIdlePart) {
  PlantedHost host;
  host.call("mm", {60, 70});
  host.call("forward", {0, 100});
  host.call("mm", {10, 30});
  host.call("instant", {50, 50});
  host.work({20, 40});
  host.work({35, 45}, 0, WorkKind::Comm);
  host.work({65, 66}, 0, WorkKind::Copy);
  EXPECT_THAT(host.lines(), ElementsAre("0 folder forward 70 55", "0 folder forward;mm 30 19"));
  EXPECT_EQ(host.fold().device_times.at(0).recorded, 100);
  EXPECT_EQ(host.fold().device_times.at(0).waited, 74);
  EXPECT_EQ(host.fold().overlapping_events, 0);
}

TEST(HostStacks, EqualTimesNestByKind) {
  PlantedHost host;
  host.call("launch", {0, 9}, 0, HostOpKind::Runtime);
  host.call("linear", {0, 9});
  host.call("mm", {0, 9});
  host.call("f", {0, 9}, 0, HostOpKind::Python);
  host.range("inner", {0, 9});
  host.range("outer", {0, 9});
  EXPECT_THAT(host.lines(), ElementsAre("0 folder outer;inner;f;linear;mm;launch 9 0"));
  EXPECT_TRUE(host.fold().device_times.empty());
}

TEST(HostStacks, AnAnnotationOutlastsTheCallThatOpensIt) {
  PlantedHost host;
  host.call("main", {0, 100});
  host.call("enter", {10, 20});
  host.range("block", {15, 85});
  host.call("body", {30, 70});
  host.call("exit", {80, 90});
  EXPECT_THAT(host.lines(), UnorderedElementsAre("0 folder main 20 0", "0 folder main;enter 5 0",
                                                 "0 folder main;enter;block 5 0", "0 folder main;block 20 0",
                                                 "0 folder main;block;body 40 0",
                                                 "0 folder main;block;exit 5 0", "0 folder main;exit 5 0"));
  EXPECT_EQ(host.fold().overlapping_events, 2);
}

TEST(HostStacks, StagesAndDevicesBelongToAProcess) {
  PlantedHost host;
  host.range("update_actor", {10, 50});
  host.range("train_batch", {20, 30});
  host.call("backward", {40, 65}, 1);
  host.call("other", {0, 100}, 2);
  host.work({0, 45}, 0);
  host.work({90, 100}, 1);
  EXPECT_THAT(host.lines(),
              ElementsAre("0 update_actor update_actor 30 0", "0 update_actor update_actor;train_batch 10 0",
                          "1 update_actor backward 10 5", "1  backward 15 15", "2  other 100 90"));
}

TEST(HostStacks, AThreadsOwnStageComesFirst) {
  PlantedHost host;
  host.range("update_actor", {0, 50});
  host.range("compute_log_prob", {20, 70}, 1);
  EXPECT_THAT(host.lines(),
              ElementsAre("0 update_actor update_actor 50 0", "1 compute_log_prob compute_log_prob 50 0"));
}

TEST(HostStacks, UnclosedCallsEndWithTheirCallers) {
  for (const HostOpKind kind : {HostOpKind::Python, HostOpKind::Operator}) {
    PlantedHost host;
    host.call("main", {0, 100'000}, 0, HostOpKind::Python);
    host.call("forward", {10'000, 20'000}, 0, HostOpKind::Python);
    host.call("op", {19'000, 100'000}, 0, kind);
    host.call("load", {30'000, 90'000}, 0, HostOpKind::Python);
    EXPECT_THAT(host.lines(),
                UnorderedElementsAre("0 folder main 30000 0", "0 folder main;forward 9000 0",
                                     "0 folder main;forward;op 1000 0", "0 folder main;load 60000 0"));
    EXPECT_EQ(host.fold().unclosed_calls, 1);
  }
}

TEST(HostStacks, UnclosedBuiltInsDoNotNestInEachOther) {
  PlantedHost host;
  host.call("main", {0, 100}, 0, HostOpKind::Python);
  for (const Nanos start : {10, 20, 60}) host.call("<built-in op>", {start, 100}, 0, HostOpKind::Python);
  host.call("load", {30, 50}, 0, HostOpKind::Python);
  host.call("load", {70, 90}, 0, HostOpKind::Python);
  // The first has the second as its callee, which proves that this built-in is never closed.
  EXPECT_THAT(host.lines(), UnorderedElementsAre("0 folder main 30 0", "0 folder main;<built-in op> 30 0",
                                                 "0 folder main;load 40 0"));
}

TEST(HostStacks, NoBuiltInStopsTheProfiler) {
  PlantedHost host;
  host.call("main", {0, 100}, 0, HostOpKind::Python);
  host.call("<built-in len>", {10, 100}, 0, HostOpKind::Python);
  host.call("load", {15, 85}, 0, HostOpKind::Python);
  host.call("profiler.py(9): __exit__", {90, 100}, 0, HostOpKind::Python);
  EXPECT_THAT(host.lines(),
              UnorderedElementsAre("0 folder main 15 0", "0 folder main;<built-in len> 5 0",
                                   "0 folder main;load 70 0", "0 folder main;profiler.py(9): __exit__ 10 0"));
}

TEST(HostStacks, TenThousandDeep) {
  constexpr Nanos kDepth = 10'000;
  PlantedHost nested;
  PlantedHost staircase;
  for (Nanos i = 0; i < kDepth; ++i) {
    nested.call("f", {i, 2 * kDepth - i});
    staircase.call(std::to_string(i % 7), {i, kDepth + i});
  }
  const HostStacks stacks = nested.fold();
  ASSERT_EQ(stacks.weights.size(), kDepth);
  EXPECT_EQ(stacks.frames.back().parent, kDepth - 2);
  EXPECT_TRUE(std::ranges::all_of(stacks.weights, [](const HostWeight& one) { return one.self == 2; }));

  const HostStacks stairs = staircase.fold();
  Nanos total = 0;
  for (const HostWeight& one : stairs.weights) total += one.self;
  EXPECT_EQ(total, 2 * kDepth - 1);
  EXPECT_LT(stairs.frames.size(), 2 * kDepth);
}

// Each nanosecond belongs to the open call that started last.
TEST(HostStacks, AgreesWithCountingEachNanosecond) {
  for (Nanos count = 1; count < 200; count += 3) {
    std::mt19937 random(static_cast<unsigned>(count));
    PlantedHost host;
    std::vector<NameId> innermost(600);
    for (Nanos i = 0; i < count; ++i) {
      const Interval time{2 * i, 2 * i + 1 + static_cast<Nanos>(random() % 199)};
      host.call(std::to_string(i), time);
      std::fill(innermost.begin() + time.start, innermost.begin() + time.end,
                host.trace.host_ops.back().name);
    }
    host.call("last", {599, 600});  // or else the call that ends last would count as unclosed
    innermost.back() = host.trace.host_ops.back().name;
    std::map<NameId, Nanos> expected;
    for (const NameId name : innermost) ++expected[name];
    expected.erase(0);
    const HostStacks stacks = host.fold();
    std::map<NameId, Nanos> folded;
    for (const HostWeight& one : stacks.weights) folded[stacks.frames[one.frame].name] += one.self;
    EXPECT_EQ(folded, expected) << count;
  }
}

}  // namespace
}  // namespace rlinsight::testing::host_stacks
