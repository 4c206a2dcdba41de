#include "html_detail.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "../operators/kernel_names.h"
#include "rlinsight/base/parallel.h"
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

// The items' starts and lengths stand apart from the rest, which then repeats and compresses far better.
struct DetailBlock {
  std::vector<std::size_t> captures;
  std::size_t item_bytes = 0;
  std::string tags;  // of each capture: a head, then each item's tag, count and busy time
  std::string times;
};

// Both are advanced past the number.
void copy_varint(const char*& from, char*& to) {
  while (static_cast<unsigned char>(*to++ = *from++) >= 0x80) {
  }
}

void append_items(DetailBlock& block, std::string_view items) {
  const auto make_room = [&](std::string& out) {
    out.resize(out.size() + items.size());
    return &out[out.size() - items.size()];
  };
  char* tags = make_room(block.tags);
  char* times = make_room(block.times);
  for (const char* from = items.data(); from < items.data() + items.size();) {
    copy_varint(from, times);
    copy_varint(from, times);
    const bool is_folded = (static_cast<unsigned char>(*from) & kFoldedBit) != 0;
    for (int left = is_folded ? 3 : 1; left > 0; --left) copy_varint(from, tags);
  }
  block.tags.resize(static_cast<std::size_t>(tags - block.tags.data()));
  block.times.resize(static_cast<std::size_t>(times - block.times.data()));
}

void append_text(std::string& out, std::string_view text) {
  append_varint(out, text.size());
  out.append(text);
}

void append_detail(DetailBlock& block, const Detail& detail, Nanos page_origin) {
  std::string& out = block.tags;
  // The sign stands apart, because a double in the browser would round it off a large zigzag number.
  append_varint(out, detail.origin < page_origin ? 1 : 0);
  append_varint(out, static_cast<std::uint64_t>(std::abs(detail.origin - page_origin)));
  append_varint(out, detail.names.size());
  for (const std::uint32_t name : detail.names) append_varint(out, name);
  append_varint(out, block.times.size());
  append_varint(out, detail.lanes.size());
  for (const DetailLane& lane : detail.lanes) {
    append_varint(out, static_cast<std::uint64_t>(lane.type));
    append_varint(out, lane.group);
    append_varint(out, lane.depth);
    append_varint(out, lane.items);
    append_text(out, printable(lane.label));
  }
  append_items(block, detail.bytes);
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
  std::vector<DetailBlock> blocks;
  for (const std::size_t capture : captures_by_worker(timeline)) {
    const Detail& detail = timeline.captures[capture].detail;
    if (detail.lanes.empty()) continue;
    if (blocks.empty() || blocks.back().item_bytes >= kBlockBytes) blocks.emplace_back();
    blocks.back().captures.push_back(capture);
    blocks.back().item_bytes += detail.bytes.size();
  }
  parallel_for_on_spare_threads(blocks.size(), [&](std::size_t index) {
    DetailBlock& block = blocks[index];
    block.times.reserve(block.item_bytes);
    for (const std::size_t capture : block.captures) {
      places[capture] = {index + 1, block.tags.size()};
      append_detail(block, timeline.captures[capture].detail, timeline.time.start);
    }
    block.tags.shrink_to_fit();
  });
  for (std::size_t index = 0; index < blocks.size(); ++index) {
    const DetailBlock block = std::move(blocks[index]);
    const std::string name = "detail." + std::to_string(index + 1);
    page.add_block(name, block.tags);
    page.add_block(name + ".times", block.times);
  }

  page.add_column("capture.block", places, [](Place place) { return place.block; });
  page.add_column("capture.offset", places, [](Place place) { return place.offset; });
  page.add_column("capture.folded", timeline.captures,
                  [](const Capture& capture) { return capture.detail.folded_below; });
}

}  // namespace rlinsight
