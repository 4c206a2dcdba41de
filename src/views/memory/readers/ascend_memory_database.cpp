// The memory tables of ascend_pytorch_profiler*.db, with its call chains and stage ranges.
#include <fmt/format.h>

#include "../problems.h"
#include "readers.h"
#include "rlinsight/base/text.h"
#include "rlinsight/io/database.h"
#include "rlinsight/trace/spans.h"

namespace rlinsight::device_memory {
namespace {

class MemoryDatabaseParser {
 public:
  MemoryDatabaseParser(const InputFile& file, Recorder& recorder)
      : file_(file), database_(file.path), recorder_(recorder), joiner_(recorder) {}

  void parse(const StageTable& stages) {
    database_.scan("STRING_IDS", {"id", "value"}, [this](Row row) {
      if (row[0].integer) strings_[*row[0].integer] = row[1].text.value_or("");
    });
    CaptureOrigin& origin = recorder_.trace().stages.origin;
    database_.scan("RANK_DEVICE_MAP", {"rankId", "deviceId"}, [&](Row row) {
      if (!origin.rank && row[0].integer >= 0) origin.rank = row[0].integer;
      if (row[1].integer >= 0) own_device_ = row[1].integer.value_or(0);
    });
    read_record();
    if (bad_rows_ > 0 || any_loss(database_.diagnostics(file_.relative))) joiner_.distrust_record();
    read_operators();
    if (calls_.empty() && !recorder_.devices().empty()) {
      recorder_.add(diagnose(problems::kNoAllocations, file_.relative,
                             "it has no rows in OP_MEMORY, so who holds the memory is unknown"));
    }
    read_calls();
    read_stages(stages);
    recorder_.add_bad_records(file_.relative, bad_rows_, "memory row");
    recorder_.add(database_.diagnostics(file_.relative));
  }

 private:
  std::string_view string_of(const Cell& id) const {
    const auto found = id.integer ? strings_.find(*id.integer) : strings_.end();
    return found == strings_.end() ? id.text.value_or("") : found->second;
  }

  static AllocatorTotals totals_in(Row row) { return {row[0].integer, row[1].integer, row[2].integer}; }

  void read_record() {
    database_.scan("MEMORY_RECORD", {"timestamp", "totalAllocated", "totalReserved", "component", "deviceId"},
                   [this](Row row) {
                     if (string_of(row[3]) == "PTA" &&
                         !joiner_.add_record(row[4].integer.value_or(own_device_), totals_in(row)))
                       ++bad_rows_;
                   });
  }

  // GE's rows have no prefix here. Only the framework's allocator has streams, and counts active memory.
  void read_operators() {
    bool has_streams = false;
    database_.scan("OP_MEMORY", {"streamPtr"}, [&](Row row) { has_streams |= row[0].integer.has_value(); });
    const bool has_record = !recorder_.devices().empty();
    database_.scan("OP_MEMORY",
                   {"allocationTime", "allocationTotalAllocated", "allocationTotalReserved", "releaseTime",
                    "releaseTotalAllocated", "releaseTotalReserved", "name", "size", "deviceId", "streamPtr",
                    "allocationTotalActive", "releaseTotalActive"},
                   [&](Row row) {
                     const std::string_view name = string_of(row[6]);
                     const bool is_bare = !row[9].integer && !row[10].integer && !row[11].integer;
                     if (name.starts_with("cann::") ||
                         (is_bare && (has_streams || (has_record && !contains(name, "::")))))
                       return;
                     const OperatorRow block{recorder_.intern(name), row[7].integer, totals_in(row),
                                             totals_in(row.subspan(3))};
                     if (block.op >= calls_.size()) calls_.resize(block.op + 1);
                     allocating_.try_emplace(recorder_.name(block.op), block.op);
                     if (!joiner_.add_operator(row[8].integer.value_or(own_device_), block)) ++bad_rows_;
                   });
  }

  void read_calls() {
    // By chain, then by depth from the outermost frame.
    std::unordered_map<std::int64_t, std::vector<std::pair<std::int64_t, NameId>>> chains;
    database_.scan("PYTORCH_CALLCHAINS", {"id", "stack", "stackDepth"}, [&](Row row) {
      const std::string_view frame = trimmed(string_of(row[1]));
      if (row[0].integer && !frame.empty())
        chains[*row[0].integer].emplace_back(row[2].integer.value_or(0), recorder_.intern(frame));
    });
    if (chains.empty()) return;
    database_.scan("PYTORCH_API", {"startNs", "endNs", "name", "callchainId"}, [&](Row row) {
      const auto op = allocating_.find(string_of(row[2]));
      const auto chain = chains.find(row[3].integer.value_or(-1));
      if (op == allocating_.end() || chain == chains.end() || !is_time(row[0].integer) ||
          !is_time(row[1].integer))
        return;
      std::ranges::sort(chain->second, std::greater());
      std::uint32_t node = 0;
      for (const auto& [depth, frame] : chain->second) node = recorder_.call(node, frame);
      calls_[op->second].add({row[0].integer.value_or(0), row[1].integer.value_or(0)}, node);
    });
    attach_stacks(calls_, recorder_);
  }

  void read_stages(const StageTable& stages) {
    enum RangeType : std::uint8_t { PushPop = 1, StartEnd = 2 };
    database_.scan("MSTX_EVENTS", {"startNs", "endNs", "eventType", "message", "globalTid"}, [&](Row row) {
      if ((row[2].integer != PushPop && row[2].integer != StartEnd) || !stages.is_known(string_of(row[3])))
        return;
      recorder_.add_stage(string_of(row[3]), {row[0].integer.value_or(-1), row[1].integer.value_or(-1)},
                          row[4].integer.value_or(0));
    });
    database_.scan("STEP_TIME", {"startNs", "endNs", "id"}, [&](Row row) {
      recorder_.add_stage(fmt::format("{}{}", kProfilerStep, row[2].integer.value_or(0)),
                          {row[0].integer.value_or(-1), row[1].integer.value_or(-1)}, 0);
    });
  }

  const InputFile& file_;
  Database database_;
  Recorder& recorder_;
  AscendTableJoiner joiner_;
  std::unordered_map<std::int64_t, std::string> strings_;
  std::unordered_map<std::string_view, NameId> allocating_;  // by text, since one name has several ids
  std::vector<CallIndex> calls_;
  std::int64_t own_device_ = 0;
  std::uint64_t bad_rows_ = 0;
};

}  // namespace

void read_ascend_memory_database(const InputFile& file, const StageTable& stages, Recorder& recorder) {
  MemoryDatabaseParser(file, recorder).parse(stages);
}

}  // namespace rlinsight::device_memory
