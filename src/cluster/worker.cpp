#include <fmt/format.h>

#include <cstdlib>

#include "protocol.h"
#include "rlinsight/base/parallel.h"
#include "rlinsight/cluster/cluster.h"

namespace rlinsight {
namespace {

std::map<std::string_view, MakeTaskServer>& known_tasks() {
  static std::map<std::string_view, MakeTaskServer> tasks;
  return tasks;
}

void run_request(const protocol::Request& request, Network& network, Process& here) {
  const auto known = known_tasks().find(request.task);
  if (known == known_tasks().end())
    throw Error(fmt::format("it has no task {}. Run the same rlinsight-mpi on every node.", request.task));
  const TaskServer server = known->second(request.settings);
  here.jobs = request.jobs;
  parallel_for(request.items.size(), request.jobs, [&](std::size_t item) {
    const protocol::Reply reply{protocol::Reply::Kind::Result, item, server(request.items[item], here)};
    network.send({0, wire::encode(reply)});
  });
}

protocol::Reply last_reply(const Message& message, Network& network, Process& here) {
  constexpr auto kFailed = protocol::Reply::Kind::Failed;
  try {
    run_request(wire::decode<protocol::Request>(message.bytes), network, here);
    return {};
  } catch (const Error& error) {
    return {kFailed, 0, error.what(), error.code()};
  } catch (const std::bad_alloc&) {
    return {kFailed, 0, "there is not enough memory. Lower pipeline.jobs, or start fewer processes a node."};
  } catch (const std::exception& error) {
    return {kFailed, 0, error.what()};
  }
}

}  // namespace

bool register_task(std::string_view name, MakeTaskServer make) noexcept {
  // Two tasks of one name would decode each other's items.
  if (!known_tasks().emplace(name, make).second) std::abort();
  return true;
}

void serve_root(Network& network, Process& here) {
  while (const auto message = network.receive())
    network.send({0, wire::encode(last_reply(*message, network, here))});
}

}  // namespace rlinsight
