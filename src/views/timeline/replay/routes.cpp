#include "routes.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace rlinsight::replay {
namespace {

// Factors of host, pause and work. The first is the recording.
constexpr std::array<Route, 8> kProbeFactors{{{1, 1, 1, 1},
                                              {0, 0, 1, 1},
                                              {0.5, 0.5, 1, 1},
                                              {0.75, 0.75, 1, 1},
                                              {1, 0, 1, 1},
                                              {1, 1, 0.75, 1},
                                              {1, 1, 0.5, 1},
                                              {1, 1, 0, 1}}};

double length_at(const Route& route, const Route& probe) {
  return route.host * probe.host + route.pause * probe.pause + route.work * probe.work + route.rest;
}

std::uint32_t classes_entry(const PathSplit& split, ScratchVector<Mix>& mixes) {
  double whole = 0;
  for (const Nanos time : split.times) whole += static_cast<double>(std::max<Nanos>(time, 0));
  const auto* const largest = std::ranges::max_element(split.times);
  if (static_cast<double>(*largest) >= whole)
    return static_cast<std::uint32_t>(largest - split.times.begin());
  Mix& mix = mixes.emplace_back();
  for (std::size_t i = 0; i < kPathClasses; ++i) {
    const double share = static_cast<double>(std::max<Nanos>(split.times[i], 0)) / whole;
    mix[i] = static_cast<std::uint16_t>(std::lround(share * std::numeric_limits<std::uint16_t>::max()));
  }
  return static_cast<std::uint32_t>(kPathClasses + mixes.size() - 1);
}

std::uint32_t add_node(Flow& flow, Nanos time, std::uint32_t classes) {
  flow.times.push_back(time);
  flow.classes.push_back(classes);
  flow.edges.ends.push_back(static_cast<std::uint32_t>(flow.edges.all.size()));
  return static_cast<std::uint32_t>(flow.times.size() - 1);
}

}  // namespace

void Moment::become(std::uint32_t node, Nanos time) {
  sources_.resize(1);
  Source& source = sources_.front();
  source.node = node;
  source.has_one_route = true;
  source.reach = time;
  source.routes[0] = {};
  passed_ = {};
  passed_time_ = 0;
  time_ = time;
  bound_to_ = node;
  since_bound_ = {};
  is_node_ = true;
}

void Moment::Source::keep_longer(const Source& other, const Route& offset) {
  if (std::exchange(has_one_route, false)) std::fill(routes.begin() + 1, routes.end(), routes[0]);
  Route route;
  // Unrolled, the factors are constants.
#pragma GCC unroll 8
  for (std::size_t probe = 0; probe < kProbes; ++probe) {
    if (probe < other.route_count()) {
      route = other.routes[probe];
      route += offset;
    }
    if (length_at(route, kProbeFactors[probe]) > length_at(routes[probe], kProbeFactors[probe]))
      routes[probe] = route;
  }
}

void Moment::follow(const Moment& other, Nanos delay, bool is_bound) {
  const Route offset{other.passed_.host - passed_.host, other.passed_.pause - passed_.pause,
                     other.passed_.work - passed_.work,
                     other.passed_.rest + static_cast<double>(delay) - passed_.rest};
  for (const Source& source : other.sources_) {
    const Nanos reach = source.reach + other.passed_time_ + delay - passed_time_;
    const auto own = std::ranges::find(sources_, source.node, &Source::node);
    if (own == sources_.end()) {
      Source& added = sources_.emplace_back(source);
      added.reach = reach;
      for (Route& route : std::span(added.routes).first(added.route_count())) route += offset;
      continue;
    }
    own->reach = std::max(own->reach, reach);
    own->keep_longer(source, offset);
  }
  is_node_ = false;
  if (!is_bound) return;
  time_ = other.time_ + delay;
  bound_to_ = other.bound_to_;
  since_bound_ = other.since_bound_;
  since_bound_[PathClass::Launch] += delay;
}

void Moment::drop_slackest_source() {
  sources_.erase(std::ranges::min_element(
      sources_, {}, [&](const Source& one) { return std::pair(one.node == bound_to_, one.reach); }));
}

std::uint32_t Moment::make_node(Flow& flow) {
  add_edges(*std::ranges::find(sources_, bound_to_, &Source::node), flow);
  for (const Source& source : sources_) {
    if (source.node != bound_to_ && !is_implied(source, flow)) add_edges(source, flow);
  }
  const std::uint32_t node = add_node(flow, time_, classes_entry(since_bound_, flow.mixes));
  become(node, time_);
  return node;
}

// Its route is no longer than that of a source which itself follows it, as a collective follows the work
// before it.
bool Moment::is_implied(const Source& source, const Flow& flow) const {
  constexpr double kRounding = 1;
  constexpr double kLatency = 5000;
  return source.has_one_route && std::ranges::any_of(sources_, [&](const Source& later) {
           if (later.node <= source.node || !later.has_one_route) return false;
           const bool is_end = !flow.calls.empty() && flow.calls.back().start == later.node - 1;
           const auto edges = flow.edges.into(is_end ? later.node - 1 : later.node);
           return std::ranges::count(edges, source.node, &Edge::from) > 0 &&
                  source.routes[0].host <= later.routes[0].host + kRounding &&
                  source.routes[0].pause <= later.routes[0].pause + kRounding &&
                  source.routes[0].work <= later.routes[0].work + kRounding &&
                  source.routes[0].rest <= later.routes[0].rest + kLatency;
         });
}

// A route that is hardly longer than one before it, even at its own probe, is left out.
void Moment::add_edges(const Source& source, Flow& flow) const {
  const auto route_of = [&](std::size_t probe) {
    Route route = source.routes[probe];
    route += passed_;
    return route;
  };
  std::array<std::uint8_t, kProbes> kept{};
  std::size_t count = 0;
  for (std::size_t probe = 0; probe < source.route_count(); ++probe) {
    const Route route = route_of(probe);
    const double length = length_at(route, kProbeFactors[probe]);
    const auto comes_close = [&](std::size_t other) {
      return length_at(route_of(other), kProbeFactors[probe]) >= length - std::abs(length) / 1000 - 100;
    };
    if (std::ranges::any_of(std::span(kept).first(count), comes_close)) continue;
    kept[count++] = static_cast<std::uint8_t>(probe);
    const double slack =
        static_cast<double>(time_ - flow.times[source.node]) - length_at(route, kProbeFactors[0]);
    flow.edges.all.push_back({source.node, static_cast<float>(slack), static_cast<float>(route.host),
                              static_cast<float>(route.pause), static_cast<float>(route.work)});
  }
}

std::uint32_t add_open_node(Flow& flow, Nanos time) {
  return add_node(flow, time, static_cast<std::uint32_t>(PathClass::Unknown));
}

}  // namespace rlinsight::replay
