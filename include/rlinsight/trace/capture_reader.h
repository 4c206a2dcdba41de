#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "rlinsight/cluster/any_value.h"
#include "rlinsight/cluster/input.h"
#include "rlinsight/trace/captures.h"

// Reads each capture once, however many views use it. A view requests its part of a capture with a reducer,
// which is a plain struct of settings that any process can apply:
//
//   static constexpr std::string_view kName;
//   static constexpr bool kInOrder;                       // its parts must arrive in order of path
//   TraceNeeds needs() const;
//   Part operator()(const ParsedCapture& capture) const;  // called from several threads
//
// The worker parses the capture for the union of the needs and runs the reducers. Only the parts outlive it.
namespace rlinsight {

// A TraceFormat's address differs between processes, so it is not sent as a pointer.
template <>
struct wire::Form<const TraceFormat*> {
  static std::string pack(const TraceFormat* format);
  static const TraceFormat* unpack(const std::string& name);
};

struct ParsedCapture {
  const Trace& trace;
  const std::string& file;  // the export that was read, relative to input.path
  const TraceFormat& format;
  const StageTable& stages;
  const KernelTable& kernels;
};

using Reduce = AnyValue (*)(const AnyValue& reducer, const ParsedCapture& capture);

bool register_reducer(std::string_view name, Reduce reduce) noexcept;

template <typename Reducer>
AnyValue reduce_with(const AnyValue& reducer, const ParsedCapture& capture) {
  return AnyValue::of(reducer.copy<Reducer>()(capture));
}

// As tasks are, every reducer is known to all processes before main.
template <typename Reducer>
inline const bool kIsRegisteredReducer = register_reducer(Reducer::kName, reduce_with<Reducer>);

// A reducer on its way to a worker.
struct PartRequest {
  std::string name;
  AnyValue reducer;
  TraceNeeds needs;
};

// What the captures that were read turned out to hold, whether or not a reducer used it.
struct CaptureContents {
  bool any_read = false;
  bool events = false;
  bool host_calls = false;  // operators or Python functions, of a rank that input.rank_list surely chooses
  bool device_memory_events = false;

  void add(const CaptureContents& other);
};

class CaptureReader {
 public:
  CaptureReader(Cluster& cluster, const Input& files, const StageTable& stages, const KernelTable& kernels,
                NumberSet ranks)
      : cluster_(cluster), files_(files), stages_(stages), kernels_(kernels), ranks_(std::move(ranks)) {}

  [[nodiscard]] const KernelTable& kernels() const { return kernels_; }

  [[nodiscard]] const CaptureContents& contents() const { return contents_; }

  // The captures of all nodes. They are looked for on the first call.
  const CaptureSearch& search();

  // During read(), `take(part)` is called, one call at a time. If the reducer throws, `failures` gets the
  // cause instead. If the capture turns out to be of an unwanted rank, nothing happens.
  template <typename Reducer, typename Take>
  void request(const CaptureSource& source, Reducer reducer, Take take, Diagnostics& failures) {
    using Part = std::invoke_result_t<const Reducer&, const ParsedCapture&>;
    static_cast<void>(kIsRegisteredReducer<Reducer>);
    const TraceNeeds needs = reducer.needs();
    in_order_ |= Reducer::kInOrder;
    Pending& pending = pending_for(source);
    pending.requests.push_back({std::string(Reducer::kName), AnyValue::of(std::move(reducer)), needs});
    pending.receivers.push_back(
        {[take = std::move(take)](AnyValue part) { take(std::move(part).take<Part>()); }, &failures});
  }

  // Serves the requests so far, and shows progress in `noun`s.
  void read(const std::string& noun);

 private:
  struct Receiver {
    std::function<void(AnyValue part)> take;
    Diagnostics* failures = nullptr;
  };
  struct Pending {
    CaptureSource source;
    std::vector<PartRequest> requests;
    std::vector<Receiver> receivers;  // one for each request
  };

  Pending& pending_for(const CaptureSource& source);

  Cluster& cluster_;
  const Input& files_;
  const StageTable& stages_;
  const KernelTable& kernels_;
  NumberSet ranks_;
  std::optional<CaptureSearch> search_;
  std::map<std::pair<std::string, std::string>, Pending> pending_;  // by stem, then by the whole source
  CaptureContents contents_;
  bool in_order_ = false;
};

}  // namespace rlinsight
