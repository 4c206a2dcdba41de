#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "../simulator/simulation.h"
#include "rlinsight/base/diagnostics.h"

// The YAML file of Primus's pipeline simulator.
namespace rlinsight {

struct SimulationEntry {
  std::string name;
  int line = 0;
  SimulationRequest request;
};

struct SimulationFile {
  std::vector<SimulationEntry> entries;  // those that could be read
  bool has_output_dir = false;           // its value is never used: a file must not choose where we write
};

// Whether the text has the keys of such a file, valid or not. Other YAML files have a `schedulers` too.
bool looks_like_simulation_file(const std::filesystem::path& path);

// Whatever is wrong with the file or an entry is a loss, reported under `name` with its line.
SimulationFile read_simulation_file(const std::filesystem::path& path, std::string_view name,
                                    Diagnostics& diagnostics);

}  // namespace rlinsight
