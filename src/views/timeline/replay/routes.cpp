#include "routes.h"

#include <algorithm>
#include <cmath>
#include <limits>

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

std::uint32_t classes_entry(const PathSplit& split, std::vector<Mix>& mixes) {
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
  sources_.assign(1, {node, time});
  passed_ = {};
  passed_time_ = 0;
  time_ = time;
  bound_to_ = node;
  since_bound_ = {};
  is_node_ = true;
}

void Moment::pass(const Passage& passage) {
  passed_ += passage.route;
  passed_time_ += passage.time;
  time_ += passage.time;
  since_bound_[passage.of] += passage.time;
  is_node_ = false;
}

void Moment::follow(const Moment& other, Nanos delay, bool is_bound) {
  const Route offset{other.passed_.host - passed_.host, other.passed_.pause - passed_.pause,
                     other.passed_.work - passed_.work,
                     other.passed_.rest + static_cast<double>(delay) - passed_.rest};
  for (const Source& source : other.sources_) {
    auto own = std::ranges::find(sources_, source.node, &Source::node);
    const bool is_new = own == sources_.end();
    if (is_new) own = sources_.insert(own, {source.node, -kLatestTime});
    own->reach = std::max(own->reach, source.reach + other.passed_time_ + delay - passed_time_);
    for (std::size_t probe = 0; probe < kProbes; ++probe) {
      Route route = source.routes[probe];
      route += offset;
      const Route& factors = kProbeFactors[probe];
      if (is_new || length_at(route, factors) > length_at(own->routes[probe], factors))
        own->routes[probe] = route;
    }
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
  std::ranges::iter_swap(sources_.begin(), std::ranges::find(sources_, bound_to_, &Source::node));
  for (const Source& source : sources_) add_edges(source, flow);
  const std::uint32_t node = add_node(flow, time_, classes_entry(since_bound_, flow.mixes));
  become(node, time_);
  return node;
}

// A route that is hardly longer than one before it, even at its own probe, is left out.
void Moment::add_edges(const Source& source, Flow& flow) const {
  std::array<Route, kProbes> kept;
  std::size_t count = 0;
  for (std::size_t probe = 0; probe < kProbes; ++probe) {
    Route route = source.routes[probe];
    route += passed_;
    const double length = length_at(route, kProbeFactors[probe]);
    const auto comes_close = [&](const Route& other) {
      return length_at(other, kProbeFactors[probe]) >= length - std::abs(length) / 1000 - 100;
    };
    if (std::ranges::any_of(std::span(kept).first(count), comes_close)) continue;
    kept[count++] = route;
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
