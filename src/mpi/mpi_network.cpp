#include "mpi_network.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <utility>

#include "rlinsight/base/error.h"
#include "rlinsight/cluster/wire.h"

namespace rlinsight::mpi {

MpiNetwork::MpiNetwork() {
  int process = 0;
  int size = 1;
  MPI_Comm_rank(MPI_COMM_WORLD, &process);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  process_ = static_cast<std::uint32_t>(process);
  size_ = static_cast<std::uint32_t>(size);
  // Asked now, because a process that has gone silent cannot tell.
  using HostName = std::array<char, MPI_MAX_PROCESSOR_NAME>;
  HostName own{};
  int length = 0;
  MPI_Get_processor_name(own.data(), &length);
  std::vector<HostName> hosts(size_);
  MPI_Allgather(own.data(), sizeof own, MPI_CHAR, hosts.data(), sizeof own, MPI_CHAR, MPI_COMM_WORLD);
  if (process_ != 0) peers_[0].host = hosts[0].data();
  for (std::uint32_t peer = 1; process_ == 0 && peer < size_; ++peer) peers_[peer].host = hosts[peer].data();
}

void MpiNetwork::send(Message message) {
  const std::scoped_lock lock(lock_);
  outbox_.push_back(std::move(message));
  for_pump_.notify_one();
}

std::optional<Message> MpiNetwork::receive() {
  std::unique_lock lock(lock_);
  for_work_.wait(lock, [&] { return !inbox_.empty() || root_has_left_ || loss_; });
  if (loss_ && process_ == 0) throw Error(*loss_);
  if (loss_ || root_has_left_) return std::nullopt;
  Message message = std::move(inbox_.front());
  inbox_.pop_front();
  return message;
}

void MpiNetwork::end_work() {
  const std::scoped_lock lock(lock_);
  work_ended_ = true;
  for_pump_.notify_one();
}

// Returns whether there was anything.
bool MpiNetwork::send_waiting() {
  std::unique_lock lock(lock_);
  std::vector<Message> waiting = std::exchange(outbox_, {});
  const bool leaves = work_ended_ && !said_goodbye_;
  lock.unlock();
  for (Message& message : waiting) transfers_.start(Tag::Data, std::move(message));
  if (!leaves) return !waiting.empty();
  for (const auto& [peer, state] : peers_) transfers_.start(Tag::Goodbye, {peer, ""});
  said_goodbye_ = true;
  return true;
}

// Returns whether there was any work among them.
bool MpiNetwork::take_arrivals() {
  bool any_work = false;
  for (auto& [tag, message] : transfers_.poll()) {
    if (tag == Tag::Heartbeat) {
      if (message.peer == 0) timeout_ = wire::decode<std::int64_t>(message.bytes);
      continue;
    }
    any_work = true;
    const std::scoped_lock lock(lock_);
    if (tag == Tag::Goodbye) {
      peers_[message.peer].has_left = true;
      root_has_left_ = message.peer == 0;
      if (message.peer != 0 && !said_goodbye_)
        loss_ = fmt::format("process {} has given up; its own message says why.", message.peer);
    } else {
      inbox_.push_back(std::move(message));
    }
    for_work_.notify_all();
  }
  for (const std::uint32_t peer : transfers_.take_heard()) peers_[peer].silent_beats = 0;
  return any_work;
}

// A peer's silence is counted in our own heartbeats and not by the clock, so that a job that is suspended as
// a whole does not time out when it resumes.
void MpiNetwork::beat() {
  for (auto& [peer, state] : peers_) {
    if (!said_goodbye_) transfers_.start(Tag::Heartbeat, {peer, wire::encode(timeout())});
    // The root sends nothing after its goodbye, but may die before it has taken all of ours.
    if ((state.has_left && peer != 0) || ++state.silent_beats <= timeout()) continue;
    const std::scoped_lock lock(lock_);
    loss_ =
        loss_.value_or(fmt::format("process {} has been silent for {} s, so it has died or been cut off. "
                                   "Check its node, {}, and run again, or raise pipeline.mpi_timeout_s.",
                                   peer, timeout(), state.host));
    for_work_.notify_all();
  }
}

bool MpiNetwork::is_over() {
  const std::scoped_lock lock(lock_);
  if (loss_) return process_ != 0 || work_ended_;
  return said_goodbye_ && transfers_.is_idle() &&
         std::ranges::all_of(peers_, [](const auto& entry) { return entry.second.has_left; });
}

std::optional<std::string> MpiNetwork::pump() {
  using namespace std::chrono_literals;
  using Clock = std::chrono::steady_clock;
  Clock::time_point next_beat = Clock::now();
  std::int64_t told_timeout = 0;
  // MPI's own waiting would spin, and take a core from the readers.
  std::chrono::microseconds pause = 0us;
  while (!is_over()) {
    if (Clock::now() >= next_beat || told_timeout != timeout()) {
      told_timeout = timeout();
      beat();
      next_beat = Clock::now() + 1s;
    }
    const bool sent = send_waiting();
    const bool received = take_arrivals();
    pause = sent || received ? 0us : std::min(2 * pause + 10us, transfers_.is_idle() ? 2000us : 100us);
    std::unique_lock lock(lock_);
    if (outbox_.empty() && pause > 0us) for_pump_.wait_for(lock, pause);
  }
  const std::scoped_lock lock(lock_);
  return loss_;
}

}  // namespace rlinsight::mpi
