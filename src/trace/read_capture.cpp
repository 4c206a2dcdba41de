#include <new>

#include "rlinsight/base/error.h"
#include "rlinsight/base/parallel.h"
#include "rlinsight/base/problems.h"
#include "rlinsight/trace/captures.h"

namespace rlinsight {
namespace {

Trace parse_or_explain(const TraceFormat& format, const InputFile& file, const ParseOptions& options) {
  try {
    Trace trace;
    retry_alone_if_out_of_memory([&] { trace = format.parse(file, options); });
    return trace;
  } catch (const std::bad_alloc&) {
    return {.diagnostics = {problems::out_of_memory(file.relative)}};
  } catch (const std::runtime_error& error) {
    return {.diagnostics = {diagnose(problems::kUnreadable, file.relative, error)}};
  }
}

std::size_t event_count(const Trace& trace) {
  return trace.ops.size() + trace.ranges.size() + trace.vendor.size() + (trace.extent.empty() ? 0 : 1);
}

}  // namespace

Trace read_capture(const CaptureSource& source, const ParseOptions& options, std::string& file_used) {
  Trace best;
  Diagnostics losses = source.unusable;
  for (const InputFile& file : source.exports) {
    Trace trace = parse_or_explain(*source.format, file, options);
    const bool whole = !any_loss(trace.diagnostics);
    if (!whole) losses.insert(losses.end(), trace.diagnostics.begin(), trace.diagnostics.end());
    if (whole || &file == source.exports.data() || event_count(trace) > event_count(best)) {
      best = std::move(trace);
      file_used = file.relative;
    }
    if (!whole) continue;

    for (const Diagnostic& loss : losses) {
      if (loss.severity != Severity::Loss) continue;
      best.diagnostics.push_back(diagnose(problems::kOtherExportUsed, loss.file,
                                          "it is damaged, so the same capture was read from " + file_used));
    }
    if (losses.empty() && source.exports.size() > 1) {
      best.diagnostics.push_back(diagnose(problems::kDuplicateCapture, source.exports[1].relative,
                                          "it is another export of " + file_used));
    }
    return best;
  }
  best.diagnostics = std::move(losses);
  return best;
}

}  // namespace rlinsight
