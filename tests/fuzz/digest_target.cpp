#include <tuple>

#include "cluster/protocol.h"
#include "input_folder.h"
#include "targets.h"
#include "views.h"
#include "views/flame/wire_forms.h"

namespace rlinsight::fuzz {
namespace {

// An input's first byte is a place in this list.
using Messages = std::tuple<Digest, MemoryDigest, StackProfile, GmmDump, ExpertBand, precision::DumpResult,
                            FileTree, StageTable, protocol::Request, protocol::Reply>;
constexpr std::size_t kMessageKinds = std::tuple_size_v<Messages>;

template <std::size_t Kind = 0>
std::string passed_on(std::size_t kind, std::string_view bytes) {
  if constexpr (Kind + 1 < kMessageKinds) {
    if (kind != Kind) return passed_on<Kind + 1>(kind, bytes);
  }
  return wire::encode(wire::decode<std::tuple_element_t<Kind, Messages>>(bytes));
}

template <typename Message, std::size_t Kind = 0>
void add_seeds(const std::string& name, const std::vector<Message>& messages, Files& seeds) {
  if constexpr (std::is_same_v<Message, std::tuple_element_t<Kind, Messages>>) {
    for (const Message& message : messages)
      seeds[name + "_" + std::to_string(seeds.size())] = static_cast<char>(Kind) + wire::encode(message);
  } else {
    add_seeds<Message, Kind + 1>(name, messages, seeds);
  }
}

void add_results(const std::string& name, const FileTree& tree, Files& seeds) {
  Diagnostics ignored;
  add_seeds(name, digest_captures(tree), seeds);
  add_seeds(name, digest_memories(tree), seeds);
  add_seeds(name, read_profiles(tree), seeds);
  add_seeds(name, read_gmm_dumps(tree, ignored), seeds);
  add_seeds(name, read_sglang_records(tree, ignored), seeds);
  add_seeds(name, examine_dumps(tree), seeds);
}

}  // namespace

bool read_digests(std::string_view input) {
  if (input.empty()) return false;
  const std::size_t kind = static_cast<unsigned char>(input.front()) % kMessageKinds;
  std::string once;
  try {
    once = passed_on(kind, input.substr(1));
  } catch (const Error&) {
    return false;
  }
  require(passed_on(kind, once) == once, "what a process has written is read back unchanged");
  return once == input.substr(1);
}

Files digest_seeds() {
  Files seeds;
  FileTree tree;
  for (const Target& target : kTargets) {
    if (target.read == read_overrides || target.read == read_archives) continue;
    for (const auto& [name, bytes] : stored_inputs("seeds", target.name)) {
      write_files({});
      target.read(bytes);
      tree = list_files({scratch_folder()});
      add_results(name, tree, seeds);
    }
  }
  add_seeds("files", std::vector{tree}, seeds);
  add_seeds("stages", std::vector{builtin_stages()}, seeds);
  add_seeds("order", std::vector{protocol::Request{"task", "settings", {"first", "second"}}}, seeds);
  add_seeds("reply", std::vector{protocol::Reply{.item = 1, .bytes = "result"}}, seeds);
  return seeds;
}

}  // namespace rlinsight::fuzz
