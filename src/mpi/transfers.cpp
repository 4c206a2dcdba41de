#include "transfers.h"

#include <utility>

namespace rlinsight::mpi {
namespace {

// MPI counts in int. Parts far below that limit also let heartbeats in between them.
constexpr std::size_t kLargestPart = std::size_t{1} << 20U;

bool is_complete(MPI_Request& request) {
  int complete = 0;
  MPI_Test(&request, &complete, MPI_STATUS_IGNORE);
  return complete != 0;
}

}  // namespace

void Transfers::start(Tag tag, Message message) {
  const auto bytes = std::make_shared<const std::string>(std::move(message.bytes));
  const auto send = [&](Tag kind, std::string_view part) {
    MPI_Isend(part.data(), static_cast<int>(part.size()), MPI_BYTE, static_cast<int>(message.peer),
              static_cast<int>(kind), MPI_COMM_WORLD, &sending_.emplace_back(Sending{bytes}).request);
  };
  std::string_view rest = *bytes;
  for (; rest.size() > kLargestPart; rest.remove_prefix(kLargestPart))
    send(Tag::Part, rest.substr(0, kLargestPart));
  send(tag, rest);
}

void Transfers::begin_receives() {
  constexpr int kMostAtOnce = 256;  // so that a flood does not keep this process from its own heartbeat
  for (int count = 0; count < kMostAtOnce; ++count) {
    int found = 0;
    MPI_Message matched = MPI_MESSAGE_NULL;
    MPI_Status status{};
    MPI_Improbe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &found, &matched, &status);
    if (found == 0) return;
    int size = 0;
    MPI_Get_count(&status, MPI_BYTE, &size);
    const std::uint32_t peer = heard_.emplace_back(status.MPI_SOURCE);
    Receiving& one = receiving_[peer].emplace_back(
        Receiving{static_cast<Tag>(status.MPI_TAG), std::string(static_cast<std::size_t>(size), '\0')});
    MPI_Imrecv(one.bytes.data(), size, MPI_BYTE, &matched, &one.request);
  }
}

void Transfers::finish_receives(std::uint32_t peer, std::deque<Receiving>& queue,
                                std::vector<Arrival>& arrivals) {
  for (; !queue.empty() && is_complete(queue.front().request); queue.pop_front()) {
    std::string& whole = first_parts_[peer];
    whole += queue.front().bytes;
    if (queue.front().tag != Tag::Part)
      arrivals.push_back({queue.front().tag, {peer, std::exchange(whole, {})}});
  }
}

std::vector<Arrival> Transfers::poll() {
  sending_.remove_if([](Sending& one) { return is_complete(one.request); });
  begin_receives();
  std::vector<Arrival> arrivals;
  for (auto& [peer, queue] : receiving_) finish_receives(peer, queue, arrivals);
  std::erase_if(receiving_, [](const auto& entry) { return entry.second.empty(); });
  return arrivals;
}

std::vector<std::uint32_t> Transfers::take_heard() { return std::exchange(heard_, {}); }

}  // namespace rlinsight::mpi
