#include "device_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <set>

#include "rlinsight/base/nearest.h"
#include "rlinsight/base/text.h"
#include "rlinsight/config/refusal.h"
#include "rlinsight/config/yaml_tree.h"

namespace rlinsight {
namespace device_file {
namespace {

using config::in_quotes;
using config::place_of;
using config::refuse;
using config::YamlNode;

struct Figure {
  std::string_view key;
  std::optional<double> DevicePeaks::* member;
  // The bounds catch a figure in the wrong unit.
  double least = 0.01;
  std::string_view unit = "TFLOP/s without sparsity, such as 989.4";
};

constexpr std::size_t kMostDevices = 1000;
constexpr double kLargestFigure = 500'000;
constexpr std::array<Figure, 8> kFigures{{{"fp64", &DevicePeaks::fp64},
                                          {"fp32", &DevicePeaks::fp32},
                                          {"tf32", &DevicePeaks::tf32},
                                          {"fp16", &DevicePeaks::fp16},
                                          {"bf16", &DevicePeaks::bf16},
                                          {"fp8", &DevicePeaks::fp8},
                                          {"int8", &DevicePeaks::int8},
                                          {"gbps", &DevicePeaks::gbps, 30, "GB/s, such as 3350"}}};
constexpr std::string_view kExample = "- {name: X1, matches: [Acme X1], bf16: 400, gbps: 1600}";

std::string text_of(const YamlNode& entry, std::string_view file) {
  const std::vector<std::string> items = config::scalars_of(entry, entry.name, file);
  if (items.size() > 1)
    refuse(place_of(entry, file), fmt::format("{} takes one value. Keep one.", entry.name));
  return items.empty() ? "" : std::string(trimmed(items.front()));
}

std::optional<double> figure_of(const YamlNode& entry, const Figure& figure, std::string_view file) {
  if (entry.shape == YamlNode::Shape::Null) return std::nullopt;
  const std::string text = text_of(entry, file);
  std::string digits = text.substr(text.starts_with('+') ? 1 : 0);
  std::erase(digits, '_');
  double number = 0;
  const char* const end = digits.data() + digits.size();
  const auto [stop, error] = std::from_chars(digits.data(), end, number);
  if (error != std::errc() || stop != end || !(number >= figure.least && number <= kLargestFigure)) {
    refuse(place_of(entry, file),
           fmt::format("{} is {}, not a plain number from {} to {}. Give it in {}, or leave it out.",
                       figure.key, in_quotes(text), figure.least, kLargestFigure, figure.unit));
  }
  return number;
}

std::vector<std::string> spellings_of(const YamlNode& entry, std::string_view file) {
  if (!entry.quoted && contains(entry.text, ",")) {
    refuse(place_of(entry, file),
           fmt::format("{} has a comma. Put several names in brackets, or one in quotes.",
                       in_quotes(entry.text)));
  }
  std::vector<std::string> spellings = config::scalars_of(entry, entry.name, file);
  if (std::ranges::any_of(spellings, [](const std::string& one) { return trimmed(one).empty(); }))
    refuse(place_of(entry, file), "a name in matches is empty. Fill it in or remove it.");
  return spellings;
}

[[noreturn]] void refuse_key(const YamlNode& entry, std::string_view file) {
  std::vector<std::string> keys{"name", "matches", "source"};
  for (const Figure& figure : kFigures) keys.emplace_back(figure.key);
  refuse(place_of(entry, file),
         fmt::format("unknown key {}. Did you mean {}? A device takes {}.", in_quotes(entry.name),
                     nearest_word(entry.name, keys), joined(keys, ", ")));
}

// In a map of devices, the key is the name.
DevicePeaks device_of(const YamlNode& node, std::string_view file) {
  if (node.shape != YamlNode::Shape::Map)
    refuse(place_of(node, file), fmt::format("this is no device. Write each like {}.", kExample));
  DevicePeaks device{.name = node.name};
  std::set<std::string> seen;
  for (const YamlNode& entry : node.children) {
    const std::string key = lowercase(entry.name);
    if (!seen.insert(key).second)
      refuse(place_of(entry, file), fmt::format("{} stands twice. Keep one.", in_quotes(key)));
    const auto* const figure = std::ranges::find(kFigures, key, &Figure::key);
    if (figure != kFigures.end()) {
      device.*figure->member = figure_of(entry, *figure, file);
    } else if (key == "name") {
      device.name = text_of(entry, file);
    } else if (key == "source") {
      device.source = text_of(entry, file);
    } else if (key == "matches") {
      device.matches = spellings_of(entry, file);
    } else {
      refuse_key(entry, file);
    }
  }
  if (device.name.empty())
    refuse(place_of(node, file), fmt::format("this device has no name. Write it like {}.", kExample));
  if (device.source.empty()) device.source = place_of(node, file);
  device.matches.push_back(device.name);
  return device;
}

void append_devices(const YamlNode& list, std::string_view file, std::vector<DevicePeaks>& devices) {
  if (lowercase(list.name) != "devices") {
    refuse(place_of(list, file),
           fmt::format(
               "unknown key {}. Did you mean devices? It is the only one, and has lines like {} below it.",
               in_quotes(list.name), kExample));
  }
  if (list.shape == YamlNode::Shape::Scalar)
    refuse(place_of(list, file), fmt::format("devices takes a list. Write each like {}.", kExample));
  if (devices.size() + list.children.size() > kMostDevices)
    refuse(place_of(list, file),
           fmt::format("it has more than {} devices. Keep those that you use.", with_commas(kMostDevices)));
  std::set<std::string> names;
  for (const YamlNode& node : list.children) {
    const DevicePeaks& device = devices.emplace_back(device_of(node, file));
    if (!names.insert(lowercase(device.name)).second) {
      refuse(place_of(node, file),
             fmt::format("{} stands twice. Keep one, or rename one.", in_quotes(device.name)));
    }
  }
}

}  // namespace
}  // namespace device_file

std::vector<DevicePeaks> read_devices(const std::string& text, std::string_view file) {
  std::vector<DevicePeaks> devices;
  const config::YamlNode document = config::parse_yaml(text, file);
  for (const config::YamlNode& list : document.children) device_file::append_devices(list, file, devices);
  return devices;
}

void inherit_peaks(const DevicePeaks& old, DevicePeaks& device) {
  device.matches.insert(device.matches.end(), old.matches.begin(), old.matches.end());
  bool inherits = false;
  for (const device_file::Figure& figure : device_file::kFigures) {
    if (device.*figure.member || !(old.*figure.member)) continue;
    device.*figure.member = old.*figure.member;
    inherits = true;
  }
  if (inherits) device.source += "; the rest: " + old.source;
}

}  // namespace rlinsight
