#include "rise.h"

#include <Eigen/Core>
#include <Eigen/LU>
#include <algorithm>
#include <array>
#include <numeric>

namespace rlinsight::log_view {
namespace {

// In standard errors. The search tries every place, so the usual 2 or 3 would be far too few.
constexpr double kClearScore = 6.5;
constexpr double kMostElasticity = 2;
constexpr std::size_t kGrid = 48;

using Vector = Eigen::Map<const Eigen::ArrayXd>;

// Gives the sum of value x ramp, for any ramp, in constant time.
class RampSums {
 public:
  explicit RampSums(const Eigen::ArrayXd& values) : plain_(1, 0.0), weighted_(1, 0.0) {
    plain_.reserve(static_cast<std::size_t>(values.size()) + 1);
    weighted_.reserve(plain_.capacity());
    for (Eigen::Index index = 0; index < values.size(); ++index) {
      plain_.push_back(plain_.back() + values[index]);
      weighted_.push_back(weighted_.back() + static_cast<double>(index) * values[index]);
    }
  }

  [[nodiscard]] double of(std::size_t first, std::size_t last) const {
    const double on_ramp = weighted_[last] - weighted_[first] -
                           (static_cast<double>(first) - 1) * (plain_[last] - plain_[first]);
    return on_ramp / static_cast<double>(last - first + 1) + plain_.back() - plain_[last];
  }

 private:
  Column plain_;
  Column weighted_;
};

// Tries ramps on what the tokens leave unexplained. Both arrays are centred.
class RampSearch {
 public:
  RampSearch(const Eigen::ArrayXd& time, const Eigen::ArrayXd& tokens)
      : count_(static_cast<std::size_t>(time.size())),
        spread_(tokens.square().sum() + 1e-12),
        rest_(time - tokens * ((time * tokens).sum() / spread_)),
        tokens_(tokens) {}

  [[nodiscard]] Rise best(double noise) const {
    Rise sudden;
    for (std::size_t first = kFewestSteps; first + kFewestSteps <= count_; ++first)
      offer({first, first}, sudden);
    Rise gradual = sudden;
    std::size_t stride = count_ / kGrid + 1;
    for (std::size_t first = kFewestSteps; first < count_; first += stride) {
      for (std::size_t last = first; last < count_; last += stride) offer({first, last}, gradual);
      offer({first, count_ - 1}, gradual);
    }
    while (stride > 1) {
      stride = (stride + 1) / 2;
      const Rise centre = gradual;
      for (std::size_t move = 0; move < 25; ++move)
        offer({centre.first + move / 5 * stride - 2 * stride, centre.last + move % 5 * stride - 2 * stride},
              gradual);
    }
    // A ramp has a parameter more, and must earn it.
    return gradual.size - sudden.size > 9 * noise * noise ? gradual : sudden;
  }

 private:
  // Here a rise's size is by how much it lowers the squared error.
  void offer(Rise rise, Rise& best) const {
    if (rise.first < kFewestSteps || rise.first > count_ - kFewestSteps || rise.last < rise.first ||
        rise.last >= count_)
      return;
    const auto length = static_cast<double>(rise.last - rise.first + 1);
    const auto after = static_cast<double>(count_ - rise.last);
    const double total = (length - 1) / 2 + after;
    const double squares = (length - 1) * (2 * length - 1) / (6 * length) + after;
    const double shared = tokens_.of(rise.first, rise.last);
    const double own = squares - total * total / static_cast<double>(count_) - shared * shared / spread_;
    const double along = rest_.of(rise.first, rise.last);
    rise.size = along > 0 && own > 1e-6 ? along * along / own : 0;
    if (rise.size > best.size) best = rise;
  }

  std::size_t count_;
  double spread_;
  RampSums rest_;
  RampSums tokens_;
};

// Neighbouring steps resemble each other, so they hold less evidence than as many independent ones.
double error_inflation(const Eigen::ArrayXd& residuals) {
  const Eigen::Index count = residuals.size();
  double correlation =
      (residuals.head(count - 1) * residuals.tail(count - 1)).sum() / (residuals.square().sum() + 1e-30);
  // The fit has taken some of it.
  correlation += (4 + 8 * std::max(correlation, 0.0)) / static_cast<double>(count);
  correlation = std::clamp(correlation, 0.0, 0.98);
  return std::sqrt((1 + correlation) / (1 - correlation));
}

// The best rise of some steps, whether or not it means anything.
struct Candidate {
  Trend trend;
  Column levels;     // the time without the tokens' part
  double score = 0;  // its size, in standard errors
  double noise = 0;
};

Eigen::ArrayXd centred(Values values, std::size_t count) {
  const auto size = static_cast<Eigen::Index>(count);
  return values.empty() ? Eigen::ArrayXd::Zero(size).eval()
                        : (Vector(values.data(), size) - mean(values)).eval();
}

Candidate without_rise(const Eigen::ArrayXd& y, const Eigen::ArrayXd& x) {
  Candidate flat{
      {.elasticity = std::clamp((x * y).sum() / (x.square().sum() + 1e-12), 0.0, kMostElasticity)}};
  const Eigen::ArrayXd levels = y - flat.trend.elasticity * x;
  flat.trend.error = levels.square().mean();
  flat.noise = step_to_step_noise({levels.data(), static_cast<std::size_t>(levels.size())});
  return flat;
}

// One ramp fitted to stairs starts long before the first of them, which its first half shows.
Rise with_true_start(Rise rise, const Eigen::ArrayXd& y, const Eigen::ArrayXd& x, double noise) {
  const std::size_t half = (rise.first + rise.last) / 2;
  if (half < rise.first + kFewestSteps) return rise;
  const auto head = [&](const Eigen::ArrayXd& all) { return centred({all.data(), half}, half); };
  const Rise early = RampSearch(head(y), head(x)).best(noise);
  if (early.first == early.last && early.size > 100 * noise * noise)
    rise.first = std::max(rise.first, early.first);
  return rise;
}

Candidate best_rise(Values time, Values tokens) {
  const Eigen::ArrayXd y = centred(time, time.size());
  const Eigen::ArrayXd x = centred(tokens, time.size());
  Candidate flat = without_rise(y, x);
  Rise rise = RampSearch(y, x).best(flat.noise);
  if (rise.size <= 0) return flat;
  rise = with_true_start(rise, y, x, flat.noise);

  Eigen::ArrayXd ramp(y.size());
  for (Eigen::Index index = 0; index < y.size(); ++index)
    ramp[index] = rise.share_at(static_cast<std::size_t>(index));
  ramp -= ramp.mean();
  const double shared = (x * ramp).sum();
  const Eigen::Matrix2d covariance =
      Eigen::Matrix2d{{x.square().sum() + 1e-12, shared}, {shared, ramp.square().sum()}}.inverse();
  const double elasticity =
      std::clamp((covariance * Eigen::Vector2d((x * y).sum(), (ramp * y).sum()))[0], 0.0, kMostElasticity);
  const Eigen::ArrayXd levels = y - elasticity * x;
  rise.size = (levels * ramp).sum() / ramp.square().sum();
  if (!(rise.size > 0)) return flat;
  const Eigen::ArrayXd residuals = levels - rise.size * ramp;
  const double error = residuals.square().sum();
  const double standard_error =
      std::sqrt(error / static_cast<double>(y.size() - 5) * covariance(1, 1)) * error_inflation(residuals);
  Candidate found{{rise, elasticity, residuals.square().mean()},
                  Column(levels.begin(), levels.end()),
                  rise.size / standard_error};
  found.noise = step_to_step_noise(found.levels);
  return found;
}

// Where the last few steps in a row begin that are back at the old level, by more than noise can put them
// there.
std::optional<std::size_t> recovery_after(const Rise& rise, const Candidate& found) {
  const Values levels = found.levels;
  const double usual = median(levels.first(rise.first));
  const std::size_t start = (rise.first + rise.last + 1) / 2;
  std::optional<std::size_t> latest;
  std::size_t in_a_row = 0;
  for (std::size_t index = start; index < levels.size(); ++index) {
    const double expected = rise.size * rise.share_at(index);
    in_a_row = levels[index] - usual < std::min(expected / 3, expected - 2 * found.noise) ? in_a_row + 1 : 0;
    if (in_a_row >= kFewestSteps) latest = index + 1 - in_a_row;
  }
  return latest;
}

bool goes_on(const Rise& rise, const Candidate& found) {
  const Values after = Values(found.levels).subspan(rise.last);
  if (rise.last <= rise.first + 1) return false;
  if (after.size() < 2 * kFewestSteps)
    return after.size() <= std::max(kFewestSteps, (rise.last - rise.first) / 5);
  return median(after.last(after.size() / 3)) - median(after.first(after.size() / 3)) >
         std::max(2 * found.noise, rise.size / 15);
}

bool stands_clear(const Rise& rise, const Candidate& found) {
  const Values levels = found.levels;
  const Values before = levels.first(rise.first);
  const Values latest =
      levels.last(std::max(kFewestSteps, std::min(levels.size() / 10, levels.size() - rise.first)));
  const double usual = median(before);
  const bool lasts =
      quantile(latest, 0.25) - usual > rise.size / 3 && median(levels.last(3)) - usual > rise.size / 4;
  // A few steps on one side prove little, since any run wanders: 5 must differ by 30%, and 20 by 7%.
  const bool is_large =
      rise.size * static_cast<double>(std::min(rise.first, levels.size() - rise.first)) > 1.35;
  // A rise of another shape leaves residuals that look like slow noise. It still shows, since the last steps
  // lie far above all that came before it.
  const double spread = std::max(quantile(before, 0.9) - quantile(before, 0.1), 2.56 * found.noise);
  const double gap = quantile(latest, 0.1) - quantile(before, 0.9);
  const bool is_far_above = gap > std::max(1.0, 50.0 / static_cast<double>(before.size())) * spread ||
                            gap > std::max(std::log(1.35), 8 * found.noise);
  return lasts && is_large && (found.score > kClearScore || is_far_above);
}

}  // namespace

Trend find_trend(Values time, Values tokens) {
  constexpr int kMostTries = 4;
  constexpr std::size_t kLongPast = 50;
  // An earlier spell or dip can hide a rise. The search then starts again, after it.
  std::size_t start = 0;
  for (int tries = 0; tries < kMostTries && time.size() - start >= 2 * kFewestSteps; ++tries) {
    Candidate found = best_rise(time.subspan(start), tokens.empty() ? tokens : tokens.subspan(start));
    if (!found.trend.rise) break;
    Rise& rise = *found.trend.rise;
    if (const auto recovery = recovery_after(rise, found)) {
      start += *recovery;
    } else if (stands_clear(rise, found)) {
      rise.goes_on = goes_on(rise, found);
      rise.first += start;
      rise.last += start;
      // Each try is another chance for noise, and the end of a fast spell is no slowdown.
      const double least = std::max(rise.size / 2, std::log(1.2));
      if (start > 0 && median(time.subspan(rise.last)) - median(time.first(rise.first)) < least) break;
      return found.trend;
    } else if (rise.first >= (rise.size > std::log(1.4) ? kLongPast / 2 : kLongPast) && found.score > 2) {
      start += rise.first / 2;
    } else {
      break;
    }
  }
  return without_rise(centred(time, time.size()), centred(tokens, time.size())).trend;
}

Indexes without_spikes(Values values) {
  constexpr std::size_t kReach = 3;
  Indexes sources(values.size());
  std::iota(sources.begin(), sources.end(), 0);
  if (values.size() <= 2 * kReach) return sources;
  const double limit = std::max(4 * step_to_step_noise(values), 0.01);
  for (std::size_t index = 0; index < values.size(); ++index) {
    const std::size_t first = std::clamp(index, kReach, values.size() - kReach - 1) - kReach;
    const auto is_near = [&](std::size_t other) { return std::abs(values[index] - values[other]) <= limit; };
    if (is_near(first) && is_near(first + 2 * kReach)) continue;
    std::array<std::uint32_t, 2 * kReach + 1> window{};
    std::iota(window.begin(), window.end(), static_cast<std::uint32_t>(first));
    std::ranges::nth_element(window, window.begin() + kReach, {},
                             [&](std::uint32_t one) { return values[one]; });
    if (!is_near(window[kReach])) sources[index] = window[kReach];
  }
  return sources;
}

}  // namespace rlinsight::log_view
