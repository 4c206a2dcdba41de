#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

namespace rlinsight::primus {

// Far beyond any real job, so that a damaged size cannot make the report huge.
inline constexpr std::uint32_t kMostStages = 4096;
inline constexpr std::uint32_t kMostChunks = 1024;
inline constexpr std::uint32_t kMostMicroBatches = 1U << 20U;

// A dump's config.json, in the spelling of training or of the simulator. What it lacks is unset.
struct DumpConfig {
  std::optional<std::uint32_t> stages;
  std::optional<std::uint32_t> chunks;
  std::optional<std::uint32_t> micro_batches;
  std::string schedule;  // only rlinsight writes it
  bool simulated = false;
  bool synthetic = false;
  std::string fault;  // why it is not whole; empty if it is
};

DumpConfig read_dump_config(const std::filesystem::path& path);

}  // namespace rlinsight::primus
