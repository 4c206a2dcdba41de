#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "rlinsight/report/report.h"

namespace rlinsight {

// Plain text as it must be written in an element or a quoted attribute.
std::string html_text(std::string_view text);

// The bundle of one main.ts: see cmake/Pages.cmake.
struct PageProgram {
  std::string_view script;
  std::string_view style;
};

struct PageHeading {
  std::string view;   // "Schedule"
  std::string title;  // the name of the input
  bool synthetic = false;
};

// One HTML file that needs nothing else: a view's program, and its data as named, compressed blocks.
// web/blocks.ts reads them. Names from the input reach the markup only as the escaped title.
class Page {
 public:
  // The page's top shows the report's pages, diagnostics and gates. `findings` are those of its view.
  Page(PageProgram program, const PageHeading& heading, const Report& report,
       std::span<const Finding> findings = {});

  // `name` is chosen by the program, never taken from the input.
  void add_block(std::string_view name, std::string_view bytes);

  // Part of the body. Text from the input must have gone through html_text.
  void add_markup(std::string_view markup) { markup_.append(markup); }

  // A block of one non-negative integer per row. Like values side by side compress far better than records.
  template <typename Rows, typename Value>
  void add_column(std::string_view name, const Rows& rows, Value value) {
    std::string bytes;
    for (const auto& row : rows) append_number(bytes, static_cast<std::int64_t>(value(row)));
    add_block(name, bytes);
  }

  [[nodiscard]] std::string html() const;

 private:
  struct Block {
    std::string name;
    std::string bytes;
  };

  [[nodiscard]] std::string blocks_html() const;
  static void append_number(std::string& bytes, std::int64_t value);

  PageProgram program_;
  std::string title_;
  std::string markup_;
  std::vector<Block> blocks_;
};

}  // namespace rlinsight
