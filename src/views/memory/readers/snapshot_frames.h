#pragma once

#include <unordered_map>

#include "recorder.h"
#include "rlinsight/io/pickle.h"

namespace rlinsight::device_memory {

// Reduces a snapshot's list of frames, innermost first, to its operator and its calls.
class FrameLists {
 public:
  struct Owner {
    NameId op = 0;
    std::uint32_t stack = 0;
  };

  explicit FrameLists(Recorder& recorder) : recorder_(recorder) {}

  Owner owner_of(PickleValue frames);

 private:
  struct Frame {
    NameId call = 0;  // a Python function, or a node of the backward pass, whose thread runs no Python
    NameId op = 0;
    NameId native = 0;     // a C++ function
    bool is_node = false;  // one node can take several frames
  };

  Frame frame_of(PickleValue value);
  std::uint32_t native_stack(PickleValue frames);

  Recorder& recorder_;
  std::unordered_map<std::uint64_t, Owner> lists_;
  std::unordered_map<std::uint64_t, Frame> frames_;
};

}  // namespace rlinsight::device_memory
