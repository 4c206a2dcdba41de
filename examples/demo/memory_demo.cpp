// Ascend memory tables for the training ranks, and CUDA memory snapshots for the rollout replicas.
#include <algorithm>
#include <span>

#include "files.h"
#include "kinds.h"
#include "memory_job.h"
#include "rlinsight/base/parallel.h"
#include "rlinsight/io/json_writer.h"
#include "simulator/random.h"

namespace rlinsight::demo {
namespace memory {
namespace {

struct TruePeak {
  std::optional<int> replica;
  int rank = 0;
  std::optional<int> step;
  std::int64_t allocated = 0;
  std::int64_t reserved = 0;
};

void find_peak(const History& history, std::span<const Event> events, TruePeak& peak) {
  for (const Event& event : events) {
    peak.allocated = std::max(peak.allocated, history.level(event).allocated);
    peak.reserved = std::max(peak.reserved, history.level(event).reserved);
  }
}

// Allocated, reserved and active memory, in the profiler's MB.
std::string totals_cells(const Level& level) {
  const auto megabytes = [](std::int64_t bytes) { return static_cast<double>(bytes) / kMebibyte; };
  return fmt::format("{0},{1:.1f},{0}", megabytes(level.allocated), megabytes(level.reserved));
}

void write_operator_table(const History& history, int device, const std::filesystem::path& path) {
  TextFile file(path);
  file.print(
      "Name,Size(KB),Allocation Time(us),Release Time(us),Active Release Time(us),Duration(us),Active "
      "Duration(us),"
      "Allocation Total Allocated(MB),Allocation Total Reserved(MB),Allocation Total Active(MB),Release "
      "Total "
      "Allocated(MB),Release Total Reserved(MB),Release Total Active(MB),Stream Ptr,Device Type\n");
  for (const Block& block : history.blocks) {
    file.print("{},{:.1f},{}\t,", sites()[block.site].op, static_cast<double>(block.size) / kKibibyte,
               micros(block.start.time));
    if (block.end.time == 0) {
      file.print(",,,,{},,,,2,NPU:{}\n", totals_cells(block.start), device);
    } else {
      file.print("{0}\t,{0}\t,{1}\t,{1}\t,{2},{3},2,NPU:{4}\n", micros(block.end.time),
                 micros(block.end.time - block.start.time), totals_cells(block.start),
                 totals_cells(block.end), device);
    }
  }
  file.close();
}

void write_record_table(const History& history, int device, const std::filesystem::path& path) {
  TextFile file(path);
  file.print(
      "Component,Timestamp(us),Total Allocated(MB),Total Reserved(MB),Total Active(MB),Stream Ptr,Device "
      "Type\n");
  for (const Event& event : history.events) {
    const Level& level = history.level(event);
    file.print("PTA,{0}\t,{1},2,NPU:{2}\nPTA+GE,{0}\t,{1},2,NPU:{2}\n", micros(level.time),
               totals_cells(level), device);
  }
  file.close();
}

void write_trace(const History& history, int device, bool with_operators, const std::filesystem::path& path) {
  std::vector<std::string> stacks;
  for (const Site& site : sites()) {
    std::string& text = stacks.emplace_back();
    for (const Frame& frame : site.frames)
      text +=
          fmt::format("{}{}({}): {}", text.empty() ? "" : R"(;\r\n)", frame.file, frame.line, frame.function);
  }
  const int overlap = 1024 + device;
  TextFile file(path);
  file.print(R"([{{"ph":"M","name":"process_name","pid":{},"tid":0,"args":{{"name":"Overlap Analysis"}}}})",
             overlap);
  for (const Range& stage : history.stages) {
    const std::string time =
        fmt::format(R"("ts":"{}","dur":{})", micros(stage.time.start), micros(stage.time.length()));
    file.print(R"(,{{"ph":"X","name":"{}","pid":1,"tid":1,{},"args":{{"event_type":"start/end"}}}})",
               stage.name, time);
    file.print(R"(,{{"ph":"X","name":"Computing","pid":{},"tid":0,{}}})", overlap, time);
  }
  for (const Block& block : std::span(history.blocks).first(with_operators ? history.blocks.size() : 0)) {
    file.print(
        R"(,{{"ph":"X","name":"{}","pid":1,"tid":1,"ts":"{}","dur":2.0,"cat":"cpu_op","args":{{"Call stack":"{}"}}}})",
        sites()[block.site].op, micros(block.start.time - kMicrosecond), stacks[block.site]);
  }
  file.print("]");
  file.close();
}

TruePeak write_trainer(const Options& options, int rank, bool leaks, const std::filesystem::path& folder) {
  const History history = simulate_trainer(options, rank, leaks);
  const auto capture =
      folder / "e2e" / fmt::format("node{}_{}_20260105093000000_ascend_pt", rank / 8, 4000 + rank);
  save(
      capture / fmt::format("profiler_info_{}.json", rank),
      fmt::format(
          R"({{"rlinsight_synthetic":true,"rank_id":{},"config":{{"common_config":{{"profile_memory":true}}}}}})",
          rank));
  const auto output = capture / "ASCEND_PROFILER_OUTPUT";
  save(output / "analyse.done", "");
  write_operator_table(history, rank % 8, output / "operator_memory.csv");
  write_record_table(history, rank % 8, output / "memory_record.csv");
  write_trace(history, rank % 8, !options.device_only, output / "trace_view.json");
  TruePeak peak{.rank = rank};
  find_peak(history, history.events, peak);
  return peak;
}

// Pickle protocol 2. A dictionary or list is opened, filled and closed.
class PickleText {
 public:
  PickleText& raw(std::string_view opcodes) {
    bytes_ += opcodes;
    return *this;
  }
  PickleText& text(std::string_view value) { return raw("X").little_endian(value.size(), 4).raw(value); }
  PickleText& pair(std::string_view key, std::string_view value) { return text(key).text(value); }
  PickleText& pair(std::string_view key, std::int64_t value) {
    return text(key).raw("\x8A\x08").little_endian(static_cast<std::uint64_t>(value), 8);
  }
  PickleText& begin_dict() { return raw("}("); }
  PickleText& end_dict() { return raw("u"); }
  PickleText& begin_list() { return raw("]("); }
  PickleText& end_list() { return raw("e"); }

  // Writes each site's frames once, and refers to them afterwards.
  PickleText& frames(std::size_t site) {
    text("frames");
    if (written_[site]) return raw("h").little_endian(site, 1);
    written_[site] = true;
    const std::string op = fmt::format("at::_ops::{}::call(at::Tensor const&)", sites()[site].op.substr(6));
    begin_list().begin_dict().pair("filename", "??").pair("line", 0).pair("name", op).end_dict();
    for (const Frame& frame : sites()[site].frames)
      begin_dict()
          .pair("filename", frame.file)
          .pair("line", frame.line)
          .pair("name", frame.function)
          .end_dict();
    return end_list().raw("q").little_endian(site, 1);
  }

  [[nodiscard]] const std::string& bytes() const { return bytes_; }

 private:
  PickleText& little_endian(std::uint64_t value, unsigned bytes) {
    for (unsigned index = 0; index < bytes; ++index) bytes_ += static_cast<char>(value >> (8 * index));
    return *this;
  }

  std::string bytes_ = "\x80\x02";
  std::vector<bool> written_ = std::vector<bool>(sites().size());
};

// A rollout frees all that it allocates, so only the weights are left in its one segment.
std::string snapshot_of(const History& history, std::span<const Event> events, std::int64_t reserved) {
  PickleText pickle;
  pickle.begin_dict().pair("rlinsight_synthetic", 1).text("device_traces").begin_list().begin_list();
  const auto begin_event = [&](std::string_view action, std::size_t block, std::int64_t size, Nanos time) {
    pickle.begin_dict().pair("action", action).pair("addr", static_cast<std::int64_t>(block + 1) << 36U);
    pickle.pair("size", size).pair("stream", 0).pair("time_us", time / kMicrosecond);
  };
  for (const Event& event : events) {
    const Level& level = history.level(event);
    if (level.reserved > reserved) {
      begin_event("segment_alloc", event.block, level.reserved - reserved, level.time);
      pickle.end_dict();
      reserved = level.reserved;
    }
    begin_event(event.frees ? "free_requested" : "alloc", event.block, history.blocks[event.block].size,
                level.time);
    pickle.frames(history.blocks[event.block].site).end_dict();
  }
  pickle.end_list().end_list().text("segments").begin_list();
  pickle.begin_dict()
      .pair("device", 0)
      .pair("address", 0)
      .pair("total_size", reserved)
      .text("blocks")
      .begin_list();
  pickle.begin_dict().pair("size", history.before.allocated).pair("state", "active_allocated").end_dict();
  pickle.begin_dict().pair("size", reserved - history.before.allocated).pair("state", "inactive").end_dict();
  return pickle.end_list().end_dict().end_list().end_dict().raw(".").bytes();
}

std::vector<TruePeak> write_rollout(const Options& options, int replica, int rank,
                                    const std::filesystem::path& folder) {
  const History history = simulate_rollout(options, replica, rank);
  std::vector<TruePeak> peaks;
  std::size_t first = 0;
  for (const std::size_t end : history.step_ends) {
    const auto events = std::span(history.events).subspan(first, end - first);
    const Level& before = first == 0 ? history.before : history.level(history.events[first - 1]);
    const int step = static_cast<int>(peaks.size()) + 1;
    save(folder / fmt::format("agent_loop_rollout_replica_{}/step{}/torch_memory_rank{}_pid{}.pickle",
                              replica, step, rank, 9000 + replica * options.replica_ranks + rank),
         snapshot_of(history, events, before.reserved));
    find_peak(history, events, peaks.emplace_back(TruePeak{replica, rank, step}));
    first = end;
  }
  return peaks;
}

std::string truth_text(std::optional<int> leaking_rank, const std::vector<std::vector<TruePeak>>& peaks) {
  JsonWriter json(2);
  json.begin_object().key("leaking_rank").integer(leaking_rank);
  json.key("leak_bytes_per_step").integer(leaking_rank ? kLeakPerStep : 0).key("captures").begin_array();
  for (const std::vector<TruePeak>& own : peaks) {
    for (const TruePeak& peak : own) {
      json.begin_object()
          .key("replica")
          .integer(peak.replica)
          .key("rank")
          .integer(peak.rank)
          .key("step")
          .integer(peak.step);
      json.key("peak_allocated_bytes")
          .integer(peak.allocated)
          .key("peak_reserved_bytes")
          .integer(peak.reserved)
          .end_object();
    }
  }
  return json.end_array().end_object().take() + "\n";
}

}  // namespace
}  // namespace memory

void write_memory_demo(const Options& options, const std::filesystem::path& folder) {
  std::optional<int> leaking_rank;
  if (!options.healthy) {
    leaking_rank = options.slow_rank >= 0
                       ? options.slow_rank % options.ranks
                       : static_cast<int>(Random(options.seed, {2}).between(0, options.ranks - 1));
  }
  save(folder / "README.txt",
       "Synthetic memory profiles, written by rlinsight-demo. No real job produced them.\n"
       "truth.json has each capture's peaks, and the rank that leaks.\n");
  std::vector<std::vector<memory::TruePeak>> peaks(
      static_cast<std::size_t>(options.ranks + options.replicas * options.replica_ranks));
  parallel_for(peaks.size(), usable_cores(), [&](std::size_t index) {
    const int process = static_cast<int>(index);
    const int rollout = process - options.ranks;
    peaks[index] = rollout < 0
                       ? std::vector{memory::write_trainer(options, process, process == leaking_rank, folder)}
                       : memory::write_rollout(options, rollout / options.replica_ranks,
                                               rollout % options.replica_ranks, folder);
  });
  save(folder / "truth.json", memory::truth_text(leaking_rank, peaks));
}

}  // namespace rlinsight::demo
