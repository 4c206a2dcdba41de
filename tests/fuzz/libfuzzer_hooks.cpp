// What libFuzzer and UBSan call. run.sh sets the variables.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <ctime>
#include <fstream>
#include <random>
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

// Mutating bytes seldom puts a whole extreme number in the place of another, and overflows need that.
std::string with_extreme_number(std::string text, std::minstd_rand& random) {
  // Among them are the latest time that is read, in microseconds and in nanoseconds.
  constexpr std::array kNumbers{"0",
                                "1",
                                "-1",
                                "2147483647",
                                "4294967296",
                                "2305843009213693",
                                "4611686018427387",
                                "2305843009213693952",
                                "4611686018427387903",
                                "9223372036854775807",
                                "-9223372036854775808",
                                "1e308",
                                "1e-320"};
  constexpr std::string_view kDigits = "0123456789.";
  const std::size_t digit = text.find_first_of(kDigits, random() % (text.size() + 1));
  if (digit == std::string::npos) return text;
  const std::size_t start = text.find_last_not_of(kDigits, digit) + 1;
  return text.replace(start, text.find_first_not_of(kDigits, digit) - start,
                      kNumbers.at(random() % kNumbers.size()));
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

// Weak, because fuzz_tests links this file without libFuzzer.
extern "C" [[gnu::weak]] std::size_t LLVMFuzzerMutate(std::uint8_t* bytes, std::size_t size,
                                                      std::size_t room);

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* bytes, std::size_t size, std::size_t room,
                                               unsigned seed) {
  std::minstd_rand random(seed);
  if (random() % 2 == 0) return LLVMFuzzerMutate(bytes, size, room);
  const std::string text = with_extreme_number({bytes, bytes + size}, random);
  return text.copy(reinterpret_cast<char*>(bytes), room);
}

// UBSan reports each place once and goes on, so one run can find several.
extern "C" void __ubsan_on_report() {
  const std::size_t hash = std::hash<std::string_view>()(current_input);
  std::ofstream(fmt::format("{}/findings/undefined-{:016x}", variable("FUZZ_FOLDER"), hash), std::ios::binary)
      << current_input;
}
// NOLINTEND(readability-identifier-naming)

}  // namespace rlinsight::fuzz
