// The stack machine that Python's pickletools module documents, without the parts that run code.
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <span>
#include <vector>

#include "pickle_store.h"
#include "rlinsight/base/error.h"
#include "rlinsight/base/text.h"
#include "rlinsight/io/input_stream.h"

namespace rlinsight {
namespace pickle {
namespace {

enum class Opcode : std::uint8_t {
  Mark = '(',
  EmptyTuple = ')',
  Stop = '.',
  Pop = '0',
  PopMark = '1',
  Dup = '2',
  BinBytes = 'B',
  ShortBinBytes = 'C',
  BinFloat = 'G',
  BinInt = 'J',
  BinInt1 = 'K',
  BinInt2 = 'M',
  None = 'N',
  BinPersId = 'Q',
  Reduce = 'R',
  BinString = 'T',
  ShortBinString = 'U',
  BinUnicode = 'X',
  EmptyList = ']',
  Append = 'a',
  Build = 'b',
  Global = 'c',
  Dict = 'd',
  Appends = 'e',
  BinGet = 'h',
  Inst = 'i',
  LongBinGet = 'j',
  List = 'l',
  BinPut = 'q',
  LongBinPut = 'r',
  SetItem = 's',
  Tuple = 't',
  SetItems = 'u',
  EmptyDict = '}',
  Proto = 0x80,
  NewObj = 0x81,
  Tuple1 = 0x85,
  Tuple2 = 0x86,
  Tuple3 = 0x87,
  NewTrue = 0x88,
  NewFalse = 0x89,
  Long1 = 0x8A,
  Long4 = 0x8B,
  ShortBinUnicode = 0x8C,
  BinUnicode8 = 0x8D,
  BinBytes8 = 0x8E,
  EmptySet = 0x8F,
  AddItems = 0x90,
  FrozenSet = 0x91,
  StackGlobal = 0x93,
  Memoize = 0x94,
  Frame = 0x95,
  ByteArray8 = 0x96,
};

// Bytes from memory, or from a file through a small buffer.
class Source {
 public:
  explicit Source(std::string_view bytes) : pending_(bytes), fetched_(bytes.size()) {}
  explicit Source(InputStream& stream) : stream_(&stream), buffer_(std::size_t{1} << 18U, '\0') {}

  std::uint8_t byte() {
    if (pending_.empty()) refill();
    const char first = pending_.front();
    pending_.remove_prefix(1);
    return static_cast<std::uint8_t>(first);
  }

  std::uint64_t little_endian(unsigned width) {
    std::uint64_t value = 0;
    for (unsigned index = 0; index < width; ++index) value |= std::uint64_t{byte()} << (8 * index);
    return value;
  }

  // Grows `out` only as the bytes arrive, since a damaged length can be anything.
  void copy(std::uint64_t count, std::string& out) {
    out.clear();
    while (out.size() < count) {
      if (pending_.empty()) refill();
      const std::string_view part = pending_.substr(0, count - out.size());
      out += part;
      pending_.remove_prefix(part.size());
    }
  }

  [[nodiscard]] std::uint64_t position() const { return fetched_ - pending_.size(); }

 private:
  void refill() {
    if (stream_ != nullptr) pending_ = {buffer_.data(), stream_->read(buffer_.data(), buffer_.size())};
    if (pending_.empty())
      throw Error(fmt::format("the pickle is cut off after {}", counted(fetched_, "byte")));
    fetched_ += pending_.size();
  }

  InputStream* stream_ = nullptr;
  std::string buffer_;
  std::string_view pending_;
  std::uint64_t fetched_ = 0;
};

class Machine {
 public:
  Machine(Source& source, PickleStore& store, const PickleOptions& options)
      : source_(source), store_(store), options_(options) {}

  Cell run() {
    for (auto code = Opcode{source_.byte()}; code != Opcode::Stop; code = Opcode{source_.byte()}) step(code);
    return top();
  }

 private:
  static constexpr Cell kUnset = ~Cell{0};
  static constexpr std::string_view kOrderedDict = "collections.OrderedDict";

  void step(Opcode code) {
    switch (code) {
      case Opcode::Proto:
        return check_protocol(source_.byte());
      case Opcode::Frame:
        return static_cast<void>(source_.little_endian(8));
      case Opcode::Mark:
        return mark();
      case Opcode::Pop:
        return stack_.resize(last(1));
      case Opcode::PopMark:
        return stack_.resize(take_mark());
      case Opcode::Dup:
        return push(top());

      case Opcode::None:
        return push(make_cell(PickleKind::None, 0));
      case Opcode::NewFalse:
        return push(make_cell(PickleKind::Bool, 0));
      case Opcode::NewTrue:
        return push(make_cell(PickleKind::Bool, 1));
      case Opcode::BinInt1:
        return push_integer(source_.byte());
      case Opcode::BinInt2:
        return push_integer(static_cast<std::int64_t>(source_.little_endian(2)));
      case Opcode::BinInt:
        return push_long(4);
      case Opcode::Long1:
        return push_long(source_.byte());
      case Opcode::Long4:
        return push_long(source_.little_endian(4));
      case Opcode::BinFloat:
        return push_number({std::bit_cast<double>(__builtin_bswap64(source_.little_endian(8)))});

      case Opcode::ShortBinUnicode:
      case Opcode::ShortBinString:
        return read_text(PickleKind::Text, 1);
      case Opcode::BinUnicode:
      case Opcode::BinString:
        return read_text(PickleKind::Text, 4);
      case Opcode::BinUnicode8:
        return read_text(PickleKind::Text, 8);
      case Opcode::ShortBinBytes:
        return read_text(PickleKind::Bytes, 1);
      case Opcode::BinBytes:
        return read_text(PickleKind::Bytes, 4);
      case Opcode::BinBytes8:
      case Opcode::ByteArray8:
        return read_text(PickleKind::Bytes, 8);

      case Opcode::EmptyList:
      case Opcode::EmptySet:
        return collect(PickleKind::List, last(0));
      case Opcode::EmptyDict:
        return collect(PickleKind::Dict, last(0));
      case Opcode::EmptyTuple:
        return collect(PickleKind::Tuple, last(0));
      case Opcode::Tuple1:
        return collect(PickleKind::Tuple, last(1));
      case Opcode::Tuple2:
        return collect(PickleKind::Tuple, last(2));
      case Opcode::Tuple3:
        return collect(PickleKind::Tuple, last(3));
      case Opcode::Tuple:
        return collect(PickleKind::Tuple, take_mark());
      case Opcode::List:
      case Opcode::FrozenSet:
        return collect(PickleKind::List, take_mark());
      case Opcode::Dict:
        return collect(PickleKind::Dict, take_mark());
      case Opcode::Append:
        return extend(PickleKind::List, last(1));
      case Opcode::Appends:
      case Opcode::AddItems:
        return extend(PickleKind::List, take_mark());
      case Opcode::SetItem:
        return extend(PickleKind::Dict, last(2));
      case Opcode::SetItems:
        return extend(PickleKind::Dict, take_mark());

      case Opcode::Memoize:
        return remember(memo_.size());
      case Opcode::BinPut:
        return remember(source_.byte());
      case Opcode::LongBinPut:
        return remember(source_.little_endian(4));
      case Opcode::BinGet:
        return recall(source_.byte());
      case Opcode::LongBinGet:
        return recall(source_.little_endian(4));

      case Opcode::Global:
      case Opcode::Inst:
        return read_name();
      case Opcode::StackGlobal:
        return join_name();
      case Opcode::Reduce:
      case Opcode::NewObj:
        return record_call();
      case Opcode::Build:
        return stack_.resize(last(2) + 1);  // drops an object's attributes
      case Opcode::BinPersId:
        return collect(PickleKind::PersistentId, last(1));
      default:
        fail(fmt::format("0x{:02x} is no instruction of a binary pickle", static_cast<unsigned>(code)));
    }
  }

  [[noreturn]] void fail(std::string_view cause) const {
    throw Error(fmt::format("the pickle cannot be read at byte {}: {}", source_.position(), cause));
  }

  void check_protocol(unsigned protocol) const {
    if (protocol > 5) fail(fmt::format("protocol {} is unknown", protocol));
  }

  void check_memory(std::uint64_t more) const {
    const std::uint64_t used = stored_bytes_ + (stack_.capacity() + memo_.size()) * sizeof(Cell);
    if (more > options_.max_memory || used + more > options_.max_memory)
      fail(fmt::format("it needs more than {} MiB", options_.max_memory >> 20U));
  }

  void account(std::uint64_t bytes) {
    check_memory(bytes);
    stored_bytes_ += bytes;
  }

  void push(Cell cell) {
    if (stack_.size() == stack_.capacity()) check_memory(stack_.size() * sizeof(Cell));
    stack_.push_back(cell);
  }

  // Where the last `count` values start. They may not reach below an open mark.
  [[nodiscard]] std::size_t last(std::size_t count) const {
    if (stack_.size() < count + (marks_.empty() ? 0 : marks_.back())) fail("a value is missing");
    return stack_.size() - count;
  }

  [[nodiscard]] Cell top() const { return stack_[last(1)]; }

  void mark() {
    if (marks_.size() >= kMaxPickleDepth) fail_too_deep();
    marks_.push_back(stack_.size());
  }

  [[noreturn]] void fail_too_deep() const {
    fail(fmt::format("it nests more than {} deep", kMaxPickleDepth));
  }

  std::size_t take_mark() {
    if (marks_.empty()) fail("a mark is missing");
    const std::size_t first = marks_.back();
    marks_.pop_back();
    return first;
  }

  void push_number(Number number) {
    account(sizeof number);
    push(make_cell(PickleKind::Float, store_.numbers.size()));
    store_.numbers.push_back(number);
  }

  void push_integer(std::int64_t value) {
    const Cell cell = make_cell(PickleKind::Integer, static_cast<std::uint64_t>(value));
    if (integer_of(cell) == value) return push(cell);
    push_number({static_cast<double>(value), value});
  }

  // Two's complement, of any width.
  void push_long(std::uint64_t width) {
    if (width == 0) return push_integer(0);
    if (width <= 8) {
      const std::uint64_t unused = 64 - 8 * width;
      return push_integer(
          static_cast<std::int64_t>(source_.little_endian(static_cast<unsigned>(width)) << unused) >> unused);
    }
    check_memory(width);
    source_.copy(width, scratch_);
    double value = static_cast<std::int8_t>(scratch_.back());
    for (std::size_t index = width - 1; index-- > 0;)
      value = value * 256 + static_cast<std::uint8_t>(scratch_[index]);
    push_number({value});
  }

  void push_text(PickleKind kind, std::string_view text) {
    account(text.size() + sizeof(std::string_view));
    auto* const kept = static_cast<char*>(store_.arena.allocate(text.size(), 1));
    std::ranges::copy(text, kept);
    push(make_cell(kind, store_.texts.size()));
    store_.texts.emplace_back(kept, text.size());
  }

  void read_text(PickleKind kind, unsigned length_width) {
    const std::uint64_t length = source_.little_endian(length_width);
    check_memory(length);
    source_.copy(length, scratch_);
    push_text(kind, scratch_);
  }

  // Most containers are filled at once and get exactly their size. Those that grow double.
  void make_room(Container& container, std::size_t size) {
    if (size > UINT32_MAX) fail("a container is too long");
    if (size <= (container.has_room ? std::bit_ceil(std::size_t{container.size}) : container.size)) return;
    container.has_room = container.size > 0;
    const std::size_t bytes = (container.has_room ? std::bit_ceil(size) : size) * sizeof(Cell);
    account(bytes);
    auto* const items = static_cast<Cell*>(store_.arena.allocate(bytes, alignof(Cell)));
    std::copy_n(container.items, container.size, items);
    container.items = items;
  }

  // Moves the stack's values from `first` on into `target`.
  void fill(Cell target, std::size_t first) {
    const auto added = std::span(stack_).subspan(first);
    if (kind_of(target) == PickleKind::Dict && added.size() % 2 != 0) fail("a key has no value");
    Container& container = store_.containers[index_of(target)];
    for (const Cell cell : added) {
      if (!is_container(cell)) continue;
      Container& inner = store_.containers[index_of(cell)];
      if (inner.depth >= kMaxPickleDepth) fail_too_deep();
      inner.nested = true;
      container.depth = std::max(container.depth, static_cast<std::uint8_t>(inner.depth + 1));
    }
    // Python finishes a container before it puts it into another, unless the two form a cycle.
    if (container.nested) fail("a container holds itself");
    make_room(container, container.size + added.size());
    std::ranges::copy(added, container.items + container.size);
    container.size += static_cast<std::uint32_t>(added.size());
    stack_.resize(first);
  }

  void collect(PickleKind kind, std::size_t first) {
    account(sizeof(Container));
    const Cell made = make_cell(kind, store_.containers.size());
    store_.containers.emplace_back();
    if (first < stack_.size()) fill(made, first);
    push(made);
  }

  void extend(PickleKind kind, std::size_t first) {
    if (first == 0 || kind_of(stack_[first - 1]) != kind) fail("items have no list or dict to go into");
    fill(stack_[first - 1], first);
  }

  void remember(std::uint64_t slot) {
    // Picklers number their slots in order, so a far one is damage and must not size the table.
    if (slot > memo_.size() + UINT8_MAX) fail(fmt::format("memo slot {} is out of order", slot));
    check_memory(0);
    while (slot >= memo_.size()) memo_.push_back(kUnset);
    memo_[slot] = top();
  }

  void recall(std::uint64_t slot) {
    if (slot >= memo_.size() || memo_[slot] == kUnset) fail(fmt::format("memo slot {} is empty", slot));
    push(memo_[slot]);
  }

  void push_name(std::string_view module, std::string_view member) {
    const std::string name = fmt::format("{}.{}", module, member);
    if (name != kOrderedDict && (options_.allows == nullptr || !options_.allows(name))) {
      throw Error(fmt::format("the pickle asks for {}, which is not plain data and is refused",
                              printable(shortened(valid_utf8(name), 120))));
    }
    push_text(PickleKind::Name, name);
  }

  std::string line() {
    constexpr std::size_t kLongestName = 1000;
    std::string text;
    for (std::uint8_t next = source_.byte(); next != '\n'; next = source_.byte()) {
      if (text.size() == kLongestName) fail("a name has no end");
      text += static_cast<char>(next);
    }
    return text;
  }

  void read_name() {
    const std::string module = line();
    push_name(module, line());
  }

  [[nodiscard]] PickleValue value_at(std::size_t index) const { return {&store_, stack_[index]}; }

  void join_name() {
    const std::size_t first = last(2);
    const std::string_view module = value_at(first).text();
    const std::string_view member = value_at(first + 1).text();
    stack_.resize(first);
    push_name(module, member);
  }

  void record_call() {
    const std::size_t first = last(2);
    const PickleValue callee = value_at(first);
    const PickleValue arguments = value_at(first + 1);
    if (callee.kind() != PickleKind::Name || arguments.kind() != PickleKind::Tuple)
      fail("a call lacks its name or its arguments");
    if (callee.text() != kOrderedDict || arguments.size() > 0) return collect(PickleKind::Call, first);
    stack_.resize(first);
    collect(PickleKind::Dict, first);
  }

  Source& source_;
  PickleStore& store_;
  const PickleOptions& options_;
  std::vector<Cell> stack_;
  std::vector<std::size_t> marks_;
  std::deque<Cell> memo_;
  std::string scratch_;
  std::uint64_t stored_bytes_ = 0;
};

}  // namespace
}  // namespace pickle

Pickle Pickle::parse(std::string_view bytes, const PickleOptions& options) {
  pickle::Source source(bytes);
  const auto store = std::make_shared<PickleStore>();
  return {store, pickle::Machine(source, *store, options).run()};
}

Pickle Pickle::read(const std::filesystem::path& path, const PickleOptions& options) {
  InputStream stream(path);
  pickle::Source source(stream);
  const auto store = std::make_shared<PickleStore>();
  return {store, pickle::Machine(source, *store, options).run()};
}

}  // namespace rlinsight
