#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "flow.h"

// The routes by which a moment of a process is reached from the nodes of its flow.
//
// Which route is longest depends on how the host and the device are scaled, and that is not known while a
// capture is read. So from each node, the longest is kept for each of a few probes. A replay is exact at a
// probe's ratio of host to device, and between two it takes the longer of their routes.
namespace rlinsight::replay {

struct Route {
  double host = 0;
  double pause = 0;
  double work = 0;
  double rest = 0;

  void operator+=(const Route& more) {
    host += more.host;
    pause += more.pause;
    work += more.work;
    rest += more.rest;
  }
};

// Some time on the way to a moment.
struct Passage {
  Nanos time = 0;  // as recorded
  Route route;
  PathClass of = PathClass::Unknown;
};

class Moment {
 public:
  Moment() = default;
  Moment(std::uint32_t node, Nanos time) { become(node, time); }

  [[nodiscard]] bool is_reached() const { return !sources_.empty(); }
  [[nodiscard]] Nanos time() const { return time_; }
  [[nodiscard]] std::size_t sources() const { return sources_.size(); }
  // Nothing has happened since it became a node.
  [[nodiscard]] bool is_node() const { return is_node_; }

  void become(std::uint32_t node, Nanos time);
  void pass(const Passage& passage) {
    passed_ += passage.route;
    passed_time_ += passage.time;
    time_ += passage.time;
    since_bound_[passage.of] += passage.time;
    is_node_ = false;
  }
  // It is also no sooner than `delay` after `other`. If that is what it waited for in the recording, it
  // takes that one's time.
  void follow(const Moment& other, Nanos delay, bool is_bound);
  void drop_slackest_source();

  // Appends it to the flow, and becomes that node.
  std::uint32_t make_node(Flow& flow);

 private:
  static constexpr std::size_t kProbes = 8;

  // Its times are without what all sources have passed.
  struct Source {
    std::uint32_t node = 0;
    bool has_one_route = true;          // then only the first is set, and all probes have that one
    Nanos reach = 0;                    // when its longest route arrives in the recording
    std::array<Route, kProbes> routes;  // by probe

    [[nodiscard]] std::size_t route_count() const { return has_one_route ? 1 : kProbes; }
    void keep_longer(const Source& other, const Route& offset);
  };

  [[nodiscard]] bool is_implied(const Source& source, const Flow& flow) const;
  void add_edges(const Source& source, Flow& flow) const;

  std::vector<Source> sources_;
  Route passed_;
  Nanos passed_time_ = 0;
  Nanos time_ = 0;
  std::uint32_t bound_to_ = 0;  // the node that it waited for in the recording
  PathSplit since_bound_;
  bool is_node_ = false;
};

// One that a replay sets from outside.
std::uint32_t add_open_node(Flow& flow, Nanos time);

}  // namespace rlinsight::replay
