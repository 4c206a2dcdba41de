#include <unistd.h>

#include <chrono>
#include <future>
#include <thread>

#include "mpi_network.h"
#include "rlinsight/app/command_line.h"
#include "rlinsight/base/log.h"

namespace rlinsight::mpi {
namespace {

// MPI_Finalize waits for every process, and one may die just before it.
void finalize_or_exit(std::chrono::seconds patience, int code) {
  std::promise<void> finalized;
  const std::jthread watchdog([&, done = finalized.get_future()] {
    if (done.wait_for(patience) == std::future_status::timeout) ::_exit(code);
  });
  MPI_Finalize();
  finalized.set_value();
}

int run(int argc, char** argv) {
  MpiNetwork network;
  std::atomic<ExitCode> code = ExitCode::Done;
  const std::jthread work([&] {
    code = run_command_line(argc, argv, &network);
    network.end_work();
  });
  if (const std::optional<std::string> loss = network.pump()) {
    // A root that failed has already printed why. One that did not has written its whole report, and keeps
    // its exit code.
    const bool is_root = network.process() == 0;
    if (!is_root || code != ExitCode::Failed) log::error(*loss);
    MPI_Abort(MPI_COMM_WORLD, static_cast<int>(is_root ? code.load() : ExitCode::Failed));
  }
  finalize_or_exit(std::chrono::seconds(network.timeout()), static_cast<int>(code.load()));
  return static_cast<int>(code.load());
}

}  // namespace
}  // namespace rlinsight::mpi

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  if (provided < MPI_THREAD_FUNNELED) {
    rlinsight::log::error(
        "this MPI does not allow threads. Build rlinsight-mpi with one that does, such as Open MPI.");
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  return rlinsight::mpi::run(argc, argv);
}
