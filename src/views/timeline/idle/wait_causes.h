// Gives each moment in which a device waits for its host a cause. docs/idle.md has the rules.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "call_list.h"
#include "frames.h"
#include "rlinsight/base/name_memo.h"
#include "rlinsight/trace/hand_over.h"

namespace rlinsight::idle {

enum class CauseId : std::uint32_t {};

// The host threads of one capture, and the causes found in them so far.
class Host {
 public:
  static constexpr CauseId kSmallLaunches{0};
  static constexpr CauseId kUnknown{1};

  Host(const Trace& trace, const StageTable& stages);

  [[nodiscard]] const Trace& trace() const { return trace_; }
  [[nodiscard]] const IdTable<ThreadId, CallList>& calls() const { return calls_; }
  [[nodiscard]] bool has_python() const { return has_python_; }
  Frames& frames() { return frames_; }

  CauseId cause(HostActivity activity, const std::string& name);
  CauseId cause_named_as(const HostCall& call);
  [[nodiscard]] const IdTable<CauseId, HostCause>& causes() const { return causes_; }  // without times

 private:
  const Trace& trace_;
  IdTable<ThreadId, CallList> calls_;
  bool has_python_ = false;
  Frames frames_;
  IdTable<CauseId, HostCause> causes_;
  std::map<std::pair<HostActivity, std::string>, CauseId> ids_;
  NameMemo<CauseId> named_as_calls_;
};

// What all devices of a process share.
struct ProcessHost {
  ProcessHost(Host& host, std::int64_t process);

  HandOver hand_over;
  // When any of its threads is in such a call.
  IntervalSet notable;
  IntervalSet garbage_collection;
  IntervalSet gloo;
};

struct Piece {
  Interval time;
  CauseId cause{};
  ThreadId thread{};
};

// Divides the host waits of the `gaps`, and the time after the last op, into pieces by time. No piece reaches
// over one of the sorted `cuts`. Most waits are between small launches, and such a wait has no piece.
std::vector<Piece> pieces_of(Host& host, const ProcessHost& process, std::span<const DeviceGap> gaps,
                             const std::vector<Nanos>& cuts);

}  // namespace rlinsight::idle
