#include "dump_config.h"

#include <fmt/format.h>

#include "rlinsight/base/error.h"
#include "rlinsight/base/text.h"
#include "rlinsight/io/json_scanner.h"
#include "rlinsight/io/text_window.h"

namespace rlinsight::primus {
namespace {

void take_member(std::string_view key, std::string_view raw, DumpConfig& config) {
  const auto take_size = [&](std::optional<std::uint32_t>& size, std::uint32_t most) {
    const auto number = parse_integer(raw.ends_with(".0") ? raw.substr(0, raw.size() - 2) : raw);
    if (number && *number >= 1 && *number <= most) {
      size = static_cast<std::uint32_t>(*number);
    } else {
      config.fault =
          fmt::format("{} is {}, not a number from 1 to {}", key, shortened(printable(raw), 40), most);
    }
  };
  if (key == "pp_size") take_size(config.stages, kMostStages);
  // Megatron writes null for one chunk.
  if ((key == "vp_size" || key == "vpp_size") && raw != "null") take_size(config.chunks, kMostChunks);
  if (key == "num_mbs" || key == "micro_batches") take_size(config.micro_batches, kMostMicroBatches);
  if (key == "micro_batches") config.simulated = true;
  if (key == "rlinsight_schedule") config.schedule = decode_json_string(raw);
  if (key == "rlinsight_synthetic") config.synthetic = raw == "true";
}

}  // namespace

DumpConfig read_dump_config(const std::filesystem::path& path) {
  DumpConfig config;
  std::error_code unknown;
  if (!std::filesystem::is_regular_file(path, unknown)) return {.fault = "it is missing"};
  try {
    TextWindow window(path);
    window.extend();
    const bool whole = JsonScanner(window.text()).members([&](std::string_view key, const JsonValue& value) {
      take_member(key, value.raw, config);
    });
    if (!whole) config.fault = "it is cut off, or is not a JSON object in UTF-8";
    if (config.fault.empty() && !config.stages) config.fault = "it has no pp_size";
  } catch (const Error& error) {
    config.fault = error.what();
  }
  return config;
}

}  // namespace rlinsight::primus
