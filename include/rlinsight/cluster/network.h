#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace rlinsight {

struct Message {
  std::uint32_t peer = 0;  // the process at the other end
  std::string bytes;
};

// Messages between the root, which is process 0, and the others. Those of one sender keep their order.
class Network {
 public:
  Network() = default;
  virtual ~Network() = default;
  Network(const Network&) = delete;
  Network& operator=(const Network&) = delete;

  [[nodiscard]] virtual std::uint32_t process() const = 0;
  [[nodiscard]] virtual std::uint32_t size() const = 0;
  // Never waits. Safe to call from several threads.
  virtual void send(Message message) = 0;
  // Waits for a message. Nothing once the root has finished. Throws Error when a peer is lost.
  virtual std::optional<Message> receive() = 0;
  // How long a peer may be silent before it counts as lost.
  virtual void set_timeout(std::int64_t seconds) = 0;
};

}  // namespace rlinsight
