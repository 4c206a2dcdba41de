// Ids, order and parents, on planted events and on the traces that PyTorch wrote.
#include <fstream>
#include <nlohmann/json.hpp>

#include "trace_rows.h"

namespace rlinsight::testing::identity {
namespace {

using ::testing::ElementsAre;
namespace fs = std::filesystem;

template <typename Table, typename Index>
concept IndexedBy = requires(Table table, Index index) { table[index]; };

TEST(Identity, OnlyItsOwnIdIndexesATable) {
  using Ops = decltype(Trace::ops);
  EXPECT_TRUE((IndexedBy<Ops, DeviceOpId>));
  EXPECT_FALSE((IndexedBy<Ops, HostOpId>));
  EXPECT_FALSE((IndexedBy<Ops, std::size_t>));
}

TEST(Identity, NeedsAreUnited) {
  constexpr TraceNeeds kSome{.host_ops = true, .waits = true, .shapes = true, .counters = true};
  constexpr TraceNeeds kOthers{.launches = true, .collectives = true, .devices = true, .file_order = true};
  EXPECT_EQ(kSome | kOthers, (TraceNeeds{.host_ops = true,
                                         .launches = true,
                                         .waits = true,
                                         .collectives = true,
                                         .shapes = true,
                                         .devices = true,
                                         .counters = true,
                                         .file_order = true}));
  EXPECT_EQ(kSome | TraceNeeds{}, kSome);
  EXPECT_EQ(TraceNeeds{} | kOthers, kOthers);
}

TEST(Identity, ParentsLaunchesAndTheFilesOrder) {
  TempFolder folder;
  folder.write("trace.json", R"({"traceEvents":[
    {"ph":"X","cat":"kernel","name":"second","pid":0,"tid":7,"ts":31,"dur":1,"args":{"correlation":1}},
    {"ph":"X","cat":"kernel","name":"first","pid":0,"tid":7,"ts":30,"dur":1,"args":{"correlation":1}},
    {"ph":"X","cat":"cuda_runtime","name":"launch","pid":1,"tid":1,"ts":2,"dur":3,"args":{"correlation":1}},
    {"ph":"X","cat":"cpu_op","name":"linear","pid":1,"tid":1,"ts":2,"dur":3},
    {"ph":"X","cat":"cpu_op","name":"mm","pid":1,"tid":1,"ts":2,"dur":3},
    {"ph":"X","cat":"cpu_op","name":"elsewhere","pid":1,"tid":2,"ts":3,"dur":1},
    {"ph":"X","cat":"cpu_op","name":"outlasts","pid":1,"tid":1,"ts":8,"dur":9},
    {"ph":"X","cat":"cpu_op","name":"relu","pid":1,"tid":1,"ts":5,"dur":1},
    {"ph":"X","cat":"python_function","name":"forward","pid":1,"tid":1,"ts":1,"dur":9}]})");
  const Trace trace = parse_whole(folder.path());
  const auto name = [&](OptionalId<HostOpId> id) { return id ? trace.names[trace.host_ops[*id].name] : "-"; };
  Rows calls;
  for (const HostOpId id : trace.host_ops.ids()) calls.push_back(name(trace.parents[id]) + " " + name(id));
  EXPECT_THAT(calls, ElementsAre("- forward", "forward linear", "linear mm", "mm launch", "forward relu",
                                 "- outlasts", "- elsewhere"));
  EXPECT_THAT(trace.launches, ElementsAre(HostOpId{3}, HostOpId{3}));
  EXPECT_THAT(trace.file_order.ops, ElementsAre(DeviceOpId{1}, DeviceOpId{0}));
  Rows as_written;
  for (const HostOpId id : trace.file_order.host_ops) as_written.push_back(name(id));
  EXPECT_THAT(as_written, ElementsAre("launch", "linear", "mm", "elsewhere", "outlasts", "relu", "forward"));
}

// Calls visit(trace, its capture's entry, the sample's truth).
template <typename Visit>
void for_each_torch_sample(const Visit& visit) {
  for (const auto& entry : fs::recursive_directory_iterator(RLINSIGHT_SOURCE_DIR "/tests/samples")) {
    if (entry.path().filename() != "truth.json") continue;
    const auto truth = nlohmann::json::parse(std::ifstream(entry.path()));
    if (truth.at("kind") != "torch_trace") continue;
    for (const auto& capture : truth.at("captures")) {
      const fs::path file = entry.path().parent_path() / capture.at("file").get<std::string>();
      SCOPED_TRACE(file.string());
      visit(parse_whole(file), capture, truth);
    }
  }
}

// "kind type bytes" of one step. Without Kineto, only the kind is recorded.
Rows planted_collectives(const nlohmann::json& truth, int rank) {
  Rows rows;
  for (const auto& call : truth.at("collectives")) {
    const std::vector<int> members = truth.at("groups").at(call.at("group").get<std::string>());
    if (std::ranges::count(members, rank) == 0) continue;
    std::string kind = call.at("kind");
    if (kind == "send_recv") kind = call.at("source") == rank ? "send" : "receive";
    const std::string type = call.at("dtype");
    const int bytes = call.at("elements").get<int>() * (type.ends_with("64") ? 8 : 4);
    rows.push_back(truth.at("kineto") ? fmt::format("{} {} {}", kind, type, bytes) : kind + " unknown 0");
  }
  return rows;
}

TEST(Identity, RealTracesHaveThePlantedCollectives) {
  int captures = 0;
  for_each_torch_sample([&](const Trace& trace, const nlohmann::json& capture, const nlohmann::json& truth) {
    if (!truth.contains("collectives")) return;
    ++captures;
    const Rows step = planted_collectives(truth, capture.at("rank"));
    Rows expected;
    for (std::size_t i = 0; i < truth.at("profiler_steps").size(); ++i)
      expected.insert(expected.end(), step.begin(), step.end());
    Rows found;
    for (const Collective& one : trace.collectives) {
      found.push_back(fmt::format("{} {} {}", kind_word(one.call.kind), type_word(one.call.type),
                                  one.call.input_bytes.value_or(one.call.output_bytes.value_or(0))));
      EXPECT_FALSE(one.call.group) << "gloo does not record it";
    }
    EXPECT_EQ(found, expected);
    if (truth.at("kineto")) {
      EXPECT_THAT(group_rows(trace), ::testing::Contains("0/default_pg of=2 [0,1]"));
    }
  });
  EXPECT_GE(captures, 6);
}

TEST(Identity, RealTracesHaveThePlantedShapes) {
  int captures = 0;
  for_each_torch_sample(
      [&](const Trace& trace, const nlohmann::json& /*capture*/, const nlohmann::json& truth) {
        if (!truth.contains("matmuls") || !truth.at("kineto")) return;
        ++captures;
        std::vector<std::vector<Dims>> expected;
        for (std::size_t i = 0; i < truth.at("profiler_steps").size(); ++i) {
          for (const auto& product : truth.at("matmuls"))
            expected.push_back(product.at("dims").get<std::vector<Dims>>());
        }
        std::vector<std::vector<Dims>> found;
        for (const HostOpId id : trace.host_ops.ids()) {
          if (trace.names[trace.host_ops[id].name] != "aten::mm") continue;
          ASSERT_TRUE(trace.host_op_shapes[id]);
          const std::vector<Operand>& inputs = trace.shapes[*trace.host_op_shapes[id]].inputs;
          found.push_back({inputs.at(0).dims, inputs.at(1).dims});
          EXPECT_EQ(inputs[0].type, DataType::Float32);
        }
        EXPECT_EQ(found, expected);
      });
  EXPECT_GE(captures, 4);
}

}  // namespace
}  // namespace rlinsight::testing::identity
