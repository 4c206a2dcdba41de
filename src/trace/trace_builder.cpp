#include "trace_builder.h"

#include <fmt/format.h>

#include "rlinsight/base/error.h"
#include "rlinsight/base/home_folders.h"
#include "rlinsight/base/problems.h"
#include "rlinsight/base/text.h"
#include "rlinsight/io/find_text.h"
#include "sort_events.h"

namespace rlinsight {
namespace {

TraceNeeds with_prerequisites(TraceNeeds needs) {
  needs.launches |= needs.waits || needs.collectives || needs.arguments;
  needs.host_ops |= needs.waits || needs.collectives || needs.shapes || needs.allocator || needs.arguments;
  return needs;
}

}  // namespace

TraceBuilder::TraceBuilder(std::string file, const ParseOptions& options)
    : file_(std::move(file)),
      kernels_(options.kernels),
      needs_(with_prerequisites(options.needs)),
      host_(trace_, needs_) {
  intern("default");
}

NameId TraceBuilder::intern(std::string_view name) {
  const std::size_t known = names_.size();
  const NameId id = names_.intern(name);
  if (id == known) count_name(name);
  return id;
}

// A model repeats its calls, so the name that followed the previous one last time mostly spares the lookup.
NameId TraceBuilder::intern_host_name(std::string_view name) {
  if (successors_.size() <= latest_host_name_) successors_.resize(names_.size() + 1);
  Successor& next = successors_[latest_host_name_];
  if (name.empty() || name != next.text) {
    next.name = look_up_host_name(name);
    next.text = names_[next.name];
  }
  return latest_host_name_ = next.name;
}

NameId TraceBuilder::look_up_host_name(std::string_view name) {
  if (const auto known = names_.find(name)) return *known;
  if (host_names_ < kMostNames && host_name_bytes_ + name.size() <= kMostNameBytes) {
    ++host_names_;
    host_name_bytes_ += name.size();
    return names_.intern(name);
  }
  if (needs_.every_host_op) {
    throw Error(fmt::format("its host events have more than {}, or {} MiB of them",
                            counted(kMostNames, "different name"), kMostNameBytes >> 20U),
                problems::kTooLarge);
  }
  ++nameless_host_ops_;
  return intern(kNameLeftOut);
}

void TraceBuilder::count_name(std::string_view name) {
  name_bytes_ += name.size();
  if (names_.size() - host_names_ > kMostNames)
    throw Error(fmt::format("it has more than {}", counted(kMostNames, "different name")),
                problems::kTooLarge);
  if (name_bytes_ > kMostNameBytes) {
    throw Error(fmt::format("its different names take more than {} MiB", kMostNameBytes >> 20U),
                problems::kTooLarge);
  }
}

WorkKind TraceBuilder::kind_of(NameId kernel) {
  if (kinds_.size() <= kernel) kinds_.resize(names_.size());
  std::optional<WorkKind>& kind = kinds_[kernel];
  if (!kind) kind = kernels_.communicates(names_[kernel]) ? WorkKind::Comm : WorkKind::Compute;
  return *kind;
}

StreamId TraceBuilder::stream(std::int64_t process, std::int64_t device, std::string_view name) {
  return recent_streams_.get(std::tuple(process, device, name),
                             [&] { return look_up_stream(process, device, name); });
}

StreamId TraceBuilder::look_up_stream(std::int64_t process, std::int64_t device, std::string_view name) {
  if (const auto found = streams_.find(std::tuple(process, device, name)); found != streams_.end())
    return found->second;
  const StreamId id = trace_.streams.next_id();
  // Limited, since the figures of each device and process take a pass over all kernels.
  devices_.emplace(process, device);
  if (devices_.size() > kMostDevices || index_of(id) >= kMostStreams) {
    throw Error(fmt::format("it has more than {} or {}", counted(kMostDevices, "device"),
                            counted(kMostStreams, "stream")),
                problems::kTooLarge);
  }
  count_name(name);
  streams_.emplace(std::tuple(process, device, std::string(name)), id);
  trace_.streams.push_back({process, device, (parse_integer(name) ? "stream " : "") + valid_utf8(name)});
  return id;
}

StreamId TraceBuilder::stream(std::int64_t process, std::int64_t device, std::int64_t number) {
  return recent_numbered_streams_.get(std::tuple(process, device, number), [&] {
    return look_up_stream(process, device, std::to_string(number));
  });
}

void TraceBuilder::add(const Diagnostics& diagnostics) {
  trace_.diagnostics.insert(trace_.diagnostics.end(), diagnostics.begin(), diagnostics.end());
}

void TraceBuilder::add_vendor(VendorRows rows) {
  if (needs_.file_order && trace_.ops.empty()) trace_.file_order.vendor.push_back(rows);
  trace_.vendor.push_back(
      {rows.device, IntervalSet(std::move(rows.compute)), IntervalSet(std::move(rows.comm)), rows.window});
}

void TraceBuilder::drop_clamped() {
  device_ops_.drop_clamped(trace_.ops);
  host_ops_.drop_clamped(trace_.host_ops);
  std::erase_if(trace_.ranges, [](const HostRange& range) { return range.time.start <= 0; });
  host_.drop_clamped_samples();
  collectives_.drop_clamped();
}

void TraceBuilder::finish_tables() {
  host_.sort_threads();
  FileOrder order = sort_tables(trace_, needs_.launches || needs_.shapes || needs_.file_order);
  device_ops_.set_ids(std::move(order.ops));
  host_ops_.set_ids(std::move(order.host_ops));
  host_.finish(host_ops_, device_ops_);
  if (needs_.shapes) shapes_.finish(host_ops_, device_ops_);
  if (needs_.arguments) arguments_.finish(host_ops_, device_ops_);
  // Only now, when those have freed their columns, which keeps the peak memory down.
  find_parents(trace_);
  if (needs_.waits) waits_.finish(host_, host_ops_);
  if (needs_.collectives) collectives_.finish(device_ops_);
  if (!needs_.file_order) return;
  trace_.file_order.ops = device_ops_.take_ids();
  trace_.file_order.host_ops = host_ops_.take_ids();
  trace_.file_order.ranges = std::move(order.ranges);
}

void TraceBuilder::note_left_out(std::uint64_t operators, std::string_view what) {
  if (operators == 0) return;
  add(diagnose(
      problems::kHostDetailLeftOut, file_,
      fmt::format("it has too many different {} to keep those of {}", what, counted(operators, "call")),
      operators));
}

Trace TraceBuilder::finish() {
  for (auto id = static_cast<NameId>(trace_.names.size()); id < names_.size(); ++id) {
    trace_.names.push_back(valid_utf8(names_[id]));
  }
  std::ranges::for_each(trace_.names, shorten_home_folders);
  finish_tables();
  if (trace_.job_extent.empty()) trace_.job_extent = trace_.extent;
  note_left_out(shapes_.left_out(), "shapes");
  note_left_out(arguments_.left_out(), "arguments");
  note_left_out(nameless_host_ops_, "names");
  if (untimed_ > 0) {
    add(diagnose(problems::kUntimedEvents, file_,
                 fmt::format("the profiler lost the time of {}", counted(untimed_, "event")), untimed_));
  }
  if (bad_times_ > 0) {
    add(diagnose(
        problems::kBadRecord, file_,
        fmt::format("left out {} with a missing, negative or impossible time", counted(bad_times_, "event")),
        bad_times_));
  }
  return std::move(trace_);
}

Trace TraceBuilder::finish(TraceReader& reader) {
  for (NameId id = 0; id < names_.size(); ++id) {
    JsonRepairs repairs;
    trace_.names.push_back(decode_json_string(names_[id], repairs));
    reader.count(repairs);
  }
  add(reader.diagnostics(file_));
  return finish();
}

std::int64_t id_number(std::string_view text) {
  if (const auto number = parse_integer(text)) return *number;
  return parse_integer(text.substr(text.find_last_not_of("0123456789") + 1)).value_or(0);
}

std::optional<std::int64_t> integer_arg(const TraceEvent& event, std::string_view quoted_key) {
  // Every launch and kernel comes here, nearly always with `"key": 123,` or `"key":123}`.
  const std::size_t key = find_text(event.args, quoted_key);
  if (key == std::string_view::npos) return std::nullopt;
  std::string_view rest = event.args.substr(key + quoted_key.size());
  if (rest.starts_with(':')) {
    rest.remove_prefix(rest.starts_with(": ") ? 2 : 1);
    std::int64_t number = 0;
    std::size_t digits = 0;
    for (; digits < std::min<std::size_t>(rest.size(), 18) && rest[digits] >= '0' && rest[digits] <= '9';
         ++digits)
      number = 10 * number + (rest[digits] - '0');
    const char next = digits < rest.size() ? rest[digits] : ',';
    if (digits > 0 && (next == ',' || next == '}' || next == '\n')) return number;
  }
  const auto member = find_member(event.args, quoted_key);
  return member ? parse_integer(member->raw) : std::nullopt;
}

}  // namespace rlinsight
