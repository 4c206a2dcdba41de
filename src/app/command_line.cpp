#include "rlinsight/app/command_line.h"

#include <csignal>

#include "arguments.h"
#include "help.h"
#include "pipeline.h"
#include "rlinsight/app/keys.h"
#include "rlinsight/base/large_vector.h"
#include "rlinsight/base/log.h"
#include "rlinsight/cluster/cluster.h"
#include "rlinsight/io/process.h"

namespace rlinsight {
namespace {

// A node may keep its files elsewhere than the root does, as with input.path=${oc.env:LOCAL_DISK}/profiles.
void serve(Network& network, const std::vector<std::string>& words) {
  Process here;
  try {
    const Config config = load_config(read_arguments(words, PathCheck::None).overrides);
    here.paths = {{"input.path", config.list("input.path")}, {"baseline.path", config.list("baseline.path")}};
  } catch (const Error& error) {
    here.paths_fault = error.what();  // the root tells it, so that wrong usage is told once
  }
  serve_root(network, here);
}

ExitCode dispatch(int argc, char** argv, Network* network) {
  if (network != nullptr && network->process() != 0) {
    end_cleanly_on_signals(SignalMessage::Silent);
    serve(*network, {argv + 1, argv + argc});
    return ExitCode::Done;
  }
  end_cleanly_on_signals();
  const Arguments arguments = read_arguments({argv + 1, argv + argc}, PathCheck::OnDisk);
  if (arguments.help || arguments.wants_version) {
    write_standard_output(arguments.help ? help_text(*arguments.help) : "rlinsight " RLINSIGHT_VERSION "\n");
    return ExitCode::Done;
  }
  for (const std::string& warning : arguments.warnings) log::warning(warning);
  const Config config = load_config(arguments.overrides);
  if (!arguments.wants_config) return run_pipeline(config, network);
  write_standard_output(config.to_yaml());
  return ExitCode::Done;
}

}  // namespace

ExitCode run_command_line(int argc, char** argv, Network* network) {
  fill_closed_standard_streams();
  allow_many_open_files();
  give_back_large_blocks();
  // A closed pipe or a file size limit is then an error that can be reported, and ends nothing by itself.
  for (const int signal : {SIGPIPE, SIGXFSZ}) static_cast<void>(std::signal(signal, SIG_IGN));
  try {
    return dispatch(argc, argv, network);
  } catch (const Error& error) {
    log::error(error.what());
    return error.code();
  } catch (const std::bad_alloc&) {
    log::error(
        "there is not enough memory. Lower pipeline.jobs, or choose fewer ranks with input.rank_list.");
  } catch (const std::exception& error) {
    log::error(error.what());
  }
  return ExitCode::Failed;
}

}  // namespace rlinsight
