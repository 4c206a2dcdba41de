#include "rank_file.h"

#include <fmt/format.h>

#include <charconv>

#include "rlinsight/base/error.h"
#include "rlinsight/base/problems.h"
#include "rlinsight/base/text.h"
#include "rlinsight/io/json_scanner.h"
#include "rlinsight/io/text_window.h"

namespace rlinsight::primus {
namespace {

double number_in(std::string_view text) {
  double number = 0;
  const char* const end = text.data() + text.size();
  const auto [stop, failure] = std::from_chars(text.data(), end, number);
  return failure == std::errc() && stop == end ? number : kNoNumber;
}

std::vector<double>* array_named(std::string_view key, RankEntry& entry) {
  if (key == "activation_memory_usage") return &entry.activation_usage;
  for (std::size_t kind = 0; kind < kKindNames.size(); ++kind) {
    if (!key.starts_with(kKindNames[kind])) continue;
    const std::string_view field = key.substr(kKindNames[kind].size());
    if (field == "_start") return &entry.kinds[kind].starts;
    if (field == "_end") return &entry.kinds[kind].ends;
    if (field == "_minibatch") return &entry.kinds[kind].micro_batches;
    if (field == "_chunk") return &entry.kinds[kind].chunks;
  }
  return nullptr;
}

bool scan_numbers(JsonScanner& scanner, std::vector<double>& numbers) {
  numbers.clear();
  for (bool first = true; scanner.next_member(first, ']'); first = false) {
    const auto value = scanner.value(JsonScanner::Place::Array);
    if (!value) return false;
    numbers.push_back(number_in(value->raw));
  }
  return scanner.take(']');
}

bool scan_member(JsonScanner& scanner, RankEntry& entry) {
  const auto key = scanner.key();
  if (!key) return false;
  if (std::vector<double>* numbers = array_named(*key, entry); numbers != nullptr && scanner.take('['))
    return scan_numbers(scanner, *numbers);
  const auto value = scanner.value(JsonScanner::Place::Object);
  if (value && key == "total") entry.total = number_in(value->raw);
  if (value && key == "memory") entry.memory = number_in(value->raw);
  return value.has_value();
}

enum class ScanResult : std::uint8_t { Entry, End, Damage };

ScanResult scan_entry(JsonScanner& scanner, bool is_first, RankEntry& entry) {
  if (is_first && !scanner.take('{')) return ScanResult::Damage;
  if (!scanner.next_member(is_first, '}')) return scanner.take('}') ? ScanResult::End : ScanResult::Damage;
  const auto iteration = parse_integer(scanner.key().value_or(""));
  if (!iteration || *iteration < 0 || !scanner.take('{')) return ScanResult::Damage;
  entry = {.iteration = *iteration};
  for (bool first = true; scanner.next_member(first, '}'); first = false) {
    if (!scan_member(scanner, entry)) return ScanResult::Damage;
  }
  return scanner.take('}') ? ScanResult::Entry : ScanResult::Damage;
}

class EntryStream {
 public:
  explicit EntryStream(const InputFile& file) : window_(file.path), name_(file.relative) {}

  // Reads the entry again with more text until the answer does not depend on where the window ends.
  ScanResult next(RankEntry& entry) {
    for (bool final_text = false;; final_text = !window_.extend()) {
      JsonScanner scanner(window_.text());
      const ScanResult scanned = scan_entry(scanner, entries_ == 0, entry);
      if (scanned == ScanResult::Damage && scanner.touched_end() && !final_text) continue;
      met_end_ = scanner.touched_end();
      if (scanned != ScanResult::Damage) window_.consume_until(scanner.position());
      if (scanned == ScanResult::Entry) ++entries_;
      return scanned;
    }
  }

  // Whether only blanks follow. Several processes overwrite each file, so the tail of a longer write can
  // remain after a shorter one.
  [[nodiscard]] bool ends_here() {
    while (trimmed(window_.text()).empty()) {
      window_.consume_until(window_.text().data() + window_.text().size());
      if (!window_.extend()) return window_.damage() == StreamDamage::None;
    }
    return false;
  }

  [[nodiscard]] bool had_entries() const { return entries_ > 0; }

  [[nodiscard]] Diagnostic damage(ScanResult scanned) const {
    const std::string kept = counted(entries_, "iteration");
    if (window_.over_limit()) {
      return diagnose(problems::kOverLimit, name_,
                      fmt::format("after {}, one is longer than {} MiB", kept, kMaxRecordBytes >> 20U));
    }
    if (entries_ == 0 && window_.damage() == StreamDamage::None && trimmed(window_.text()).empty())
      return diagnose(problems::kEmptyFile, name_, "it holds no iteration");
    if (window_.damage() == StreamDamage::Cut || (scanned == ScanResult::Damage && met_end_))
      return diagnose(problems::kCutFile, name_, "the dump is cut off after " + kept);
    if (entries_ > 0 || window_.damage() == StreamDamage::Corrupt)
      return diagnose(problems::kCorruptFile, name_, "the data is corrupt after " + kept);
    return diagnose(problems::kForeignFile, name_,
                    "it is not a Primus rank file, which is a JSON object of numbered iterations in UTF-8");
  }

 private:
  TextWindow window_;
  std::string_view name_;
  std::uint64_t entries_ = 0;
  bool met_end_ = false;
};

}  // namespace

bool read_rank_file(const InputFile& file, const std::function<void(const RankEntry&)>& visit,
                    Diagnostics& diagnostics) {
  try {
    EntryStream stream(file);
    RankEntry entry;
    ScanResult scanned = stream.next(entry);
    for (; scanned == ScanResult::Entry; scanned = stream.next(entry)) visit(entry);
    if (scanned == ScanResult::End && stream.ends_here() && stream.had_entries()) return true;
    diagnostics.push_back(stream.damage(scanned));
  } catch (const Error& error) {
    diagnostics.push_back(diagnose(problems::kUnreadable, file.relative, error));
  } catch (const std::bad_alloc&) {
    diagnostics.push_back(problems::out_of_memory(file.relative));
  }
  return false;
}

}  // namespace rlinsight::primus
