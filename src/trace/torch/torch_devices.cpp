#include "../json_lists.h"
#include "rlinsight/base/text.h"
#include "torch_args.h"

namespace rlinsight {

// Some ROCm builds leave the name empty.
void read_torch_devices(std::string_view device_properties, Trace& trace) {
  trace.devices.clear();
  for (const JsonValue& properties : elements_of(device_properties)) {
    const auto id = find_member(properties.raw, "\"id\"");
    const auto device = id ? parse_integer(id->raw) : std::nullopt;
    const auto name = find_member(properties.raw, "\"name\"");
    if (device && name && !name->raw.empty())
      trace.devices.push_back({0, *device, decode_json_string(name->raw)});
  }
}

}  // namespace rlinsight
