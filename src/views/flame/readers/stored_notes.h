#pragma once

#include <map>
#include <string>
#include <vector>

#include "readers.h"

namespace rlinsight::stacks {

// Reads the comment lines of ../folded_notes.h, and applies them to the stacks that follow.
class StoredNotes {
 public:
  StoredNotes(Recorder& recorder, FlameUnit unit) : recorder_(recorder), unit_(unit) {}

  // False if the line is not one of them.
  bool take(std::string_view line);
  [[nodiscard]] bool any() const { return any_; }

  Cursor enter(Cursor at, std::string_view frame);
  void add(Cursor at, double weight);

 private:
  void read_object(std::string_view note);
  void read_parts(std::string_view text);

  Recorder& recorder_;
  FlameUnit unit_;
  bool any_ = false;
  std::map<std::int64_t, std::uint32_t> groups_;  // by the file's id
  std::map<std::string, std::uint32_t, std::less<>> functions_;
  std::vector<FlameWeight> parts_;  // of the next stack, in the file's unit
};

}  // namespace rlinsight::stacks
