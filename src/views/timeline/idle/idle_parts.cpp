#include "idle_parts.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "thread_stack.h"

namespace rlinsight::idle {
namespace {

constexpr std::size_t kNamedCausesInAll = 4096;
constexpr std::size_t kMostGapsOfOne = 8;
constexpr std::size_t kMostFrames = 24;

struct Device {
  std::span<const DeviceGap> gaps;
  std::vector<Piece> pieces;
  const VendorActivity* vendor = nullptr;
};

template <typename Row>
std::span<const Row> rows_within(std::span<const Row> rows, Interval time) {
  const auto first =
      std::ranges::upper_bound(rows, time.start, {}, [](const Row& row) { return row.time.end; });
  return {first, std::ranges::lower_bound(first, rows.end(), time.end, {},
                                          [](const Row& row) { return row.time.start; })};
}

// Adds up the time and the gaps of each cause.
class Tally {
 public:
  explicit Tally(const Host& host) : host_(host), sums_(host.causes().size()) {}

  // `pieces` go on from those of the previous wait.
  void add_wait(Interval wait, std::span<const Piece>& pieces) {
    ++waits_;
    Nanos rest = wait.length();
    for (; !pieces.empty() && pieces.front().time.start < wait.end; pieces = pieces.subspan(1)) {
      const Nanos time = pieces.front().time.clipped_to(wait).length();
      add(pieces.front().cause, time);
      rest -= time;
    }
    add(Host::kSmallLaunches, rest);
  }

  std::vector<HostCause> take() {
    std::vector<HostCause> causes;
    causes.reserve(seen_.size());
    for (const CauseId id : std::exchange(seen_, {})) {
      const Sum sum = std::exchange(sums_[id], {});
      causes.push_back({host_.causes()[id].activity, host_.causes()[id].name, sum.time, sum.gaps});
    }
    return causes;
  }

 private:
  struct Sum {
    Nanos time = 0;
    std::uint64_t gaps = 0;
    std::uint64_t latest_wait = 0;
  };

  void add(CauseId cause, Nanos time) {
    if (time <= 0) return;
    Sum& sum = sums_[cause];
    if (sum.gaps == 0) seen_.push_back(cause);
    sum.time += time;
    if (std::exchange(sum.latest_wait, waits_) != waits_) ++sum.gaps;
  }

  const Host& host_;
  IdTable<CauseId, Sum> sums_;
  std::vector<CauseId> seen_;
  std::uint64_t waits_ = 0;
};

struct LongGap {
  Interval time;  // within its question's
  const Device* device = nullptr;
  const DeviceGap* gap = nullptr;
  std::size_t question = 0;
  std::size_t place = 0;  // by length, in its group
};

// On Ascend the vendor's analysis decides what is idle, and it may know of work that has no task.
bool is_worth_listing(const Device& device, Interval time) {
  if (time.length() < kShortestListedGap) return false;
  return device.vendor == nullptr ||
         device.vendor->compute.length_within(time) + device.vendor->comm.length_within(time) <
             kShortestListedGap / 5;
}

void keep_if_long(std::vector<LongGap>& longest, const LongGap& gap) {
  const auto length = [](const LongGap& one) { return one.time.length(); };
  if (longest.size() == kMostGapsOfOne && length(gap) <= length(longest.back())) return;
  if (!is_worth_listing(*gap.device, gap.time)) return;
  longest.insert(std::ranges::upper_bound(longest, length(gap), std::greater(), length), gap);
  if (longest.size() > kMostGapsOfOne) longest.pop_back();
}

IdleParts measure(const Trace& trace, const std::vector<Device>& devices, Interval time, Tally& tally,
                  std::vector<LongGap>& longest) {
  IdleParts parts;
  for (const Device& device : devices) {
    std::span<const Piece> pieces = rows_within<Piece>(device.pieces, time);
    for (const DeviceGap& gap : rows_within(device.gaps, time)) {
      const Interval whole = gap.time.clipped_to(time);
      keep_if_long(longest, {whole, &device, &gap});
      if (!gap.launch) continue;
      const Interval wait = gap.host_wait(trace).clipped_to(whole);
      tally.add_wait(wait, pieces);
      parts.host_wait += wait.length();
      parts.queued += whole.length() - wait.length();
    }
  }
  parts.host_wait /= std::ssize(devices);
  parts.queued /= std::ssize(devices);
  parts.causes = tally.take();
  for (HostCause& cause : parts.causes) {
    cause.time /= std::ssize(devices);
    cause.gaps = (cause.gaps + devices.size() - 1) / devices.size();
  }
  return parts;
}

// Each group's longest, then each group's second, and so on.
void choose_gaps(std::vector<LongGap>& gaps, const std::vector<Question>& questions, std::size_t most) {
  std::ranges::stable_sort(gaps, std::greater(), [](const LongGap& gap) { return gap.time.length(); });
  std::map<std::string_view, std::size_t> places;
  for (LongGap& gap : gaps) gap.place = places[questions[gap.question].group]++;
  std::ranges::stable_sort(gaps, {}, &LongGap::place);
  gaps.resize(std::min(gaps.size(), most));
}

// Fills in all but the stack. Returns the longest piece of the largest cause, which shows that best.
std::optional<Piece> describe(const Host& host, const LongGap& found, Tally& tally, IdleGap& gap) {
  const Trace& trace = host.trace();
  const Interval wait = found.gap->launch ? found.gap->host_wait(trace).clipped_to(found.time) : found.time;
  gap.time = found.time;
  if (found.gap->launch) {
    gap.host_wait = wait.length();
    gap.queued = found.time.length() - wait.length();
  }
  const std::span<const Piece> pieces = rows_within<Piece>(found.device->pieces, wait);
  if (wait.length() <= found.time.length() / 2 || (pieces.empty() && !found.gap->launch)) return std::nullopt;
  std::span<const Piece> rest = pieces;
  tally.add_wait(wait, rest);
  gap.cause = std::ranges::max(tally.take(), {}, &HostCause::time);
  if (pieces.empty())
    return Piece{wait, Host::kSmallLaunches, RequestingCalls(trace).of(*found.gap->launch).thread};
  return std::ranges::max(pieces, {}, [&](const Piece& piece) {
    const HostCause& cause = host.causes()[piece.cause];
    return std::pair(cause.activity == gap.cause.activity && cause.name == gap.cause.name,
                     piece.time.length());
  });
}

Nanos middle_of(const Piece& piece) { return piece.time.start + piece.time.length() / 2; }

// The calls that are open for most of the piece. A shorter one would be there by chance.
std::vector<std::string> stack_during(const Piece& piece, ThreadStack& calls, Frames& frames) {
  std::vector<std::string> lines;
  calls.walk({middle_of(piece), middle_of(piece)}, [&](Stack stack) {
    const HostCall& call = stack.back();
    if (frames.of(call).role != Role::Wrapper &&
        call.time.clipped_to(piece.time).length() >= piece.time.length() / 2)
      lines.push_back(frames.stack_line(call));
  });
  if (lines.size() > kMostFrames) {
    lines.erase(lines.begin(), lines.end() - kMostFrames);
    lines.front() = "…";
  }
  return lines;
}

void add_gaps(Host& host, const std::vector<LongGap>& chosen, Tally& tally, std::vector<IdleParts>& answers) {
  std::vector<IdleGap> gaps(chosen.size());
  std::vector<std::pair<Piece, IdleGap*>> shown;
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    if (const auto piece = describe(host, chosen[i], tally, gaps[i])) shown.emplace_back(*piece, &gaps[i]);
  }
  std::ranges::sort(shown, {}, [](const auto& one) { return middle_of(one.first); });
  std::map<ThreadId, ThreadStack> stacks;
  for (const auto& [piece, gap] : shown) {
    ThreadStack& calls = stacks.try_emplace(piece.thread, host.calls()[piece.thread]).first->second;
    gap->stack = stack_during(piece, calls, host.frames());
  }
  for (std::size_t i = 0; i < chosen.size(); ++i)
    answers[chosen[i].question].longest_gaps.push_back(std::move(gaps[i]));
}

std::vector<Device> explained_devices(Host& host, std::int64_t process, const std::vector<GapsOfDevice>& all,
                                      const std::vector<Question>& questions) {
  // What a thread does before a span must not decide what is telling within it.
  std::vector<Nanos> cuts;
  for (const Question& question : questions)
    cuts.insert(cuts.end(), {question.time.start, question.time.end});
  std::ranges::sort(cuts);
  cuts.erase(std::ranges::unique(cuts).begin(), cuts.end());
  const Trace& trace = host.trace();
  const ProcessHost threads(host, process);
  std::vector<Device> devices;
  for (const GapsOfDevice& one : all) {
    if (!one.is_used) continue;
    Device& device = devices.emplace_back(Device{one.gaps});
    device.pieces = pieces_of(host, threads, device.gaps, cuts);
    const auto vendor = std::ranges::find(trace.vendor, one.number, &VendorActivity::device);
    if (vendor != trace.vendor.end()) device.vendor = &*vendor;
  }
  return devices;
}

}  // namespace

std::vector<IdleParts> idle_parts_of(Host& host, std::int64_t process,
                                     const std::vector<GapsOfDevice>& devices,
                                     const std::vector<Question>& questions, std::size_t most_gaps) {
  const std::vector<Device> explained = explained_devices(host, process, devices, questions);
  const std::size_t named = std::clamp<std::size_t>(kNamedCausesInAll / questions.size(), 2, 8);
  Tally tally(host);
  std::vector<IdleParts> answers;
  answers.reserve(questions.size());
  std::vector<LongGap> candidates;
  for (const Question& question : questions) {
    std::vector<LongGap> longest;
    IdleParts parts = measure(host.trace(), explained, question.time, tally, longest);
    parts.causes = merged_causes(std::move(parts.causes), named);
    for (LongGap& gap : longest) gap.question = answers.size();
    if (!question.group.empty()) candidates.insert(candidates.end(), longest.begin(), longest.end());
    answers.push_back(std::move(parts));
  }
  choose_gaps(candidates, questions, most_gaps);
  add_gaps(host, candidates, tally, answers);
  return answers;
}

}  // namespace rlinsight::idle
