// Two channels are walked side by side, and calls that end together are paired. The offset between their
// clocks is unknown, so a short walk is tried from several starts: with the clocks as they are, and with
// each of the first few calls of one channel taken to be each of the other's. The start whose later calls
// then end closest together wins. A wrong one leaves the jitter of the work between the calls.
#include "pairing.h"

#include <algorithm>

#include "rlinsight/base/intervals.h"

namespace rlinsight {
namespace {

constexpr Nanos kTimestampError = 10 * kMicrosecond;
constexpr Nanos kSameMoment = 3 * kMicrosecond;
constexpr Nanos kGoodClocks = 100 * kMicrosecond;
constexpr Nanos kDriftDivisor = 50'000;  // 20 parts in a million
constexpr std::size_t kTrialCalls = 48;
constexpr std::size_t kStartsPerChannel = 6;

struct WalkStart {
  std::size_t first = 0;
  std::size_t second = 0;
  Nanos offset = 0;
  bool is_fitted = false;  // the offset is that which makes these two end together
};

class MeanTime {
 public:
  void add(Nanos time) {
    sum_ += static_cast<double>(time);
    ++count_;
  }
  [[nodiscard]] std::optional<Nanos> mean() const {
    return count_ > 0 ? std::optional(static_cast<Nanos>(sum_ / count_)) : std::nullopt;
  }

 private:
  double sum_ = 0;
  double count_ = 0;
};

// Those after a pause count only if there are no others, and without what the clocks can have drifted.
class EndDistances {
 public:
  void add(Nanos distance, Nanos drift) {
    if (drift <= kTimestampError) return steady_.add(distance);
    after_pauses_.add(std::max<Nanos>(distance - drift, 0));
  }
  [[nodiscard]] std::optional<Nanos> mean() const {
    return steady_.mean() ? steady_.mean() : after_pauses_.mean();
  }

 private:
  MeanTime steady_;
  MeanTime after_pauses_;
};

class Walker {
 public:
  Walker(const Channel& first, const Channel& second, Kinship kinship, ClockGuess clock)
      : first_(first.arrivals),
        second_(second.arrivals),
        kinship_(kinship),
        clock_(clock),
        is_unbroken_(first.is_unbroken && second.is_unbroken),
        on_host_(first_.front()->type->on_host) {
    const Nanos quick = std::min(first.quick, second.quick);
    tolerance_ =
        std::max(on_host_ ? 2 * kMillisecond : 0, std::min(quick, std::max(2 * kMillisecond, quick / 10)));
  }

  [[nodiscard]] Pairing walk(WalkStart start, std::size_t most_calls) const {
    Pairing found;
    std::size_t i = start.first;
    std::size_t j = start.second;
    Nanos offset = start.offset;
    Nanos checked = first_[i]->time().end;
    const std::size_t first_end = i + std::min(most_calls, first_.size() - i);
    const std::size_t second_end = j + std::min(most_calls, second_.size() - j);
    found.pairs.reserve(std::min(first_end - i, second_end - j));
    EndDistances distances;
    MeanTime differences;
    while (i < first_end && j < second_end) {
      const Nanos distance = distance_of(i, j, offset);
      const Nanos drift = std::abs(first_[i]->time().end - checked) / kDriftDivisor;
      const bool by_order = follows(found, i, j) || (start.is_fitted && i == 0 && are_in_order(i, j));
      if (!are_one_call(i, j, offset, slack() + drift, by_order)) {
        ++(distance > 0 ? i : j);
        continue;
      }
      const bool is_first = found.pairs.empty();
      if (is_first) {
        found.first_distance = std::abs(distance);
      } else {
        distances.add(std::abs(distance), drift);
      }
      differences.add(std::abs(first_[i]->time().length() - second_[j]->time().length()));
      // The first pair sets the offset, and later ones follow its drift. A small send can end long before its
      // receive.
      if (is_first || ends_together(first_[i]->type->kind) || std::abs(distance) <= tolerance_ + drift) {
        offset += is_first || drift > tolerance_ / 4 + kTimestampError ? distance : distance / 4;
        checked = first_[i]->time().end;
      }
      found.pairs.emplace_back(i++, j++);
    }
    found.end_distance = distances.mean().value_or(found.first_distance);
    found.duration_difference = differences.mean().value_or(0);
    found.first_misses = i - start.first - found.pairs.size();
    found.second_misses = j - start.second - found.pairs.size();
    return found;
  }

  // At the first calls that both channels can have, by this offset.
  [[nodiscard]] std::optional<WalkStart> start_by(Nanos offset) const {
    const Nanos from = std::max(first_.front()->time().start, second_.front()->time().start - offset);
    const auto index_in = [](const std::vector<const Arrival*>& calls, Nanos moment) {
      const auto end_of = [](const Arrival* call) { return call->time().end; };
      return static_cast<std::size_t>(std::ranges::lower_bound(calls, moment, {}, end_of) - calls.begin());
    };
    const WalkStart start{index_in(first_, from - kTimestampError),
                          index_in(second_, from + offset - kTimestampError), offset};
    return start.first < first_.size() && start.second < second_.size() ? std::optional(start) : std::nullopt;
  }

  // A capture of one channel can be missing, so the calls are also lined up from their ends.
  [[nodiscard]] std::vector<WalkStart> fitted_starts() const {
    std::vector<WalkStart> starts;
    const auto add = [&](std::size_t i, std::size_t j) {
      if (i >= first_.size() || j >= second_.size() || !are_alike(i, j)) return;
      // One step is much like the next.
      if (*first_[i]->step && *second_[j]->step && *first_[i]->step != *second_[j]->step) return;
      const Nanos offset = distance_of(i, j, 0);
      const bool fits_clocks =
          clock_.error ? std::abs(offset - clock_.offset) <= *clock_.error : spans_allow(i, j, offset);
      if (fits_clocks || are_in_order(i, j)) starts.push_back({i, j, offset, true});
    };
    const std::size_t shared = std::min(first_.size(), second_.size());
    for (std::size_t i = 0; i < kStartsPerChannel; ++i) {
      for (std::size_t j = 0; j < kStartsPerChannel; ++j) {
        add(i, j);
        if (first_.size() != second_.size() && (i == 0 || j == 0))
          add(first_.size() - shared + i, second_.size() - shared + j);
      }
    }
    return starts;
  }

  [[nodiscard]] bool convinces(const Pairing& found, WalkStart start) const {
    const std::size_t pairs = found.pairs.size();
    const std::size_t fewer = std::min(found.first_misses, found.second_misses);
    const std::size_t more = std::max(found.first_misses, found.second_misses);
    const bool pairs_all = is_unbroken_ && pairs == first_.size() && pairs == second_.size();
    const bool is_close = found.end_distance <= std::max(kSameMoment, tolerance_ / 4);
    if (pairs == 0) return false;
    if (kinship_ == Kinship::SameGroup) {
      return pairs >= fewer &&
             (!start.is_fitted || (is_close && pairs >= 3) || are_in_order(start.first, start.second));
    }
    if (start.is_fitted && pairs < (pairs_all ? 3 : 4)) return false;
    if (kinship_ == Kinship::UnknownSends && !on_host_)
      return found.shows_waiting() && 3 * pairs >= 2 * fewer && 5 * pairs >= 2 * more;
    if (on_host_) return pairs >= 4 * fewer && (is_close || !start.is_fitted);
    const bool fits_clocks =
        start.is_fitted || found.first_distance <= clock_.error.value_or(kLatestTime) + tolerance_ / 10;
    return pairs >= 4 * fewer && is_close && fits_clocks &&
           (found.shows_waiting() || found.end_distance <= kSameMoment);
  }

  // Both are the first calls of the same marked stage and step.
  [[nodiscard]] bool opens_one_span(WalkStart start) const {
    const Span* const one = first_[start.first]->span;
    const Span* const other = second_[start.second]->span;
    return start.first == 0 && start.second == 0 && is_unbroken_ && one != nullptr && other != nullptr &&
           one->source != SpanSource::Capture && one->stage == other->stage && one->step == other->step;
  }

 private:
  // Then only their order can be right, if any is.
  [[nodiscard]] bool are_in_order(std::size_t i, std::size_t j) const {
    return kinship_ == Kinship::SameGroup && is_unbroken_ && first_.size() == second_.size() && i == j &&
           *first_[i]->step == *second_[j]->step;
  }

  [[nodiscard]] Nanos slack() const { return on_host_ ? kMillisecond : kTimestampError; }

  [[nodiscard]] Nanos distance_of(std::size_t i, std::size_t j, Nanos offset) const {
    return second_[j]->time().end - first_[i]->time().end - offset;
  }

  // A clock that is off moves the spans too. Ranks that do the same a little later, as the next pipeline
  // stage does, move only their calls.
  [[nodiscard]] bool spans_allow(std::size_t i, std::size_t j, Nanos offset) const {
    if (kinship_ == Kinship::SameGroup || std::abs(offset) < 2 * kMillisecond) return true;
    const Span* const one = first_[i]->span;
    const Span* const other = second_[j]->span;
    if (one == nullptr || other == nullptr || one->stage != other->stage) return false;
    const Nanos starts = other->time.start - one->time.start;
    const Nanos ends = other->time.end - one->time.end;
    return std::abs(starts - offset) <= std::abs(offset) / 2 ||
           (std::abs(ends - offset) <= std::abs(offset) / 2 && std::abs(starts) > std::abs(offset) / 2);
  }

  [[nodiscard]] bool are_alike(std::size_t i, std::size_t j) const {
    const CollectiveKind kind = first_[i]->type->kind;
    const CollectiveKind other = second_[j]->type->kind;
    if (is_point_to_point(kind) && is_point_to_point(other))
      return kind != other || kind == CollectiveKind::SendReceive;
    const std::int64_t bytes = first_[i]->recorded->bytes;
    const std::int64_t other_bytes = second_[j]->recorded->bytes;
    return kind == other && (kind != CollectiveKind::AllReduce || bytes == other_bytes ||
                             std::min(bytes, other_bytes) == RecordedCall::kAbsent);
  }

  // Both come right after a pair, and no capture has ended in between.
  [[nodiscard]] bool follows(const Pairing& found, std::size_t i, std::size_t j) const {
    return kinship_ == Kinship::SameGroup && is_unbroken_ && !found.pairs.empty() &&
           found.pairs.back().first + 1 == i && found.pairs.back().second + 1 == j &&
           first_[i - 1]->capture == first_[i]->capture && second_[j - 1]->capture == second_[j]->capture;
  }

  [[nodiscard]] bool are_one_call(std::size_t i, std::size_t j, Nanos offset, Nanos slack,
                                  bool by_order) const {
    if (!are_alike(i, j)) return false;
    const Interval one = first_[i]->time();
    const Interval other = second_[j]->time().shifted(-offset);
    const bool overlap = one.start <= other.end + slack && other.start <= one.end + slack;
    const Nanos distance = std::abs(other.end - one.end);
    // Otherwise one of the two has lost a call.
    if (by_order) {
      return overlap || !ends_together(first_[i]->type->kind) ||
             (first_.size() - i == second_.size() - j && distance <= one.length() + other.length());
    }
    if (!overlap || (kinship_ != Kinship::SameGroup && distance > tolerance_ + slack)) return false;
    const auto is_nearer = [&](std::size_t next_i, std::size_t next_j) {
      return next_i < first_.size() && next_j < second_.size() && are_alike(next_i, next_j) &&
             std::abs(distance_of(next_i, next_j, offset)) < distance;
    };
    return !is_nearer(i + 1, j) && !is_nearer(i, j + 1);
  }

  const std::vector<const Arrival*>& first_;
  const std::vector<const Arrival*>& second_;
  Kinship kinship_;
  ClockGuess clock_;
  bool is_unbroken_;
  bool on_host_;         // gloo's threads wake up less punctually than kernels end
  Nanos tolerance_ = 0;  // how far apart the ends of one call can be
};

}  // namespace

Channel channel_of(std::uint32_t lane, std::vector<const Arrival*> arrivals) {
  std::vector<Nanos> durations(arrivals.size());
  std::ranges::transform(arrivals, durations.begin(),
                         [](const Arrival* one) { return one->time().length(); });
  const auto quick = durations.begin() + std::ssize(durations) / 5;
  std::ranges::nth_element(durations, quick);
  return {lane, std::move(arrivals), *quick};
}

std::optional<Pairing> pair_channels(const Channel& first, const Channel& second, Kinship kinship,
                                     ClockGuess clock) {
  const Walker walker(first, second, kinship, clock);
  std::optional<WalkStart> best;
  Pairing best_trial;
  const auto clocks_agree = [&] {
    return best && !best->is_fitted && best_trial.first_distance <= kGoodClocks;
  };
  const auto consider = [&](WalkStart start) {
    Pairing trial = walker.walk(start, kTrialCalls);
    if (!walker.convinces(trial, start)) return;
    const bool is_closer = 2 * trial.end_distance + kMicrosecond < best_trial.end_distance &&
                           2 * trial.pairs.size() >= best_trial.pairs.size();
    // Work that repeats exactly fits at several offsets. Then clocks that agree count, and else more pairs.
    const bool is_longer = trial.pairs.size() > (clocks_agree() && !walker.opens_one_span(start) ? 2 : 1) *
                                                    best_trial.pairs.size() &&
                           trial.end_distance <= best_trial.end_distance + kMicrosecond;
    if (best && !is_closer && !is_longer) return;
    best = start;
    best_trial = std::move(trial);
  };
  if (const auto start = walker.start_by(clock.offset)) consider(*start);
  if (!clocks_agree() || best_trial.end_distance > kMicrosecond || best_trial.pairs.size() < 8 ||
      best->first != best->second)
    std::ranges::for_each(walker.fitted_starts(), consider);
  if (!best) return std::nullopt;

  // A fitted start need not be the first call that the two share.
  WalkStart start = *best;
  if (start.is_fitted && start.first > 0 && start.second > 0) {
    const std::size_t back = std::min(start.first, start.second);
    start = {start.first - back, start.second - back, start.offset, true};
  }
  Pairing whole = walker.walk(start, std::max(first.arrivals.size(), second.arrivals.size()));
  whole.clock_distance = start.is_fitted ? std::abs(start.offset - clock.offset) : whole.first_distance;
  return kinship == Kinship::SameGroup || walker.convinces(whole, start) ? std::optional(std::move(whole))
                                                                         : std::nullopt;
}

}  // namespace rlinsight
