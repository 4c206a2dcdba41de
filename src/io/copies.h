#pragma once

#include <map>
#include <string>
#include <vector>

#include "rlinsight/io/file_tree.h"

// People compress or unpack a file and keep the original. Both would count.
namespace rlinsight {

// Leaves out each compressed file that has its content beside it, plain or in another compression.
void drop_compressed_twins(FileTree& tree);

// The files of the input so far, against which each archive's members are checked.
class KnownFiles {
 public:
  explicit KnownFiles(const std::vector<InputFile>& files) { add(files); }

  // Leaves out the members that are known already, under the same name and for the same rank and step. The
  // others are known from then on.
  void drop_copies(FileTree& members, const InputFile& archive);

 private:
  struct Namesakes {
    std::vector<InputFile> unread;  // a file is opened only once another has its name
    std::multimap<std::size_t, InputFile> by_head;
  };

  void add(const std::vector<InputFile>& files);
  bool has(const InputFile& member);

  std::map<std::string, Namesakes> by_name_;
};

}  // namespace rlinsight
