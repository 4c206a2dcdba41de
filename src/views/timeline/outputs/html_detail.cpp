#include "html_detail.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "../operators/kernel_names.h"
#include "rlinsight/base/text.h"
#include "rlinsight/base/varint.h"
#include "rlinsight/io/json_writer.h"

namespace rlinsight {
namespace {

// Small captures share a block: each block costs a tag, and compresses badly when it is short.
constexpr std::size_t kBlockBytes = std::size_t{128} * 1024;

struct Place {
  std::size_t block = 0;  // counted from 1; 0 when the capture has no detail
  std::size_t offset = 0;
};

void append_text(std::string& out, std::string_view text) {
  append_varint(out, text.size());
  out.append(text);
}

void append_detail(std::string& out, const Detail& detail, Nanos page_origin) {
  // The sign stands apart, because a double in the browser would round it off a large zigzag number.
  append_varint(out, detail.origin < page_origin ? 1 : 0);
  append_varint(out, static_cast<std::uint64_t>(std::abs(detail.origin - page_origin)));
  append_varint(out, detail.names.size());
  for (const std::uint32_t name : detail.names) append_varint(out, name);
  append_varint(out, detail.lanes.size());
  for (const DetailLane& lane : detail.lanes) {
    append_varint(out, static_cast<std::uint64_t>(lane.type));
    append_varint(out, lane.group);
    append_varint(out, lane.depth);
    append_varint(out, lane.items);
    append_text(out, printable(lane.label));
  }
  out.append(detail.bytes);
}

// Opening a worker needs all its captures, so they should lie in few blocks.
std::vector<std::size_t> captures_by_worker(const Timeline& timeline) {
  std::vector<std::uint32_t> workers(timeline.captures.size());
  for (const Span& span : timeline.spans) workers[span.capture] = span.worker;
  std::vector<std::size_t> order(workers.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&](std::size_t left, std::size_t right) {
    return std::pair(workers[left], left) < std::pair(workers[right], right);
  });
  return order;
}

// For the search: each name as the tables shorten it, or nothing where that is a part of the name anyway.
std::string short_names_json(const Timeline& timeline) {
  JsonWriter json;
  json.begin_array();
  for (const std::string_view name : timeline.names) {
    const std::string short_name = short_kernel_name(name);
    json.text(contains(name, short_name) ? "" : printable(short_name));
  }
  return json.end_array().take();
}

}  // namespace

void add_detail_blocks(Page& page, const Timeline& timeline) {
  page.add_block("shortNames", short_names_json(timeline));
  std::vector<Place> places(timeline.captures.size());
  std::size_t block = 1;
  std::string bytes;
  const auto finish_block = [&] {
    page.add_block("detail." + std::to_string(block++), bytes);
    bytes.clear();
  };
  for (const std::size_t capture : captures_by_worker(timeline)) {
    const Detail& detail = timeline.captures[capture].detail;
    if (detail.lanes.empty()) continue;
    places[capture] = {block, bytes.size()};
    append_detail(bytes, detail, timeline.time.start);
    if (bytes.size() >= kBlockBytes) finish_block();
  }
  if (!bytes.empty()) finish_block();

  page.add_column("capture.block", places, [](Place place) { return place.block; });
  page.add_column("capture.offset", places, [](Place place) { return place.offset; });
  page.add_column("capture.folded", timeline.captures,
                  [](const Capture& capture) { return capture.detail.folded_below; });
}

}  // namespace rlinsight
