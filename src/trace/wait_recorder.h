#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <optional>

#include "host_recorder.h"

namespace rlinsight {

// Finds the calls that wait, or that record an event, by their names. What they wait for is in separate
// records of the device, if anywhere, which share the call's link.
class WaitRecorder {
 public:
  struct DeviceRecord {
    std::optional<std::int64_t> device;
    std::optional<std::int64_t> stream;
    HostRecorder::LinkId event;  // that of the call that recorded the awaited event
    std::optional<Interval> time;
    bool copies_to_pageable = false;  // which blocks even cudaMemcpyAsync
  };

  explicit WaitRecorder(Trace& trace) : trace_(trace) {}

  // To be filled in at once. Several records can be about one call.
  DeviceRecord& about(std::int64_t link) { return records_[link]; }

  void finish(const HostRecorder& host, const Arrivals<HostOpId>& host_ops);  // after the launches and names

 private:
  Trace& trace_;
  boost::unordered_flat_map<std::int64_t, DeviceRecord> records_;
};

}  // namespace rlinsight
