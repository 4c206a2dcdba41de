#include <gmock/gmock.h>

#include "parsed.h"
#include "support/files.h"

namespace rlinsight::testing {
namespace {

using ::testing::ElementsAre;

// A capture of 1000 ns, with `shift` added to every time as --ts-normalize does.
std::string nsight_tables(Nanos shift) {
  return fmt::format(R"(
    CREATE TABLE StringIds(id, value);
    INSERT INTO StringIds VALUES (1,'update_actor'), (2,'ncclDevKernel_AllGather'), (3,'gemm');
    CREATE TABLE TARGET_INFO_SESSION_START_TIME(utcEpochNs);
    INSERT INTO TARGET_INFO_SESSION_START_TIME VALUES (1798167313000000000);
    CREATE TABLE ANALYSIS_DETAILS(duration, startTime);
    INSERT INTO ANALYSIS_DETAILS VALUES (1000, 900000 + {0});
    CREATE TABLE META_DATA_EXPORT(name, value);
    INSERT INTO META_DATA_EXPORT VALUES ('EXPORT_PARAM_TIME_NORMALIZE','{1}'), ('EXPORT_CONFIG_TIME_SHIFT','{0}');
    CREATE TABLE META_DATA_CAPTURE(name, value);
    INSERT INTO META_DATA_CAPTURE VALUES ('PROCESS_0:ENVIRONMENT_VARIABLE','RANK="11"'), ('PROCESS_0:ENVIRONMENT_VARIABLE','LOCAL_RANK="3"');
    CREATE TABLE NVTX_EVENTS(start, "end", eventType, text, globalTid, textId);
    INSERT INTO NVTX_EVENTS VALUES (10+{0},500+{0},60,NULL,16777217,1), (20+{0},901000+{0},60,'unended',16777217,NULL),
      (30+{0},NULL,59,'no end',16777217,NULL), (901000+{0},901000+{0},59,'unpopped',16777217,NULL), (5+{0},NULL,34,'mark',16777217,NULL);
    CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL(start, "end", deviceId, streamId, globalPid, demangledName);
    INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES (100+{0},200+{0},0,7,16777216,3), (150+{0},250+{0},1,9,16777216,2);
    CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY(start, "end", deviceId, streamId, globalPid, copyKind);
    INSERT INTO CUPTI_ACTIVITY_KIND_MEMCPY VALUES (50+{0},60+{0},0,7,16777216,1);
    CREATE TABLE CUPTI_ACTIVITY_KIND_GRAPH_TRACE(start, "end", deviceId, streamId, globalPid, graphId);
    INSERT INTO CUPTI_ACTIVITY_KIND_GRAPH_TRACE VALUES (300+{0},400+{0},0,7,16777216,4);)",
                     shift, shift != 0);
}

}  // namespace

TEST(Nsight, NormalisedOrNotTheWallClockIsTheSame) {
  for (const Nanos shift : {Nanos{0}, Nanos{1'798'167'313'000'000'000}}) {
    TempFolder folder;
    write_database(folder.path() / "odd ?#% name.sqlite", nsight_tables(shift));
    const Trace trace = parse_all(folder).at(0);
    EXPECT_EQ(trace.base, 1'798'167'313'000'000'000);
    EXPECT_EQ(trace.origin.rank, 11);
    EXPECT_THAT(range_lines(trace), ElementsAre("update_actor 10-500", "unended 20-1000", "no end 30-1000"));
    EXPECT_THAT(op_lines(trace),
                ElementsAre("Memcpy HtoD copy 0 50-60", "gemm compute 0 100-200",
                            "ncclDevKernel_AllGather comm 1 150-250", "CUDA graph 4 compute 0 300-400"));
    EXPECT_THAT(codes_of(trace), ElementsAre("unclosed_range", "unclosed_range"));
  }
}

TEST(Nsight, JsonLinesComeInAnyOrderAndABadOneCostsOnlyItself) {
  TempFolder folder;
  folder.write("worker_process_7.1.jsonl",
               R"({"start":5,"end":9,"eventType":60,"textId":1,"table":"NVTX_EVENTS"}
{"start":5,"en
{"table":"StringIds","id":1,"value":"caf\u00e9"}
{"table":"ANALYSIS_DETAILS","startTime":7000,"duration":10})");
  const Trace trace = parse_all(folder).at(0);
  EXPECT_THAT(range_lines(trace), ElementsAre("café 5-9"));
  EXPECT_EQ(trace.base, 7000);
  EXPECT_EQ(trace.clock, Clock::Boot);
  EXPECT_THAT(codes_of(trace), ElementsAre("bad_record"));
}

TEST(Nsight, ACutDatabaseKeepsItsFirstRows) {
  TempFolder folder;
  const auto path = folder.path() / "report.sqlite";
  write_database(path, nsight_tables(0) + R"(
    WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i+1 FROM n WHERE i < 5000)
    INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL SELECT i, i+1, 0, 7, 16777216, 3 FROM n;)");
  std::filesystem::resize_file(path, std::filesystem::file_size(path) - 20'000);
  const Trace trace = parse_all(folder).at(0);
  EXPECT_GT(trace.ops.size(), 3000U);
  EXPECT_LT(trace.ops.size(), 5000U);
  EXPECT_THAT(codes_of(trace), ::testing::Contains("cut_file"));
}

TEST(Nsight, OnlyAReportWithoutAnExportAsksForOne) {
  TempFolder folder;
  folder.write("a.nsys-rep", "NVIDIA");
  write_database(folder.path() / "a.sqlite", nsight_tables(0));
  folder.write("a.jsonl", R"({"table":"StringIds","id":1,"value":"x"})");
  folder.write("b.nsys-rep", "NVIDIA");
  const std::vector<Trace> traces = parse_all(folder);
  ASSERT_EQ(traces.size(), 2U);
  EXPECT_EQ(traces[0].ops.size(), 4U);
  EXPECT_FALSE(any_loss(traces[0].diagnostics));
  EXPECT_THAT(traces[1].diagnostics.at(0).message, ::testing::HasSubstr("nsys export -t sqlite"));
}

}  // namespace rlinsight::testing
