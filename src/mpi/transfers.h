#pragma once

#include <mpi.h>

#include <deque>
#include <list>
#include <map>
#include <memory>
#include <vector>

#include "rlinsight/cluster/network.h"

namespace rlinsight::mpi {

enum class Tag : std::uint8_t { Part, Data, Heartbeat, Goodbye };

struct Arrival {
  Tag tag = Tag::Data;  // never Part
  Message message;
};

// Messages of any size over MPI, with no call that waits: a peer may have died in the middle of one.
class Transfers {
 public:
  void start(Tag tag, Message message);
  // Moves all transfers on. Returns the messages that are complete, each sender's in order.
  std::vector<Arrival> poll();

  [[nodiscard]] bool is_idle() const { return sending_.empty() && receiving_.empty(); }
  // The peers from which anything has begun to arrive since the last call.
  std::vector<std::uint32_t> take_heard();

 private:
  struct Sending {
    std::shared_ptr<const std::string> bytes;  // shared by the parts of one message
    MPI_Request request = MPI_REQUEST_NULL;
  };
  struct Receiving {
    Tag tag = Tag::Data;
    std::string bytes;
    MPI_Request request = MPI_REQUEST_NULL;
  };

  void begin_receives();
  void finish_receives(std::uint32_t peer, std::deque<Receiving>& queue, std::vector<Arrival>& arrivals);

  std::list<Sending> sending_;
  std::map<std::uint32_t, std::deque<Receiving>> receiving_;
  std::map<std::uint32_t, std::string> first_parts_;
  std::vector<std::uint32_t> heard_;
};

}  // namespace rlinsight::mpi
