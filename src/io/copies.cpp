#include "copies.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "rlinsight/base/error.h"
#include "rlinsight/base/problems.h"
#include "rlinsight/base/text.h"
#include "rlinsight/io/file_names.h"
#include "rlinsight/io/input_stream.h"

namespace rlinsight {
namespace copies {
namespace {

constexpr std::size_t kBlock = std::size_t{16} << 10U;

// After unpacking. A damaged file is no copy: its reader reports it.
bool same_content(const InputFile& left, const InputFile& right) {
  try {
    InputStream one(left.path);
    InputStream other(right.path);
    std::string first(kBlock, '\0');
    std::string second(kBlock, '\0');
    for (std::size_t size = kBlock; size == kBlock;) {
      size = one.read(first.data(), kBlock);
      if (other.read(second.data(), kBlock) != size || first.compare(0, size, second, 0, size) != 0)
        return false;
    }
    return one.damage() == StreamDamage::None && other.damage() == StreamDamage::None;
  } catch (const Error&) {
    return false;
  }
}

// Spares comparing each of a thousand files called dump.json with all the others.
std::size_t hash_of_head(const InputFile& file) {
  try {
    return std::hash<std::string>()(read_head(file.path, kBlock));
  } catch (const Error&) {
    return 0;
  }
}

// The numbers after each "rank" or "step" in a path.
std::set<std::int64_t> numbers_after(std::string_view path, std::string_view word) {
  std::set<std::int64_t> numbers;
  for (std::size_t at = path.find(word); at != std::string_view::npos; at = path.find(word, at + 1)) {
    std::string_view rest = path.substr(at + word.size());
    if (rest.starts_with('_') || rest.starts_with('-')) rest.remove_prefix(1);
    if (const auto number = parse_integer(rest.substr(0, rest.find_first_not_of("0123456789"))))
      numbers.insert(*number);
  }
  return numbers;
}

// Two ranks or steps can write the same bytes.
bool may_be_of_one_place(const InputFile& left, const InputFile& right) {
  return std::ranges::all_of(std::initializer_list<std::string_view>{"rank", "step", "replica"},
                             [&](auto word) {
                               const std::set<std::int64_t> one = numbers_after(left.relative, word);
                               const std::set<std::int64_t> other = numbers_after(right.relative, word);
                               return std::ranges::includes(one, other) || std::ranges::includes(other, one);
                             });
}

}  // namespace
}  // namespace copies

void drop_compressed_twins(FileTree& tree) {
  // A plain name sorts before its compressed ones.
  std::map<std::string_view, const InputFile*> firsts;
  std::set<std::string> twins;
  for (const InputFile& file : tree.files) {
    const auto [first, is_new] = firsts.try_emplace(without_compression(file.relative), &file);
    if (is_new || !copies::same_content(*first->second, file)) continue;
    twins.insert(file.relative);
    tree.diagnostics.push_back(diagnose(problems::kDuplicateCapture, file.relative,
                                        "it is another export of " + first->second->relative));
  }
  std::erase_if(tree.files, [&](const InputFile& file) { return twins.contains(file.relative); });
}

void KnownFiles::add(const std::vector<InputFile>& files) {
  for (const InputFile& file : files) by_name_[plain_file_name(file.relative)].unread.push_back(file);
}

bool KnownFiles::has(const InputFile& member) {
  const auto found = by_name_.find(plain_file_name(member.relative));
  if (found == by_name_.end()) return false;
  Namesakes& namesakes = found->second;
  for (const InputFile& file : std::exchange(namesakes.unread, {}))
    namesakes.by_head.emplace(copies::hash_of_head(file), file);
  const auto [first, last] = namesakes.by_head.equal_range(copies::hash_of_head(member));
  return std::any_of(first, last, [&](const auto& other) {
    return copies::may_be_of_one_place(member, other.second) && copies::same_content(member, other.second);
  });
}

void KnownFiles::drop_copies(FileTree& members, const InputFile& archive) {
  std::vector<InputFile> found;
  std::ranges::copy_if(members.files, std::back_inserter(found),
                       [this](const InputFile& one) { return has(one); });
  // A few small files, such as the settings of two runs, can be equal by chance.
  constexpr std::uint64_t kSmall = 4096;
  if (2 * found.size() <= members.files.size())
    std::erase_if(found, [](const InputFile& one) { return one.size < kSmall; });
  // With the folders above them, so that a capture's folder does not stay without its files.
  std::set<std::filesystem::path> places;
  for (const InputFile& copy : found) {
    for (auto place = copy.path; place.has_relative_path(); place = place.parent_path()) places.insert(place);
  }
  const auto is_copied = [&](const InputFile& one) { return places.contains(one.path); };
  std::erase_if(members.files, is_copied);
  std::erase_if(members.ascend_folders, is_copied);
  add(members.files);
  if (found.empty()) return;
  members.diagnostics.push_back(
      diagnose(problems::kDuplicateCapture, archive.relative,
               fmt::format("the input has {} of this archive elsewhere too", counted(found.size(), "file")),
               found.size()));
}

}  // namespace rlinsight
