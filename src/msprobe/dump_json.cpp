#include "rlinsight/msprobe/dump_json.h"

#include <fmt/format.h>

#include <algorithm>

#include "rlinsight/base/error.h"
#include "rlinsight/base/problems.h"
#include "rlinsight/base/text.h"
#include "rlinsight/io/json_scanner.h"

namespace rlinsight::msprobe {
namespace {

bool at_op_key(JsonScanner& scanner) {
  const std::string_view key = scanner.key().value_or("");
  return (contains(key, ".forward") || contains(key, ".backward") || contains(key, ".parameters_grad")) &&
         scanner.peek() == '{';
}

class DumpStream {
 public:
  DumpStream(const std::filesystem::path& path, std::string_view name, std::size_t window_size)
      : window_(path, window_size), name_(name) {}

  DumpOutcome read(const OpVisitor& visit) {
    if (!scan([](JsonScanner& scanner) { return scanner.peek() != 0 || !scanner.touched_end(); })) {
      report(problems::kEmptyFile, "it is empty");
      return std::move(outcome_);
    }
    outcome_.is_dump = scan([](JsonScanner& scanner) { return scanner.take('{'); }) && read_header();
    bool whole = outcome_.is_dump && read_ops(visit);
    // A brace too many closes the ops early, and the later ones then stand among the header's members.
    while (whole && skip_to_op()) {
      count_bad_place();
      whole = read_ops(visit);
    }
    explain(whole);
    return std::move(outcome_);
  }

 private:
  // Repeats `attempt` with more text until its answer does not depend on where the window ends.
  // Consumes the text only on success.
  template <typename Attempt>
  bool scan(const Attempt& attempt) {
    for (bool final_text = false;; final_text = !window_.extend()) {
      JsonScanner scanner(window_.text());
      const bool read = attempt(scanner);
      if (scanner.touched_end() && !final_text) continue;
      met_end_ = scanner.touched_end();
      if (!read || window_.over_limit()) return false;
      window_.consume_until(scanner.position());
      const JsonRepairs repairs = scanner.repairs();
      repaired_ += repairs.has(JsonRepair::Quote) || repairs.has(JsonRepair::MissingValue) ? 1 : 0;
      return true;
    }
  }

  // Reads up to and including the brace that opens "data".
  bool read_header() {
    for (bool at_data = false; !at_data;) {
      const bool read = scan([&](JsonScanner& scanner) {
        const auto key = scanner.next_member(true, '}') ? scanner.key() : std::nullopt;
        at_data = key == "data" && scanner.take('{');
        const auto value = key && !at_data ? scanner.value(JsonScanner::Place::Object) : std::nullopt;
        if (value && key == "task") outcome_.task = decode_json_string(value->raw);
        if (value && key == "level") outcome_.level = decode_json_string(value->raw);
        if (value && key == "rlinsight_synthetic") outcome_.synthetic = value->raw == "true";
        return at_data || value;
      });
      if (!read) return false;
    }
    return true;
  }

  // False when the text ends before the ops do.
  bool read_ops(const OpVisitor& visit) {
    while (true) {
      std::optional<std::string_view> key;
      std::optional<JsonValue> value;
      const bool read = scan([&](JsonScanner& scanner) {
        key = std::nullopt;
        value = std::nullopt;
        if (!scanner.next_member(true, '}')) return scanner.take('}');
        key = scanner.key();
        if (key && scanner.peek() == '{') value = scanner.value(JsonScanner::Place::Object);
        return value.has_value();
      });
      if (read && !value) return true;
      if (read) {
        visit(*key, value->raw);
        ++ops_;
      } else if (!skip_bad_op(key.has_value())) {
        return false;
      }
    }
  }

  // If no key was read, the next quote may open a valid op.
  bool skip_bad_op(bool has_key) {
    const bool cut = met_end_;
    if (has_key) window_.consume_until(window_.text().data() + (window_.text().find('"') + 1));
    const bool more = skip_to_op();
    if (more || !cut) count_bad_place();
    ended_in_damage_ = !more && !cut;
    return more;
  }

  bool skip_to_op() {
    while (!window_.over_limit()) {
      const std::string_view text = window_.text();
      const std::size_t quote = std::min(text.find('"'), text.size());
      window_.consume_until(text.data() + quote);
      if (quote == text.size()) {
        if (window_.extend()) continue;
        return false;
      }
      bool found = false;
      scan([&](JsonScanner& scanner) {
        found = at_op_key(scanner);
        return false;
      });
      if (found) return true;
      window_.consume_until(window_.text().data() + 1);
    }
    return false;
  }

  void count_bad_place() {
    if (bad_places_++ == 0) ops_before_damage_ = ops_;
  }

  void report(const Problem& problem, const std::string& cause, std::uint64_t count = 1) {
    if (count > 0) outcome_.diagnostics.push_back(diagnose(problem, name_, cause, count));
  }

  void explain(bool whole) {
    report(problems::kRepairedJson, "invalid JSON was repaired: unescaped quotes or missing values",
           repaired_);
    report(problems::kBadRecord,
           fmt::format("the ops cannot be read in {}, first after {}", counted(bad_places_, "place"),
                       counted(ops_before_damage_, "op")),
           bad_places_);
    if (window_.over_limit()) {
      report(problems::kOverLimit, fmt::format("reading stopped after {}, where one is longer than {} MiB",
                                               counted(ops_, "op"), kMaxRecordBytes >> 20U));
    } else if (window_.damage() == StreamDamage::Corrupt) {
      report(problems::kCorruptFile, fmt::format("the data is corrupt after {}", counted(ops_, "op")));
    } else if (!outcome_.is_dump && !met_end_) {
      report(problems::kForeignFile, "it is not an msprobe dump: it has no \"data\" object");
    } else if (!whole && !ended_in_damage_) {
      report(problems::kCutFile, fmt::format("the dump is cut off after {}", counted(ops_, "op")));
    }
  }

  TextWindow window_;
  std::string_view name_;
  DumpOutcome outcome_;
  std::uint64_t ops_ = 0;
  std::uint64_t repaired_ = 0;
  std::uint64_t bad_places_ = 0;
  std::uint64_t ops_before_damage_ = 0;
  bool met_end_ = false;  // the last scan looked at the end of the file
  bool ended_in_damage_ = false;
};

}  // namespace

DumpOutcome read_dump_json(const std::filesystem::path& path, std::string_view name, const OpVisitor& visit,
                           std::size_t window_size) {
  try {
    return DumpStream(path, name, window_size).read(visit);
  } catch (const Error& error) {
    return {.diagnostics = {diagnose(problems::kUnreadable, name, error)}};
  }
}

}  // namespace rlinsight::msprobe
