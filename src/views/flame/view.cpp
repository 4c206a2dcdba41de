#include "view.h"

#include "analyse.h"
#include "own_files.h"
#include "probe.h"

namespace rlinsight {
namespace {

// Columns: name, kind, default, help, choices, min, max.
std::vector<config::Key> flame_keys() {
  using enum config::Kind;
  // clang-format off
  return {
      {"flame.parser.type", Choice, "auto", "Decides per file, by content.", {"auto"}},
      {"flame.parser.step", Numbers, "", "Keeps only these steps."},
      {"flame.parser.role", Names, "", "Keeps only these roles or stages."},
      {"flame.parser.idle_only", Flag, "false", "For traces, counts only the time during which the device was idle."},
      {"flame.visualizer.type", Choices, "html", "The outputs to write.", {"html", "svg", "folded"}},
  };
  // clang-format on
}

}  // namespace

View make_flame_view() {
  return {
      .name = "flame",
      .help = {.summary = "a flame graph of where the host's time goes, by function",
               .reads = "Recordings of py-spy (raw, speedscope, chrometrace or SVG) or Austin, and torch's "
                        "exported stacks. When you name the view, it also reads the host's operators and "
                        "Python stacks in PyTorch Profiler, Ascend and Nsight Systems traces.",
               .example = "rlinsight profiles flame.parser.idle_only=true",
               .manual = "flame.md"},
      .keys = flame_keys(),
      .outputs = {{"flame.html", "html", is_own_page},
                  {"flame.svg", "svg", is_own_flame_svg},
                  {"flame.folded", "folded", is_own_folded}},
      .start = start_flame,
      .has_files = has_flame_files,
      .fits_captures = [](const CaptureContents& contents) { return contents.host_calls; }};
}

}  // namespace rlinsight
