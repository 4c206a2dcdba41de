#include "rlinsight/trace/capture_reader.h"

#include <algorithm>

#include "rlinsight/base/error.h"
#include "rlinsight/base/parallel.h"
#include "rlinsight/base/problems.h"
#include "rlinsight/cluster/reading.h"

namespace rlinsight {
namespace {

std::map<std::string_view, Reduce>& known_reducers() {
  static std::map<std::string_view, Reduce> reducers;
  return reducers;
}

struct FindCaptures {
  static constexpr std::string_view kName = "find captures";
  using Item = FileTree;

  CaptureSearch operator()(const FileTree& tree, Process& here) const {
    return find_captures(tree, here.jobs);
  }
};

// A host op with a negative duration is a loss only to the views that need them all. It must not make another
// view distrust the rank, or turn to another export. A file is cut at the same place for all.
bool may_depend_on_needs(const Diagnostic& one) {
  return one.code == problems::kOtherExportUsed.code || one.code == problems::kHostDetailLeftOut.code ||
         (one.severity == Severity::Loss && one.code != problems::kCutFile.code);
}

struct PartReply {
  std::optional<AnyValue> part;
  Diagnostics failures;
  CaptureContents contents;
};

CaptureContents contents_of(const Trace& trace, const NumberSet& ranks) {
  const auto is_call = [](const HostOp& op) { return op.kind != HostOpKind::Runtime; };
  return {.any_read = true,
          .events = !trace.extent.empty(),
          .host_calls = (ranks.is_all() || trace.origin.rank) && std::ranges::any_of(trace.host_ops, is_call),
          .device_memory_events = trace.has_device_memory_events};
}

struct ReduceCapture {
  static constexpr std::string_view kName = "reduce capture";

  struct Item {
    CaptureSource source;
    std::vector<PartRequest> requests;

    [[nodiscard]] std::uint64_t size() const { return size_of(source); }
  };

  StageTable stages;
  KernelTable kernels;
  NumberSet ranks;

  // One reply for each request.
  std::vector<PartReply> operator()(const Item& item, Process& /*here*/) const {
    if (item.requests.size() > 1) {
      if (auto replies = reduce_together(item)) return std::move(*replies);
    }
    std::vector<PartReply> replies;
    replies.reserve(item.requests.size());
    for (const PartRequest& request : item.requests) replies.push_back(reduce_alone(item.source, request));
    return replies;
  }

  // Nothing if a view might get more from the capture by reading it alone.
  [[nodiscard]] std::optional<std::vector<PartReply>> reduce_together(const Item& item) const {
    TraceNeeds needs;
    for (const PartRequest& request : item.requests) needs = needs | request.needs;
    std::string file;
    const Trace trace = read_capture(item.source, {stages, kernels, ranks, needs}, file);
    if (std::ranges::any_of(trace.diagnostics, may_depend_on_needs)) return std::nullopt;
    std::vector<PartReply> replies;
    try {
      for (const PartRequest& request : item.requests)
        replies.push_back(reduce(request, {trace, file, *item.source.format, stages, kernels}));
    } catch (const std::bad_alloc&) {
      return std::nullopt;
    }
    return replies;
  }

  [[nodiscard]] PartReply reduce_alone(const CaptureSource& source, const PartRequest& request) const {
    std::string file;
    PartReply reply;
    try {
      retry_alone_if_out_of_memory([&] {
        const Trace trace = read_capture(source, {stages, kernels, ranks, request.needs}, file);
        reply = reduce(request, {trace, file, *source.format, stages, kernels});
      });
    } catch (const std::bad_alloc&) {
      reply.failures = {problems::out_of_memory(file)};
    }
    return reply;
  }

  [[nodiscard]] PartReply reduce(const PartRequest& request, const ParsedCapture& capture) const {
    const auto rank = capture.trace.origin.rank;
    if (rank && !ranks.contains(*rank)) return {.contents = {.any_read = true}};
    const auto reducer = known_reducers().find(request.name);
    if (reducer == known_reducers().end()) wire::damaged();
    try {
      return {.part = reducer->second(request.reducer, capture),
              .contents = contents_of(capture.trace, ranks)};
    } catch (const Error& error) {
      return {.failures = {diagnose(problems::kTooLarge, capture.file, error)}};
    }
  }
};

}  // namespace

std::string wire::Form<const TraceFormat*>::pack(const TraceFormat* format) {
  return std::string(format == nullptr ? "" : format->name);
}

const TraceFormat* wire::Form<const TraceFormat*>::unpack(const std::string& name) {
  const TraceFormat* const format = find_trace_format(name);
  if (format == nullptr) wire::damaged();
  return format;
}

bool register_reducer(std::string_view name, Reduce reduce) noexcept {
  return known_reducers().emplace(name, reduce).second;
}

void CaptureContents::add(const CaptureContents& other) {
  any_read |= other.any_read;
  events |= other.events;
  host_calls |= other.host_calls;
  device_memory_events |= other.device_memory_events;
}

const CaptureSearch& CaptureReader::search() {
  if (search_) return *search_;
  std::vector<CaptureSearch> searches = cluster_.collect(FindCaptures{}, files_.trees);
  return search_.emplace(
      CaptureSearch{join_found(searches, &CaptureSearch::sources, capture_stem), join_diagnostics(searches)});
}

CaptureReader::Pending& CaptureReader::pending_for(const CaptureSource& source) {
  const std::size_t known = pending_.size();
  const auto entry =
      pending_.try_emplace(pending_.end(), {capture_stem(first_file_of(source)), wire::encode(source)});
  if (pending_.size() > known) entry->second.source = source;
  return entry->second;
}

void CaptureReader::read(const std::string& noun) {
  std::vector<ReduceCapture::Item> items;
  std::vector<std::vector<Receiver>> receivers;
  items.reserve(pending_.size());
  receivers.reserve(pending_.size());
  for (auto& [key, pending] : std::exchange(pending_, {})) {
    items.push_back({std::move(pending.source), std::move(pending.requests)});
    receivers.push_back(std::move(pending.receivers));
  }
  if (items.empty()) return;

  const auto deliver = [&](std::size_t capture, std::vector<PartReply> replies) {
    if (replies.size() != receivers[capture].size()) wire::damaged();
    for (std::size_t index = 0; index < replies.size(); ++index) {
      const Receiver& receiver = receivers[capture][index];
      contents_.add(replies[index].contents);
      std::ranges::move(replies[index].failures, std::back_inserter(*receiver.failures));
      if (std::optional<AnyValue>& part = replies[index].part) receiver.take(std::move(*part));
    }
  };
  const ReduceCapture task{stages_, kernels_, ranks_};
  if (in_order_) {
    read_in_order(cluster_, task, items, noun, deliver);
  } else {
    read_each(cluster_, task, items, noun, deliver);
  }
}

}  // namespace rlinsight
