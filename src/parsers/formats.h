#pragma once

#include "rlinsight/parsers/timeline_parsers.h"

// The functions behind the rows of the registry.
namespace rlinsight {

bool is_torch_trace(const InputFile& file, std::string_view head);
bool has_torch_name(std::string_view file_name);
Trace parse_torch(const InputFile& file, const ParseOptions& options);

bool is_ascend_export(const InputFile& file, std::string_view head);
bool has_ascend_name(std::string_view file_name);
Trace parse_ascend(const InputFile& file, const ParseOptions& options);

bool is_nsight_export(const InputFile& file, std::string_view head);
bool has_nsight_name(std::string_view file_name);
Trace parse_nsight(const InputFile& file, const ParseOptions& options);

// Whether the text starts a bare array of trace events.
bool starts_event_array(std::string_view head);

// Whether the file is an SQLite database with one of these tables.
bool has_any_table(const InputFile& file, std::string_view head,
                   std::initializer_list<std::string_view> tables);

// The first character that is not blank; 0 if there is none.
char first_character(std::string_view head);

}  // namespace rlinsight
