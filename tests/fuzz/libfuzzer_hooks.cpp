// What libFuzzer and UBSan call. run.sh sets the variables.
#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <ctime>
#include <fstream>
#include <stdexcept>

#include "targets.h"

namespace rlinsight::fuzz {
namespace {

std::string_view current_input;

std::string variable(const char* name) {
  const char* const value = std::getenv(name);
  if (value == nullptr)
    throw std::invalid_argument(fmt::format("{} is not set; use tests/fuzz/run.sh", name));
  return value;
}

const Target& chosen_target() {
  const auto* const target = std::ranges::find(kTargets, variable("FUZZ_TARGET"), &Target::name);
  if (target == kTargets.end()) throw std::invalid_argument("FUZZ_TARGET names no target");
  return *target;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the runtimes dictate the names
extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  for (const auto& [name, bytes] : seeds_of(chosen_target()))
    std::ofstream(fmt::format("{}/corpus/{}", variable("FUZZ_FOLDER"), name), std::ios::binary) << bytes;
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  static const Target& target = chosen_target();
  static const long seconds = std::stol(variable("FUZZ_CPU_SECONDS"));
  current_input = {reinterpret_cast<const char*>(bytes), size};
  target.read(current_input);
  // libFuzzer's own limit is on wall time, which says little on a busy machine.
  if (std::clock() / CLOCKS_PER_SEC >= seconds) static_cast<void>(std::raise(SIGUSR1));
  return 0;
}

// UBSan reports each place once and goes on, so one run can find several.
extern "C" void __ubsan_on_report() {
  const std::size_t hash = std::hash<std::string_view>()(current_input);
  std::ofstream(fmt::format("{}/findings/undefined-{:016x}", variable("FUZZ_FOLDER"), hash), std::ios::binary)
      << current_input;
}
// NOLINTEND(readability-identifier-naming)

}  // namespace rlinsight::fuzz
