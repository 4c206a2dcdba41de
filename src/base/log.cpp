#include "rlinsight/base/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/ansicolor_sink.h>

#include "rlinsight/base/text.h"

namespace rlinsight::log {
namespace {

void write_line(spdlog::level::level_enum level, std::string_view message) {
  static const auto logger = [] {
    auto made = std::make_shared<spdlog::logger>("rlinsight",
                                                 std::make_shared<spdlog::sinks::ansicolor_stderr_sink_mt>());
    made->set_pattern("%^%l%$: %v");
    return made;
  }();
  logger->log(level, spdlog::string_view_t(printable(message)));
}

}  // namespace

void info(std::string_view message) { write_line(spdlog::level::info, message); }
void warning(std::string_view message) { write_line(spdlog::level::warn, message); }
void error(std::string_view message) { write_line(spdlog::level::err, message); }

}  // namespace rlinsight::log
