#include "rlinsight/io/csv_reader.h"

#include <gtest/gtest.h>

#include "support/files.h"
#include "support/temp_folder.h"

namespace rlinsight::csv_test {
namespace {

using Rows = std::vector<std::pair<std::string, std::optional<double>>>;

Rows rows_of(const std::string& bytes) {
  testing::TempFolder folder;
  CsvReader reader(folder.write("table.csv", bytes), "size");
  Rows rows;
  while (reader.next())
    rows.emplace_back(reader.cells()[0],
                      reader.cells().size() > 1 ? reader.number(reader.cells()[1]) : std::nullopt);
  return rows;
}

std::string utf16(std::string_view ascii) {
  std::string bytes = "\xFF\xFE";
  for (const char letter : ascii) bytes += {letter, '\0'};
  return bytes;
}

TEST(CsvReader, ReadsOneTableHoweverItWasSaved) {
  const std::string plain = "Name,Size(KB)\na,1234.5\nb,25722\n";
  for (const std::string& bytes : std::vector<std::string>{
           plain, testing::gzipped(plain), utf16("Name\tSize(KB)\r\na\t1234.5\r\nb\t25722"),
           "\xEF\xBB\xBFName;Size(KB)\r\na;1234,5\r\n;\r\n\r\nb;25722\r\n",
           "sep=;\nMy table\nName;Size (KB)\na;1.234,5\nName;Size (KB)\nb;25.722\n",
           "Name,Size(KB)\r\"a\",\"1,234.5\t\"\r b ,\"25,722\"\r"}) {
    EXPECT_EQ(rows_of(bytes), (Rows{{"a", 1234.5}, {"b", 25722}})) << bytes;
  }
}

TEST(CsvReader, OtherNumbersDecideAnAmbiguousOne) {
  EXPECT_EQ(rows_of("Name,Size\na,\"1,250\"\nb,\"0,5\"\n"), (Rows{{"a", 1.25}, {"b", 0.5}}));
  EXPECT_EQ(rows_of("Name;Size\na;1.250\nb;0.5\n"), (Rows{{"a", 1.25}, {"b", 0.5}}));
}

TEST(CsvReader, AStrayQuoteOrWordCostsOnlyItsRow) {
  EXPECT_EQ(rows_of("Name,Size\n\"a,1\n\"b \"\"c\"\"\",2\nd,inf\n"),
            (Rows{{"a,1", std::nullopt}, {"b \"c\"", 2}, {"d", std::nullopt}}));
}

TEST(CsvReader, KeepsRowsWholeAcrossReadsAndTimesExact) {
  std::string bytes = "Time(us),Size\n";
  for (int row = 0; row < 20'000; ++row) bytes += "1764246877074330.301\t,1\n";
  testing::TempFolder folder;
  CsvReader reader(folder.write("table.csv", bytes), "size");
  int exact = 0;
  while (reader.next()) exact += reader.microseconds(reader.cells()[0]) == 1'764'246'877'074'330'301 ? 1 : 0;
  EXPECT_EQ(exact, 20'000);
  EXPECT_EQ(reader.microseconds("1764246877074330,301"), 1'764'246'877'074'330'301);
}

}  // namespace
}  // namespace rlinsight::csv_test
