#include "html_parts.h"

#include "rlinsight/base/text.h"
#include "rlinsight/draw/palette.h"

namespace rlinsight::memory_page {

void write_stages(JsonWriter& json, const Memory& memory) {
  write_objects(json, "stages", memory.stages, [&](const MemoryStage& stage) {
    json.key("name").text(printable(stage.name)).key("color").text(css_color(stage_color(stage.color)));
  });
}

void write_page_figures(JsonWriter& json, const MemoryPage& page) {
  json.key("file").text(page.file).key("role").text(printable(page.role)).key("worker").text(page.worker);
  json.key("rank").integer(page.rank).key("replica").integer(page.replica);
  json.key("peakCapture").integer(page.peak_capture);
  write_objects(json, "stagePeaks", page.stages, [&](const StagePeak& peak) {
    json.key("stage").integer(peak.stage).key("capture").integer(peak.capture);
    json.key("allocated").integer(peak.allocated).key("reserved").integer(peak.reserved);
  });
  write_objects(json, "steps", page.steps, [&](const StepMemory& step) {
    json.key("step").integer(step.step).key("device").integer(step.device);
    json.key("capture").integer(step.capture).key("lastCapture").integer(step.last_capture);
    json.key("allocated").integer(step.peak_allocated).key("reserved").integer(step.peak_reserved);
    json.key("heldAfter").integer(step.held_after).key("growth").integer(step.growth);
  });
  write_objects(json, "trends", page.trends, [&](const MemoryTrend& trend) {
    json.key("device").integer(trend.device).key("steps").integer(trend.steps);
    json.key("growth").integer(trend.growth).key("peakGrowth").integer(trend.peak_growth);
  });
}

void write_capture_figures(JsonWriter& json, const Memory& memory, std::uint32_t index) {
  const MemoryCapture& capture = memory.captures[index];
  json.key("id").integer(index).key("file").text(printable(capture.file));
  json.key("deviceType").text(printable(capture.device_type)).key("device").integer(capture.device);
  json.key("step").integer(capture.step).key("isIncomplete").boolean(capture.incomplete);
  json.key("length").integer(since_start(capture, capture.time.end));
  json.key("heldBefore").integer(capture.held_before).key("heldAfter").integer(capture.held_after);
  json.key("peak").integer(capture.peak_allocated);
  json.key("peakTime").integer(since_start(capture, capture.peak_time));
  json.key("isPeakUntimed").boolean(capture.peak_is_untimed).key("room").integer(capture.room);
  json.key("isPeakLowerBound").boolean(capture.peak_is_lower_bound);
  json.key("peakReserved").integer(capture.peak_reserved);
  json.key("reservedAtPeak").integer(capture.reserved_at_peak).key("capacity").integer(capture.capacity);
  json.key("allocationCount").integer(static_cast<std::int64_t>(capture.allocation_count));
  json.key("neverFreedBytes").integer(capture.never_freed.bytes);
  write_objects(json, "refusals", capture.out_of_memory, [&](const Refusal& refusal) {
    json.key("time").integer(since_start(capture, refusal.time)).key("requested").integer(refusal.requested);
  });
}

}  // namespace rlinsight::memory_page
