// TensorBoard's event files. A record is a 64-bit length, its checksum, an Event message and its checksum.
#include <bit>
#include <boost/crc.hpp>
#include <cstring>
#include <protozero/pbf_reader.hpp>

#include "recorder.h"
#include "rlinsight/io/text_window.h"

namespace rlinsight::log_view {
namespace {

using protozero::pbf_reader;
using protozero::pbf_wire_type;
using protozero::tag_and_type;

constexpr std::size_t kHeaderBytes = 12;
constexpr std::size_t kChecksumBytes = 4;

template <typename Number>
Number number_at(std::string_view bytes) {
  Number number{};
  std::memcpy(&number, bytes.data(), sizeof number);
  return number;
}

// CRC-32C, masked as TFRecord does it.
bool has_checksum(std::string_view bytes, std::string_view stored) {
  boost::crc_optimal<32, 0x1EDC6F41, 0xFFFFFFFF, 0xFFFFFFFF, true, true> crc;
  crc.process_bytes(bytes.data(), bytes.size());
  return std::rotr(static_cast<std::uint32_t>(crc.checksum()), 15) + 0xA282EAD8U ==
         number_at<std::uint32_t>(stored);
}

std::string_view bytes_of(pbf_reader& message) {
  const protozero::data_view view = message.get_view();
  return {view.data(), view.size()};
}

// TensorProto: 1 dtype, 4 tensor_content, 5 float_val, 6 double_val. Nothing unless it holds one number.
std::optional<double> scalar_of(pbf_reader tensor) {
  constexpr int kFloat = 1;
  constexpr int kDouble = 2;
  int type = 0;
  std::string_view bytes;
  while (tensor.next()) {
    if (tensor.tag_and_type() == tag_and_type(5, pbf_wire_type::fixed32)) return tensor.get_float();
    if (tensor.tag_and_type() == tag_and_type(6, pbf_wire_type::fixed64)) return tensor.get_double();
    if (tensor.tag_and_type() == tag_and_type(1, pbf_wire_type::varint)) {
      type = tensor.get_enum();
    } else if (tensor.tag() >= 4 && tensor.tag() <= 6 &&
               tensor.wire_type() == pbf_wire_type::length_delimited) {
      bytes = bytes_of(tensor);
    } else {
      tensor.skip();
    }
  }
  if (type == kFloat && bytes.size() == sizeof(float)) return number_at<float>(bytes);
  if (type == kDouble && bytes.size() == sizeof(double)) return number_at<double>(bytes);
  return std::nullopt;
}

// Value: 1 tag, 2 simple_value, 8 tensor.
void read_summary_value(pbf_reader value, std::int64_t step, double clock, Recorder& recorder) {
  std::string_view key;
  std::optional<double> number;
  while (value.next()) {
    switch (value.tag_and_type()) {
      case tag_and_type(1, pbf_wire_type::length_delimited):
        key = bytes_of(value);
        break;
      case tag_and_type(2, pbf_wire_type::fixed32):
        number = value.get_float();
        break;
      case tag_and_type(8, pbf_wire_type::length_delimited):
        number = scalar_of(value.get_message());
        break;
      default:
        value.skip();
    }
  }
  if (!number) return;
  if (!recorder.continues_record(step, key)) recorder.begin_record(step, clock);
  recorder.add(key, *number);
}

// Event: 1 wall_time, 2 step, 5 summary.
void read_event(std::string_view bytes, Recorder& recorder) {
  double clock = kNotLogged;
  std::int64_t step = 0;
  pbf_reader summary;
  for (pbf_reader event(bytes.data(), bytes.size()); event.next();) {
    switch (event.tag_and_type()) {
      case tag_and_type(1, pbf_wire_type::fixed64):
        clock = event.get_double();
        break;
      case tag_and_type(2, pbf_wire_type::varint):
        step = event.get_int64();
        break;
      case tag_and_type(5, pbf_wire_type::length_delimited):
        summary = event.get_message();
        break;
      default:
        event.skip();
    }
  }
  if (step < 0 || step > kLastStep) return;
  while (summary.next(1, pbf_wire_type::length_delimited))
    read_summary_value(summary.get_message(), step, clock, recorder);
}

bool has_bytes(TextWindow& window, std::size_t count) {
  while (window.text().size() < count) {
    if (!window.extend()) return false;
  }
  return true;
}

// False if the file ends first.
bool skip_bytes(TextWindow& window, std::uint64_t count) {
  while (count > window.text().size()) {
    count -= window.text().size();
    window.consume_until(window.text().data() + window.text().size());
    if (!window.extend()) return false;
  }
  window.consume_until(window.text().data() + count);
  return true;
}

void skip_to_next_record(TextWindow& window, Recorder& recorder) {
  recorder.count_damage(window.offset());
  do {
    skip_bytes(window, 1);
  } while (has_bytes(window, 1) && !(has_bytes(window, kHeaderBytes) && starts_event_record(window.text())));
}

// Returns whether the record was there to its end. `searched` counts the bytes of damaged records.
bool read_event_record(TextWindow& window, Recorder& recorder, std::uint64_t& searched) {
  const auto length = number_at<std::uint64_t>(window.text());
  const std::uint64_t size = kHeaderBytes + length + kChecksumBytes;
  // It holds pictures or a graph.
  if (size > kMaxRecordBytes / 2) return skip_bytes(window, size);
  if (!has_bytes(window, size)) return false;
  const std::string_view event = window.text().substr(kHeaderBytes, length);
  // If bytes are missing, the next record starts inside this one's length.
  if (!has_checksum(event, window.text().substr(kHeaderBytes + length))) {
    // Checking ever more records within each other would take quadratic time.
    searched += size;
    if (searched > 4 * window.offset() + kMaxRecordBytes) {
      recorder.count_damage(window.offset());
      return skip_bytes(window, size);
    }
    skip_to_next_record(window, recorder);
    return true;
  }
  try {
    read_event(event, recorder);
  } catch (const protozero::exception&) {
    recorder.count_damage(window.offset());
  }
  return skip_bytes(window, size);
}

}  // namespace

bool starts_event_record(std::string_view bytes) {
  return bytes.size() >= kHeaderBytes && number_at<std::uint32_t>(bytes.substr(4)) == 0 &&
         has_checksum(bytes.substr(0, 8), bytes.substr(8));
}

void read_events(const LogSource& source, const TimerTable& table, LogFile& out) {
  Recorder recorder(table);
  TextWindow window(source.file.path);
  bool is_whole = true;
  std::uint64_t searched = 0;
  while (is_whole && has_bytes(window, kHeaderBytes)) {
    recorder.set_place(window.offset());
    if (starts_event_record(window.text())) {
      is_whole = read_event_record(window, recorder, searched);
    } else {
      skip_to_next_record(window, recorder);
    }
  }
  if (!is_whole || !window.text().empty()) recorder.note_unfinished();
  recorder.finish(source, window.damage(), out);
}

}  // namespace rlinsight::log_view
