#include <zlib.h>

#include "input_folder.h"
#include "rlinsight/base/error.h"
#include "rlinsight/base/text.h"
#include "rlinsight/io/pickle.h"
#include "targets.h"
#include "views.h"

namespace rlinsight::fuzz {
namespace {

std::string little_endian(std::uint64_t number, unsigned width) {
  std::string bytes;
  for (; width > 0; --width, number >>= 8U) bytes += static_cast<char>(number);
  return bytes;
}

// Zipped here, since hardly a mutation of a whole archive gets past its checksums.
std::string zipped(const Files& entries) {
  std::string body;
  std::string directory;
  for (const auto& [name, bytes] : entries) {
    const auto checksum = crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
    const std::string header = little_endian(20, 10) + little_endian(checksum, 4) +
                               little_endian(bytes.size(), 4) + little_endian(bytes.size(), 4) +
                               little_endian(name.size(), 4);
    directory.append("PK\1\2").append(little_endian(20, 2)).append(header).append(10, '\0');
    directory.append(little_endian(body.size(), 4)).append(name);
    body.append("PK\3\4").append(header).append(name).append(bytes);
  }
  const std::string count = little_endian(entries.size(), 2);
  return body + directory + "PK\5\6" + little_endian(0, 4) + count + count +
         little_endian(directory.size(), 4) + little_endian(body.size(), 6);
}

// Asks every value for everything. Returns how many levels it has.
unsigned walk(PickleValue value, std::map<std::uint64_t, unsigned>& depths) {
  if (const auto known = depths.find(value.identity()); known != depths.end()) return known->second;
  require(!value.integer() || value.number(), "an integer is a number");
  require(valid_utf8(value.text()).size() >= value.text().size(), "mending a text drops no byte");
  require(value[value.size()].is_none(), "nothing follows the last item");
  unsigned depth = 0;
  for (std::size_t index = 0; index < value.size(); ++index)
    depth = std::max({depth, 1 + walk(value[index], depths), 1 + walk(value.key(index), depths)});
  return depths[value.identity()] = depth;
}

bool parse_with_any_name(std::string_view bytes) {
  try {
    const Pickle pickle = Pickle::parse(bytes, {.allows = [](std::string_view) { return true; }});
    std::map<std::uint64_t, unsigned> depths;
    require(walk(pickle.root(), depths) <= kMaxPickleDepth + 1, "depth is bounded");
    return true;
  } catch (const Error&) {
    return false;
  }
}

bool show_tensors(const std::string& archive) {
  return show_heatmap(write_files(
      {{"expert_distribution_recorder_1.pt", archive},
       {"rank0/dump_tensor_data/NPU.npu_grouped_matmul.0.forward.kwargs.group_list.pt", archive}}));
}

}  // namespace

bool read_pickle(std::string_view input) {
  const Files files = split_files(input, {"torch_memory.pickle", "whole.pt", "archive/data.pkl",
                                          "archive/byteorder", "archive/data/0", "archive/data/1"});
  if (files.contains("whole.pt")) return show_tensors(files.at("whole.pt"));
  if (files.contains("archive/data.pkl")) return show_tensors(zipped(files));
  const bool parsed = parse_with_any_name(files.rbegin()->second);
  return show_memory(write_files(files)) || parsed;
}

}  // namespace rlinsight::fuzz
