#include "load_patterns.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <span>

namespace rlinsight::experts {
namespace {

using Shares = std::vector<double>;  // of a routing's tokens, by expert; empty if it is lost or has none

std::int64_t tokens_of(const Routing& routing) {
  return std::accumulate(routing.layer.loads.begin(), routing.layer.loads.end(), std::int64_t{0});
}

bool has_one_total(std::span<const Routing> routings) {
  std::optional<std::int64_t> total;
  for (const Routing& routing : routings) {
    if (routing.layer.lost) continue;
    if (total.value_or(tokens_of(routing)) != tokens_of(routing)) return false;
    total = tokens_of(routing);
  }
  return true;
}

Shares shares_of(const Routing& routing) {
  const auto tokens = static_cast<double>(tokens_of(routing));
  Shares shares;
  if (tokens == 0) return shares;
  for (const std::int64_t load : routing.layer.loads) shares.push_back(static_cast<double>(load) / tokens);
  return shares;
}

double distance_between(const Shares& left, const Shares& right) {
  if (left.size() != right.size()) return std::numeric_limits<double>::infinity();
  double sum = 0;
  for (std::size_t expert = 0; expert < left.size(); ++expert) sum += std::abs(left[expert] - right[expert]);
  return sum;
}

// Whether later routings are nearest to the one of the first pass that has their place. Few of them can be so
// by chance, and must then be far nearer.
bool repeats_after(std::span<const Shares> shares, std::size_t layers) {
  constexpr std::size_t kMostTrials = 64;
  constexpr double kMostChance = 1e-6;
  constexpr double kFarNearer = 0.5;
  std::size_t trials = 0;
  std::size_t misses = 0;
  bool all_far_nearer = true;
  for (std::size_t at = layers; at < shares.size() && trials < kMostTrials && 10 * misses <= kMostTrials;
       ++at) {
    if (shares[at].empty() || shares[at % layers].empty()) continue;
    const double own = distance_between(shares[at], shares[at % layers]);
    double other = std::numeric_limits<double>::infinity();
    for (std::size_t layer = 0; layer < layers; ++layer) {
      if (layer != at % layers) other = std::min(other, distance_between(shares[at], shares[layer]));
    }
    ++trials;
    misses += own < other ? 0 : 1;
    all_far_nearer = all_far_nearer && std::isfinite(other) && own < kFarNearer * other;
  }
  const double chance = std::pow(static_cast<double>(layers), -static_cast<double>(trials - misses));
  return trials > 1 && 10 * misses <= trials && (all_far_nearer || chance < kMostChance);
}

}  // namespace

std::optional<std::size_t> layers_by_tokens(const std::vector<Routing>& routings) {
  if (has_one_total(routings)) return std::nullopt;
  for (std::size_t layers = routings.size() / 2; layers > 1; --layers) {
    bool fits = routings.size() % layers == 0;
    for (std::size_t first = 0; fits && first < routings.size(); first += layers)
      fits = has_one_total(std::span(routings).subspan(first, layers));
    if (fits) return layers;
  }
  return std::nullopt;
}

std::optional<std::size_t> layers_by_loads(const std::vector<Routing>& routings) {
  std::vector<Shares> shares(routings.size());
  std::ranges::transform(routings, shares.begin(), shares_of);
  for (std::size_t layers = 2; 2 * layers <= shares.size(); ++layers) {
    if (shares.size() % layers == 0 && repeats_after(shares, layers)) return layers;
  }
  return std::nullopt;
}

}  // namespace rlinsight::experts
