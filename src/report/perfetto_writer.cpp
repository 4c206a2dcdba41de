#include "rlinsight/report/perfetto_writer.h"

#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <new>
#include <protozero/pbf_writer.hpp>

#include "rlinsight/base/log.h"
#include "rlinsight/base/text.h"

// A part is one packet sequence, written track by track. Each track restarts an incremental clock and becomes
// the default track, so that an event is little more than a time step and a name's number.
namespace rlinsight::perfetto {
namespace {

using Message = protozero::pbf_writer;

// Field numbers, from Perfetto's protos/perfetto/trace.
constexpr std::uint32_t kTracePacket = 1;
namespace packet_field {
constexpr std::uint32_t kClockSnapshot = 6, kTimestamp = 8, kSequence = 10, kTrackEvent = 11, kInterned = 12,
                        kFlags = 13, kCompressed = 50, kDefaults = 59, kTrack = 60;
}
namespace defaults_field {
constexpr std::uint32_t kTrackEvent = 11, kClock = 58;
}
namespace clock_field {
constexpr std::uint32_t kInSnapshot = 1, kId = 1, kTimestamp = 2, kIncremental = 3;
}
namespace interned_field {
constexpr std::uint32_t kCategories = 1, kNames = 2, kArgumentNames = 3, kArgumentTexts = 29, kId = 1,
                        kText = 2;
}
namespace track_field {
constexpr std::uint32_t kId = 1, kName = 2, kParent = 5, kCounter = 8, kChildOrdering = 11, kOrder = 12,
                        kCounterUnit = 3;
}
namespace event_field {
constexpr std::uint32_t kCategory = 3, kArgument = 4, kType = 9, kName = 10, kTrack = 11, kValue = 30,
                        kFlow = 47, kEndingFlow = 48;
}
namespace argument_field {
constexpr std::uint32_t kName = 1, kInteger = 4, kDouble = 5, kText = 17;
}

constexpr std::uint32_t kStateCleared = 1, kNeedsState = 2;
constexpr std::uint32_t kBegin = 1, kEnd = 2, kCounterEvent = 4;
constexpr std::uint32_t kTraceClock = 6, kSequenceClock = 64;
constexpr std::uint32_t kExplicitOrder = 3, kUnitBytes = 3;

// Perfetto wants a compressed packet below 512 KB.
constexpr std::size_t kPacketBytes = 400'000;
constexpr int kCompressionLevel = 3;
// Perfetto's trace processor leaves deeper slices open, and gives their ends to the outer ones.
constexpr std::size_t kDeepestNesting = 255;

// Puts each slice, in order of start, in the first lane where it breaks no nesting.
std::vector<std::vector<Slice>> split_into_lanes(const std::vector<Slice>& slices, Nesting nesting) {
  std::vector<std::vector<Slice>> lanes;
  std::vector<std::vector<Nanos>> open_ends;
  const auto fits = [nesting](std::vector<Nanos>& ends, Interval time) {
    while (!ends.empty() && ends.back() <= time.start) ends.pop_back();
    return ends.empty() ||
           (nesting == Nesting::Nested && time.end <= ends.back() && ends.size() < kDeepestNesting);
  };
  for (const Slice& slice : slices) {
    std::size_t lane = 0;
    while (lane < lanes.size() && !fits(open_ends[lane], slice.time)) ++lane;
    if (lane == lanes.size()) {
      lanes.emplace_back();
      open_ends.emplace_back();
    }
    lanes[lane].push_back(slice);
    open_ends[lane].push_back(slice.time.end);
  }
  return lanes;
}

void add_arguments(Message& event, const Details& details,
                   std::span<const std::pair<std::uint32_t, std::uint32_t>> interned) {
  for (std::size_t index = 0; index < interned.size(); ++index) {
    const auto& value = details.arguments[index].second;
    const auto [name, text] = interned[index];
    Message argument(event, event_field::kArgument);
    argument.add_uint32(argument_field::kName, name);
    if (const auto* integer = std::get_if<std::int64_t>(&value))
      argument.add_int64(argument_field::kInteger, *integer);
    if (const auto* number = std::get_if<double>(&value))
      argument.add_double(argument_field::kDouble, *number);
    if (text != 0) argument.add_uint32(argument_field::kText, text);
  }
}

void add_clocks_at_zero(Message& packet) {
  Message snapshot(packet, packet_field::kClockSnapshot);
  for (const std::uint32_t id : {kTraceClock, kSequenceClock}) {
    Message clock(snapshot, clock_field::kInSnapshot);
    clock.add_uint32(clock_field::kId, id);
    clock.add_uint64(clock_field::kTimestamp, 0);
    if (id == kSequenceClock) clock.add_bool(clock_field::kIncremental, true);
  }
}

constexpr std::uint32_t kSharedSequence = 0xFFFFFFFF;  // of no part

// Track and flow ids are global, so each sequence has a range of its own.
std::uint64_t global_id(std::uint32_t sequence, std::uint32_t local) {
  return std::uint64_t{sequence} << 32U | local;
}

}  // namespace

template <typename Fill>
void Writer::add_packet(const Fill& fill) {
  {
    Message trace(pending_);
    Message packet(trace, kTracePacket);
    packet.add_uint32(packet_field::kSequence, sequence_);
    fill(packet);
  }
  if (pending_.size() >= kPacketBytes) compress_pending();
}

template <typename Fill>
void Writer::add_event(Nanos time, const Fill& fill) {
  const Nanos step = std::max<Nanos>(time + shift_ - now_, 0);
  now_ += step;
  add_packet([&](Message& packet) {
    packet.add_uint32(packet_field::kFlags, kNeedsState);
    packet.add_int64(packet_field::kTimestamp, step);
    Message event(packet, packet_field::kTrackEvent);
    fill(event);
  });
}

// Perfetto keeps sequence 1 for its own service.
Writer::Writer(std::uint32_t part, Nanos shift) : sequence_(part + 2), shift_(shift) {
  add_packet([](Message& packet) { packet.add_uint32(packet_field::kFlags, kStateCleared); });
}

std::uint32_t Writer::name(std::string_view text) { return intern(names_, interned_field::kNames, text); }

std::uint32_t Writer::category(std::string_view text) {
  return intern(categories_, interned_field::kCategories, text);
}

std::uint32_t Writer::intern(NamePool& pool, std::uint32_t field, std::string_view text) {
  const std::size_t known = pool.size();
  const std::uint32_t id = pool.intern(text) + 1;
  if (pool.size() == known) return id;
  add_packet([&](Message& packet) {
    packet.add_uint32(packet_field::kFlags, kNeedsState);
    Message interned(packet, packet_field::kInterned);
    Message entry(interned, field);
    entry.add_uint32(interned_field::kId, id);
    entry.add_string(interned_field::kText, valid_utf8(text));
  });
  return id;
}

TrackId Writer::new_track() { return global_id(sequence_, ++tracks_); }

void Writer::declare(TrackId id, const Track& track, TrackType type) {
  add_packet([&](Message& packet) {
    Message descriptor(packet, packet_field::kTrack);
    descriptor.add_uint64(track_field::kId, id);
    descriptor.add_string(track_field::kName, valid_utf8(track.name));
    if (track.parent != 0) descriptor.add_uint64(track_field::kParent, track.parent);
    descriptor.add_int32(track_field::kOrder, track.order);
    if (type == TrackType::Group) descriptor.add_uint32(track_field::kChildOrdering, kExplicitOrder);
    if (type == TrackType::Bytes)
      Message(descriptor, track_field::kCounter).add_uint32(track_field::kCounterUnit, kUnitBytes);
  });
}

void Writer::switch_to(TrackId id) {
  now_ = 0;
  add_packet([id](Message& packet) {
    add_clocks_at_zero(packet);
    Message defaults(packet, packet_field::kDefaults);
    defaults.add_uint32(defaults_field::kClock, kSequenceClock);
    Message(defaults, defaults_field::kTrackEvent).add_uint64(event_field::kTrack, id);
  });
}

TrackId Writer::add_group(const Track& track) {
  const TrackId id = new_track();
  declare(id, track, TrackType::Group);
  return id;
}

void Writer::add_slices(const Track& track, std::vector<Slice> slices, Nesting nesting,
                        const Describe& describe) {
  const auto outer_first = [](const Slice& slice) { return std::pair(slice.time.start, -slice.time.end); };
  if (!std::ranges::is_sorted(slices, {}, outer_first)) std::ranges::stable_sort(slices, {}, outer_first);
  for (const std::vector<Slice>& lane : split_into_lanes(slices, nesting)) {
    const TrackId id = new_track();
    declare(id, track, TrackType::Slices);
    switch_to(id);
    write_lane(lane, describe);
  }
  part_.events += slices.size();
}

// Events of one time keep their order in the file, so a slice ends before the one that it touches begins.
void Writer::write_lane(std::span<const Slice> slices, const Describe& describe) {
  std::vector<Nanos> open_ends;
  const auto close_until = [&](Nanos time) {
    for (; !open_ends.empty() && open_ends.back() <= time; open_ends.pop_back())
      add_event(open_ends.back(), [](Message& event) { event.add_uint32(event_field::kType, kEnd); });
  };
  for (const Slice& slice : slices) {
    close_until(slice.time.start);
    begin_slice(slice, describe);
    open_ends.push_back(slice.time.end);
  }
  close_until(std::numeric_limits<Nanos>::max());
}

void Writer::intern_arguments() {
  interned_arguments_.clear();
  for (const auto& [name, value] : details_.arguments) {
    const std::uint32_t name_id = intern(argument_names_, interned_field::kArgumentNames, name);
    const auto* const text = std::get_if<std::string_view>(&value);
    interned_arguments_.emplace_back(
        name_id, text == nullptr ? 0 : intern(argument_texts_, interned_field::kArgumentTexts, *text));
  }
}

void Writer::begin_slice(const Slice& slice, const Describe& describe) {
  details_.arguments.clear();
  details_.flows.clear();
  details_.ending_flows.clear();
  details_.shared_flows.clear();
  if (describe) describe(slice.item, details_);
  intern_arguments();
  add_event(slice.time.start, [&](Message& event) {
    event.add_uint32(event_field::kType, kBegin);
    event.add_uint32(event_field::kCategory, slice.category);
    event.add_uint32(event_field::kName, slice.name);
    add_arguments(event, details_, interned_arguments_);
    for (const std::uint32_t flow : details_.flows)
      event.add_fixed64(event_field::kFlow, global_id(sequence_, flow));
    for (const std::uint32_t flow : details_.shared_flows)
      event.add_fixed64(event_field::kFlow, global_id(kSharedSequence, flow));
    for (const std::uint32_t flow : details_.ending_flows)
      event.add_fixed64(event_field::kEndingFlow, global_id(sequence_, flow));
  });
}

void Writer::add_byte_counter(const Track& track, std::int64_t owner, std::span<const Sample> samples) {
  if (samples.empty()) return;
  // Perfetto does not merge counters by name. The top bit keeps the id apart from the numbered tracks.
  const TrackId id =
      std::hash<std::string>()(fmt::format("{} {} {}", track.parent, owner, track.name)) | TrackId{1} << 63U;
  declare(id, track, TrackType::Bytes);
  switch_to(id);
  for (const Sample& sample : samples) {
    add_event(sample.time, [&](Message& event) {
      event.add_uint32(event_field::kType, kCounterEvent);
      event.add_int64(event_field::kValue, sample.value);
    });
  }
  part_.events += samples.size();
}

void Writer::compress_pending() {
  if (pending_.empty()) return;
  uLongf size = compressBound(pending_.size());
  std::string compressed(size, '\0');
  if (compress2(reinterpret_cast<Bytef*>(compressed.data()), &size,
                reinterpret_cast<const Bytef*>(pending_.data()), pending_.size(), kCompressionLevel) != Z_OK)
    throw std::bad_alloc();
  Message trace(part_.bytes);
  Message(trace, kTracePacket).add_bytes(packet_field::kCompressed, compressed.data(), size);
  pending_.clear();
}

Part Writer::finish() {
  compress_pending();
  return std::move(part_);
}

std::optional<std::string> too_large_for_browser(std::uint64_t events) {
  // A tab gives Perfetto about 2 GB; docs/performance.md has the measurement.
  constexpr std::uint64_t kMostEvents = 5'000'000;
  if (events <= kMostEvents) return std::nullopt;
  return fmt::format("it has {:.1f} million events, and a browser may run out of memory above {} million.",
                     static_cast<double>(events) / 1e6, kMostEvents / 1'000'000);
}

void warn_if_too_large(std::string_view file, std::uint64_t events, std::string_view keys) {
  if (const auto cause = too_large_for_browser(events)) {
    log::warning(fmt::format("{}: {} Cut it with {}, or open it with Perfetto's `trace_processor --httpd`.",
                             file, *cause, keys));
  }
}

}  // namespace rlinsight::perfetto
