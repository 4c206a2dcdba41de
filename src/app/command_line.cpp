#include "rlinsight/app/command_line.h"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <csignal>

#include "pipeline.h"
#include "rlinsight/app/keys.h"
#include "rlinsight/base/large_vector.h"
#include "rlinsight/base/log.h"
#include "rlinsight/cluster/cluster.h"
#include "rlinsight/io/process.h"

namespace rlinsight {
namespace {

constexpr std::string_view kUsage =
    R"(rlinsight: why was the step slow? An analyzer for the profiles of RL training runs.

Usage: rlinsight input.path=FOLDER [key=value ...] [preset=NAME] [config_path=FILE.yaml]

  -h, --help   print this text
  --version    print the version
  --cfg        print the merged configuration as YAML, and do nothing else

)";

constexpr std::string_view kExitCodes = R"(
Exit codes: 0 done; 1 no usable input, or the output could not be written; 2 wrong usage;
            3 a gate failed; 4 some input was lost. With 3 and 4, the outputs are written.
)";

// A node may keep its files elsewhere than the root does, as with input.path=${oc.env:LOCAL_DISK}/profiles.
void serve(Network& network, std::vector<std::string> arguments) {
  std::erase(arguments, "--");
  Process here;
  try {
    const Config config = load_config(arguments);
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
  CLI::App app;
  app.set_help_flag();
  app.allow_extras();
  const CLI::Option* const help = app.add_flag("-h,--help");
  const CLI::Option* const version = app.add_flag("--version");
  const CLI::Option* const show_config = app.add_flag("--cfg");
  app.parse(argc, argv);
  if (help->count() > 0 || version->count() > 0) {
    write_standard_output(help->count() > 0 ? fmt::format("{}{}{}", kUsage, keys_help(), kExitCodes)
                                            : "rlinsight " RLINSIGHT_VERSION "\n");
    return ExitCode::Done;
  }

  std::vector<std::string> arguments = app.remaining();
  // Hydra spells the flag "--cfg job".
  std::erase_if(arguments,
                [&](const std::string& word) { return word == "--" || (word == "job" && *show_config); });
  for (const std::string& word : arguments) {
    if (!word.starts_with('-')) continue;
    throw Error(
        fmt::format("{} is not a flag. Settings are written key=value, without dashes; see rlinsight --help.",
                    word),
        ExitCode::Usage);
  }
  const Config config = load_config(arguments);
  if (show_config->count() == 0) return run_pipeline(config, network);
  write_standard_output(config.to_yaml());
  return ExitCode::Done;
}

}  // namespace

ExitCode run_command_line(int argc, char** argv, Network* network) {
  fill_closed_standard_streams();
  give_back_large_blocks();
  // A closed pipe or a file size limit is then an error that can be reported, and ends nothing by itself.
  for (const int signal : {SIGPIPE, SIGXFSZ}) static_cast<void>(std::signal(signal, SIG_IGN));
  try {
    return dispatch(argc, argv, network);
  } catch (const Error& error) {
    log::error(error.what());
    return error.code();
  } catch (const CLI::Error& error) {
    log::error(fmt::format("{}; see rlinsight --help.", error.what()));
    return ExitCode::Usage;
  } catch (const std::bad_alloc&) {
    log::error(
        "there is not enough memory. Lower pipeline.jobs, or choose fewer ranks with input.rank_list.");
  } catch (const std::exception& error) {
    log::error(error.what());
  }
  return ExitCode::Failed;
}

}  // namespace rlinsight
