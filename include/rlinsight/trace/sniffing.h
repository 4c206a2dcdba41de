#pragma once
#include <initializer_list>
#include <string_view>

#include "rlinsight/io/file_tree.h"

// Telling a file's kind from its first bytes.
namespace rlinsight {

// Whether the text starts a bare array of trace events.
bool starts_event_array(std::string_view head);

// Whether the file is an SQLite database with one of these tables.
bool has_any_table(const InputFile& file, std::string_view head,
                   std::initializer_list<std::string_view> tables);

// The first character that is not blank; 0 if there is none.
char first_character(std::string_view head);

}  // namespace rlinsight
