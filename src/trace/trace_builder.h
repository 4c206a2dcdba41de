#pragma once

#include <map>
#include <optional>
#include <set>
#include <string_view>
#include <tuple>

#include "argument_recorder.h"
#include "collective_recorder.h"
#include "host_recorder.h"
#include "recent.h"
#include "rlinsight/base/large_vector.h"
#include "rlinsight/io/trace_reader.h"
#include "rlinsight/trace/captures.h"
#include "rlinsight/trace/spans.h"
#include "rlinsight/trace/trace.h"
#include "shape_recorder.h"
#include "wait_recorder.h"

namespace rlinsight {

// The bookkeeping that all parsers of traces share: names, streams, and events whose time is unusable.
class TraceBuilder {
 public:
  static constexpr NameId kDefaultDomain = 0;

  TraceBuilder(std::string file, const ParseOptions& options);
  // Its recorders point into it.
  TraceBuilder(const TraceBuilder&) = delete;
  TraceBuilder& operator=(const TraceBuilder&) = delete;

  [[nodiscard]] const std::string& file() const { return file_; }
  Trace& trace() { return trace_; }
  [[nodiscard]] const TraceNeeds& needs() const { return needs_; }
  // Whether a host op without a usable time is a loss.
  [[nodiscard]] bool reports_host_ops() const { return needs_.every_host_op; }
  // Each is null unless its need is set. Without needs().host_ops, host() takes only what launches need.
  HostRecorder* host() { return needs_.host_ops || needs_.launches ? &host_ : nullptr; }
  HostRecorder* launches() { return needs_.launches ? &host_ : nullptr; }
  HostRecorder* counters() { return needs_.counters ? &host_ : nullptr; }
  WaitRecorder* waits() { return needs_.waits ? &waits_ : nullptr; }
  CollectiveRecorder* collectives() { return needs_.collectives ? &collectives_ : nullptr; }
  ShapeRecorder* shapes() { return needs_.shapes ? &shapes_ : nullptr; }
  ArgumentRecorder* arguments() { return needs_.arguments ? &arguments_ : nullptr; }

  // These throw Error past the limits below.
  NameId intern(std::string_view name);
  StreamId stream(std::int64_t process, std::int64_t device, std::string_view name);
  StreamId stream(std::int64_t process, std::int64_t device, std::int64_t number);
  // Host ops have limits of their own. Past those, all new names are one, unless every host op is needed.
  NameId intern_host_name(std::string_view name);

  [[nodiscard]] std::string_view name(NameId id) const { return names_[id]; }
  WorkKind kind_of(NameId kernel);

  // The interval, if it is usable. An event that `matters` and has none is counted as lost.
  std::optional<Interval> checked(std::optional<Nanos> start, std::optional<Nanos> end, bool matters = true) {
    const bool is_ordered = start && end && *start <= *end && *start > -kYear && *end <= kLatestTime;
    // A start of 0 can stand for none, while the end is true, and so counts from 1970 or from Kineto's base.
    if (start == 0 && is_ordered && (*end == 0 || *end > kDay)) {
      ++untimed_;
    } else if (is_ordered && *end - *start <= kYear) {
      return Interval{*start, *end};
    } else if (matters) {
      ++bad_times_;
    }
    return std::nullopt;
  }
  std::optional<Interval> checked(const TraceEvent& event, bool matters = true) {
    const bool timed = event.start && event.duration;
    return checked(event.start, timed ? std::optional(*event.start + *event.duration) : std::nullopt,
                   matters);
  }
  void count_untimed(std::uint64_t events) { untimed_ += events; }

  void add_op(Interval time, NameId name, StreamId stream, WorkKind kind) {
    append_to_large(trace_.ops, DeviceOp{time, name, stream, kind});
  }
  void add_vendor(VendorRows rows);
  // Removes the events that start at or before time 0. No event may be added afterwards.
  void drop_clamped();
  void add(Diagnostic diagnostic) { trace_.diagnostics.push_back(std::move(diagnostic)); }
  void add(const Diagnostics& diagnostics);

  // Sorts the trace, and joins its tables.
  Trace finish();
  // For names that were interned as they stand in JSON: decodes each once, and adds the reader's diagnostics.
  Trace finish(TraceReader& reader);

 private:
  struct Successor {
    std::string_view text;
    NameId name = 0;
  };

  template <typename Name>
  using StreamKey = std::tuple<std::int64_t, std::int64_t, Name>;  // after its process and device

  StreamId look_up_stream(std::int64_t process, std::int64_t device, std::string_view name);
  NameId look_up_host_name(std::string_view name);
  static constexpr Nanos kDay = kSecond * 3600 * 24;
  static constexpr Nanos kYear = kDay * 366;  // sums of longer events would soon overflow
  static constexpr std::size_t kMostNames = 2'000'000;
  static constexpr std::size_t kMostNameBytes = std::size_t{256} << 20U;
  static constexpr std::size_t kMostStreams = 100'000;
  static constexpr std::size_t kMostDevices = 1'000;  // each counts once for every process that uses it

  void count_name(std::string_view name);
  void finish_tables();
  void note_left_out(std::uint64_t operators, std::string_view what);

  std::string file_;
  const KernelTable& kernels_;
  Trace trace_;
  TraceNeeds needs_;
  HostRecorder host_;
  WaitRecorder waits_{trace_};
  CollectiveRecorder collectives_{trace_};
  ShapeRecorder shapes_{trace_};
  ArgumentRecorder arguments_{trace_};
  Arrivals<DeviceOpId> device_ops_;
  Arrivals<HostOpId> host_ops_;
  NamePool names_;
  std::vector<Successor> successors_;  // by the name of the host op before
  NameId latest_host_name_ = 0;
  std::size_t name_bytes_ = 0;
  std::size_t host_names_ = 0;  // those of `names_` that a host op brought
  std::size_t host_name_bytes_ = 0;
  std::uint64_t nameless_host_ops_ = 0;
  std::vector<std::optional<WorkKind>> kinds_;  // by NameId
  std::map<StreamKey<std::string>, StreamId, std::less<>> streams_;
  Recent<StreamKey<std::string>, StreamId> recent_streams_;
  Recent<StreamKey<std::int64_t>, StreamId> recent_numbered_streams_;
  std::set<std::pair<std::int64_t, std::int64_t>> devices_;  // by process and device
  std::uint64_t untimed_ = 0;
  std::uint64_t bad_times_ = 0;
};

// A pid or tid: its number, the number that it ends in ("stream 7"), or 0.
std::int64_t id_number(std::string_view text);

// A whole number among an event's args.
std::optional<std::int64_t> integer_arg(const TraceEvent& event, std::string_view quoted_key);

}  // namespace rlinsight
