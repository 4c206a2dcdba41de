#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>

#include "transfers.h"

namespace rlinsight::mpi {

// The work runs in other threads, while the main thread makes every MPI call in pump(). It sends a heartbeat
// each second however busy the process is, so silence means that a peer has died, frozen or been cut off.
class MpiNetwork final : public Network {
 public:
  MpiNetwork();

  [[nodiscard]] std::uint32_t process() const override { return process_; }
  [[nodiscard]] std::uint32_t size() const override { return size_; }
  void send(Message message) override;
  std::optional<Message> receive() override;
  void set_timeout(std::int64_t seconds) override { timeout_ = seconds; }
  [[nodiscard]] std::int64_t timeout() const { return timeout_; }

  // Tells pump() that this process will send nothing more.
  void end_work();

  // Returns when the work has ended and all peers have said goodbye. If one is lost, it returns why instead;
  // the root first waits for its work, which must remove its unfinished outputs.
  std::optional<std::string> pump();

 private:
  struct Peer {
    std::int64_t silent_beats = 0;
    std::string host;
    bool has_left = false;
  };

  bool send_waiting();
  bool take_arrivals();
  void beat();
  [[nodiscard]] bool is_over();

  std::uint32_t process_ = 0;
  std::uint32_t size_ = 1;
  std::atomic<std::int64_t> timeout_ = 60;  // the root's heartbeats carry its value

  // Used only by the main thread.
  Transfers transfers_;
  std::map<std::uint32_t, Peer> peers_;
  bool said_goodbye_ = false;

  std::mutex lock_;
  std::condition_variable for_pump_;
  std::condition_variable for_work_;
  std::vector<Message> outbox_;
  std::deque<Message> inbox_;
  bool work_ended_ = false;
  bool root_has_left_ = false;
  std::optional<std::string> loss_;
};

}  // namespace rlinsight::mpi
