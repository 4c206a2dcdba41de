#pragma once

#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "../diagnosis/questions.h"
#include "flow.h"

// The flows of a run, joined by its collectives and by the hand-overs between its stages. Nodes and sections
// are numbered through the whole run. It points into the Timeline that it was made of.
namespace rlinsight::replay {

inline constexpr std::uint32_t kNone = 0xFFFFFFFF;

struct Process {
  const Flow* flow = nullptr;
  std::uint32_t capture = 0;
  std::uint32_t worker = 0;
  std::uint32_t first_node = 0;
  std::uint32_t first_section = 0;
  std::uint32_t first_part = 0;
  std::uint32_t first_slot = 0;
  Nanos shift = 0;  // from its flow's times to the timeline's
  Nanos ahead = 0;  // of its peers' clocks, on the timeline

  [[nodiscard]] Nanos time_of(std::uint32_t node) const { return flow->times[node - first_node] + shift; }
};

// A stretch within the run.
struct Part {
  std::uint32_t process = 0;
  std::uint32_t worker = 0;
  const Span* span = nullptr;  // null between stages
  std::uint32_t start = 0;     // these three are nodes
  std::uint32_t returned = 0;
  std::uint32_t finished = 0;
  std::uint32_t first_section = 0;
  std::uint32_t end_section = 0;
  const Section* sections = nullptr;  // from `first_section` on
  Interval time;                      // until it returned, on aligned clocks
  Nanos finish = 0;                   // likewise
  std::uint32_t behind =
      kNone;  // the part of its process's previous span, whose work it starts no sooner than
  // The time in its collectives that could not be matched, and the share of that which its peers show to be
  // waiting.
  Nanos unmatched = 0;
  float waiting_share = 0;

  [[nodiscard]] std::span<const Section> own_sections() const {
    return {sections, end_section - first_section};
  }
};

using PartList = boost::container::small_vector<std::uint32_t, 2>;

struct JoinInput {
  std::uint32_t section = 0;  // stands for its outlet
  float slack = 0;
};

// What sets an open node: the latest of some nodes, and a time after that.
struct Join {
  enum class Kind : std::uint8_t {
    Call,
    HandOver,  // from the end of some stages to the first start of the next
    Lead,      // from there, or from the worker's previous part, to a part's start
    Pause,     // between two parts of one span
  };

  Kind kind = Kind::Call;
  bool is_inferred = false;  // these two as in PathLeg
  bool lacks_ranks = false;
  bool is_send = false;
  bool is_within_step = false;    // of a hand-over or lead
  std::uint32_t first_input = 0;  // which is the one that it waited for
  std::uint32_t inputs = 0;
  std::uint32_t hand_over = kNone;  // a lead's join, in place of inputs
  std::uint32_t part = 0;           // of a call's first input; otherwise one that it starts
  std::uint32_t section = 0;        // likewise
  std::uint32_t call = kNoCall;     // of the Graph
  Nanos length = 0;
  Nanos certain = 0;  // the part of a call that is known to be transfer
};

// The next nodes of one process, which can be worked out in a row.
struct Batch {
  std::uint32_t process = 0;
  std::uint32_t end = 0;  // among its own
};

struct RunStep {
  std::uint32_t index = 0;             // into Timeline::steps
  Interval time;                       // on aligned clocks
  std::vector<std::uint32_t> openers;  // the parts that start within it
  std::vector<std::uint32_t> closers;  // and those that finish within it
};

struct RunGraph {
  std::vector<std::uint32_t> jobs;  // by worker, as jobs_of_workers gives them
  std::vector<Process> processes;   // by capture
  std::vector<Part> parts;          // by process, and then by start
  std::vector<PartList> of_spans;   // the parts of each of Timeline::spans
  std::uint32_t nodes = 0;          // these three are counts
  std::uint32_t sections = 0;
  std::uint32_t slots = 0;
  ScratchVector<std::uint32_t> join_of;  // by section, for its open node; kNone if that stays where it was
  ScratchVector<Join> joins;
  ScratchVector<JoinInput> inputs;
  ScratchVector<Batch> order;
  std::vector<RunStep> steps;
  Nanos usual_send = 0;              // the median transfer of the sends that were matched
  bool has_all_ranks = false;        // of training, so even a call that was not matched waits only for those
  bool is_asynchronous = false;      // rollout and training run side by side
  bool has_endless_rollout = false;  // an engine generates through several steps without a pause
  std::optional<Pace> pace;          // of an asynchronous run in which training is seen to wait for rollouts

  // Nothing shows when training waits for the rollout beside it.
  [[nodiscard]] bool hides_hand_overs() const { return is_asynchronous && !pace; }
  [[nodiscard]] std::span<const JoinInput> inputs_of(const Join& join) const {
    return std::span(inputs).subspan(join.first_input, join.inputs);
  }
  [[nodiscard]] std::uint32_t part_at(std::uint32_t node) const;
  [[nodiscard]] std::uint32_t part_of(std::uint32_t section) const;
  [[nodiscard]] std::uint32_t outlet_of(std::uint32_t section) const;
  [[nodiscard]] std::uint32_t section_at(const Part& part, std::uint32_t node) const;
  // Sets its inputs, of which there must be one without slack, and returns its index.
  std::uint32_t add(Join join, std::span<const JoinInput> own);
};

// Empty if the captures are of different runs. It needs the clocks' offsets, and no other result of the
// rules.
RunGraph run_graph_of(const DiagnosisContext& context);

// The parts of run_graph_of.
void join_calls(const DiagnosisContext& context, RunGraph& run);
// Returns the parts that do not bound a step: those of no stage's run, and of rollouts beside training that
// nothing is known to wait for.
std::vector<bool> join_stages(const DiagnosisContext& context, RunGraph& run);
void put_in_order(RunGraph& run);

// It is a driver's, in a stage that workers run.
inline bool waits_for_workers(const Timeline& timeline, const Part& part) {
  return timeline.workers[part.worker].pool == Pool::Driver && part.span != nullptr && part.span->stage &&
         timeline.stages[*part.span->stage].is_known;
}

// The parts of a worker's run of a stage.
PartList parts_of(const DiagnosisContext& context, const RunGraph& run, const WorkerRun& own);

}  // namespace rlinsight::replay
