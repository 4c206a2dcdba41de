#include "rlinsight/base/time.h"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <ctime>

namespace rlinsight {

std::string exact_millis(Nanos time) {
  const auto size = time < 0 ? 0 - static_cast<std::uint64_t>(time) : static_cast<std::uint64_t>(time);
  std::string text = time < 0 ? "-" : "";
  text += fmt::format_int(size / kMillisecond).c_str();
  if (size % kMillisecond == 0) return text;
  // The added 1 keeps the fraction's leading zeros, and gives way to the point.
  const fmt::format_int padded(kMillisecond + size % kMillisecond);
  const std::string_view fraction(padded.data() + 1, padded.size() - 1);
  return text.append(".").append(fraction.substr(0, fraction.find_last_not_of('0') + 1));
}

std::string human_duration(Nanos time) {
  struct Unit {
    double size;
    double used_below;
    const char* name;
  };
  static constexpr std::array<Unit, 6> kUnits{{{1e3, 999.5, "µs"},
                                               {1e6, 999.5, "ms"},
                                               {1e9, 999.5, "s"},
                                               {60e9, 180, "min"},
                                               {3600e9, 72, "h"},
                                               {86400e9, HUGE_VAL, "days"}}};
  if (time == 0) return "0 ms";
  if (std::abs(time) < kMicrosecond) return fmt::format("{} ns", time);
  const auto nanos = static_cast<double>(time);
  const Unit& unit = *std::ranges::find_if(
      kUnits, [&](const Unit& candidate) { return std::abs(nanos) / candidate.size < candidate.used_below; });
  const double value = nanos / unit.size;
  const int decimals = static_cast<int>(std::abs(value) < 9.995) + static_cast<int>(std::abs(value) < 99.95);
  return fmt::format("{:.{}f} {}", value, decimals, unit.name);
}

std::string utc_text(Nanos epoch) {
  const std::time_t seconds = epoch / kSecond;
  std::tm parts{};
  gmtime_r(&seconds, &parts);
  std::array<char, 40> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%Y-%m-%d %H:%M:%S UTC", &parts)};
}

}  // namespace rlinsight
