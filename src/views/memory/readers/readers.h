#pragma once

#include "call_index.h"
#include "recorder.h"
#include "rlinsight/trace/ascend_folder.h"
#include "rlinsight/trace/ascend_memory.h"
#include "sources.h"

// One reader for each format. They throw Error only when nothing at all can be read.
namespace rlinsight::device_memory {

void read_ascend_tables(const MemorySource& source, Recorder& recorder);
// The call stacks of the allocations that are recorded already, and the stages.
void add_ascend_calls(const Trace& trace, const std::string& file, const StageTable& stages,
                      Recorder& recorder);
void read_ascend_memory_database(const InputFile& file, const StageTable& stages, Recorder& recorder);
void replay_allocator(const Trace& trace, const StageTable& stages, Recorder& recorder);
void read_snapshot(const InputFile& file, const std::vector<HistoryEnd>& earlier_ends,
                   const StageTable& stages, Recorder& recorder);

// What an Ascend file's folder says, and for a file that stands alone, what its own name says.
AscendFolderInfo ascend_origin(const InputFile& file);

// A row of operator_memory.csv or OP_MEMORY. A block from before the capture may have a negative size.
struct OperatorRow {
  NameId op = 0;
  std::optional<std::int64_t> size;
  AllocatorTotals allocation;
  AllocatorTotals release;
};

// Joins Ascend's two tables, of either export. The record has every change of level, so an operator's totals
// count only where the record is missing, damaged or lower than they are.
class AscendTableJoiner {
 public:
  explicit AscendTableJoiner(Recorder& recorder) : recorder_(recorder) {}

  // Both return false for a row that makes no sense. The record comes first.
  bool add_record(std::int64_t device, const AllocatorTotals& totals);
  bool add_operator(std::int64_t device, const OperatorRow& row);
  void distrust_record() { covered_.clear(); }

 private:
  struct Covered {
    Extent time;
    std::int64_t peak = 0;
    std::int64_t reserved = 0;
  };
  Recorder& recorder_;
  std::map<std::int64_t, Covered> covered_;
};

// Gives each allocation the stack of its operator's call, if one contains its time. `calls` is by NameId.
void attach_stacks(std::vector<CallIndex>& calls, Recorder& recorder);

}  // namespace rlinsight::device_memory
