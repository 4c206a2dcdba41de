#include "views/timeline/idle/call_list.h"

#include <gtest/gtest.h>

#include <random>
#include <tuple>

namespace rlinsight::idle {
namespace {

using SeenCall = std::tuple<Nanos, Nanos, NameId, HostFrameKind>;

SeenCall seen(const HostCall& call) { return {call.time.start, call.time.end, call.name, call.kind}; }

// Calls on one thread that overlap in any way. Some run to the end, as if their returns were missed.
Trace tangled_calls(unsigned seed) {
  constexpr Nanos kEnd = 1000 * kMicrosecond;
  std::mt19937 random(seed);
  Trace trace;
  trace.names = {"aten::mm", "<built-in method item>", "train.py(3): step", "ProfilerStep#1", "forward"};
  trace.threads.add({});
  for (auto left = random() % 300; left > 0; --left) {
    const Nanos start = static_cast<Nanos>(random() % 190) * 5 * kMicrosecond;
    const Interval time{
        start, random() % 40 == 0 ? kEnd : start + static_cast<Nanos>(random() % 9) * 5 * kMicrosecond};
    const auto name = static_cast<NameId>(random() % trace.names.size());
    if (random() % 10 == 0) {
      trace.ranges.add({.time = time, .name = name});
    } else {
      trace.host_ops.add(HostOp{time, name, ThreadId{}, static_cast<HostOpKind>(random() % 3)});
    }
  }
  sort_events(trace);
  return trace;
}

}  // namespace

TEST(CallList, HasTheCallsOfAFullCopy) {
  std::uint64_t repaired = 0;
  for (unsigned seed = 0; seed < 500; ++seed) {
    const Trace trace = tangled_calls(seed);
    std::vector<HostCall> copy = calls_of(trace).front();
    std::erase_if(copy, [](const HostCall& call) {
      return call.kind == HostFrameKind::Python && call.time.length() < 10 * kMicrosecond;
    });
    repaired += end_unclosed_calls(trace, copy);

    const CallList list(trace, ThreadId{0}, annotations_of(trace).front());
    const Nanos since = Nanos{seed} * 2 * kMicrosecond;
    std::vector<SeenCall> expected;
    for (const HostCall& call : copy) {
      if (call.time.end > since || call.time.start > since) expected.push_back(seen(call));
    }
    std::vector<SeenCall> found;
    const auto note = [&](const HostCall& call) { found.push_back(seen(call)); };
    CallList::Place place;
    list.read(place, since, since + 1, note);
    list.read(place, CallList::kEver, kLatestTime, note);
    ASSERT_EQ(found, expected) << "seed " << seed;
  }
  EXPECT_GT(repaired, 500U);
}

}  // namespace rlinsight::idle
