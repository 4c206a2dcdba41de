#include "rlinsight/io/pickle.h"

#include <gmock/gmock.h>

#include "rlinsight/base/error.h"
#include "support/files.h"
#include "support/temp_folder.h"

namespace rlinsight::pickle_test {
namespace {

using namespace std::string_literals;
using ::testing::HasSubstr;

std::string from_hex(std::string_view hex) {
  std::string bytes;
  for (std::size_t at = 0; at < hex.size(); at += 2)
    bytes += static_cast<char>(std::stoi(std::string(hex.substr(at, 2)), nullptr, 16));
  return bytes;
}

// CPython's pickle.dumps, in protocols 2 and 4, of
//   {"n": [0, 255, 256, -1, 2**31, -2**40, 2**63 - 1, 2**64], "x": 1.5, "t": (None, True, "é"),
//    "a": shared, "b": shared, "o": OrderedDict(k=7)}
std::vector<std::string> samples() {
  return {
      from_hex(
          "80027d71002858010000006e71015d7102284b004bff4d00014affffffff8a0500000080008a060000000000ff8a08ffff"
          "ffffffffff7f8a09000000000000000001655801000000787103473ff800000000000058010000007471044e8858020000"
          "00c3a9710587710658010000006171075d7108580100000066710961580100000062710a680858010000006f710b63636f"
          "6c6c656374696f6e730a4f726465726564446963740a710c2952710d58010000006b710e4b0773752e"),
      from_hex("80049594000000000000007d94288c016e945d94284b004bff4d00014affffffff8a0500000080008a06000000000"
               "0ff8a08ffffffffffffff7f8a09000000000000000001658c017894473ff80000000000008c0174944e888c02c3a9"
               "9487948c0161945d948c016694618c01629468088c016f948c0b636f6c6c656374696f6e73948c0b4f72646572656"
               "4446963749493942952948c016b944b0773752e")};
}

std::string refusal(std::string_view bytes, const PickleOptions& options = {}) {
  try {
    Pickle::parse(bytes, options);
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

TEST(Pickle, ReadsWhatPythonWrote) {
  for (const std::string& bytes : samples()) {
    const Pickle pickle = Pickle::parse(bytes);
    const PickleValue root = pickle.root();
    const std::vector<std::int64_t> numbers{0, 255, 256, -1, 1LL << 31, -(1LL << 40), INT64_MAX};
    for (std::size_t index = 0; index < numbers.size(); ++index)
      EXPECT_EQ(root.find("n")[index].integer(), numbers[index]);
    EXPECT_EQ(root.find("n")[7].number(), 0x1p64);
    EXPECT_EQ(root.find("n")[7].integer(), std::nullopt);
    EXPECT_EQ(root.find("x").number(), 1.5);
    EXPECT_EQ(root.find("t")[1].kind(), PickleKind::Bool);
    EXPECT_EQ(root.find("t")[2].text(), "é");
    EXPECT_EQ(root.find("a").identity(), root.find("b").identity());
    EXPECT_EQ(root.find("b")[0].text(), "f");
    EXPECT_EQ(root.find("o").find("k").integer(), 7);
    EXPECT_EQ(root.key(5).text(), "o");
    EXPECT_TRUE(root.find("absent")[3].find("deeper").is_none());
  }
}

TEST(Pickle, SaysThatEveryCutIsOne) {
  for (const std::string& bytes : samples()) {
    for (std::size_t length = 0; length < bytes.size(); ++length)
      EXPECT_THAT(refusal(bytes.substr(0, length)), HasSubstr("cut off"));
  }
}

TEST(Pickle, ReadsOrExplainsEveryChangedByte) {
  std::size_t refused = 0;
  for (const std::string& sample : samples()) {
    for (std::size_t at = 0; at < sample.size(); ++at) {
      for (const char other : "(0125abehjrstuQR\x85\x93\x94\xff"s) {
        const std::string message = refusal(std::string(sample).replace(at, 1, 1, other));
        EXPECT_TRUE(message.empty() || message.starts_with("the pickle")) << message;
        refused += message.empty() ? 0 : 1;
      }
    }
  }
  EXPECT_GT(refused, 1000U);
}

TEST(Pickle, RefusesNamesThatAreNotAllowed) {
  EXPECT_THAT(refusal("\x80\x02"
                      "cdatetime\ndate\n)R."),
              HasSubstr("datetime.date"));
  EXPECT_THAT(refusal("\x80\x04\x8c\x02os\x8c\x06getcwd\x93)R."), HasSubstr("os.getcwd"));
  const Pickle allowed =
      Pickle::parse("cdatetime\ndate\nK\x07\x85R.", {[](std::string_view) { return true; }});
  EXPECT_EQ(allowed.root()[0].text(), "datetime.date");
  EXPECT_EQ(allowed.root()[1][0].integer(), 7);
}

TEST(Pickle, BoundsDepthMemoryAndTheMemo) {
  EXPECT_THAT(refusal(from_hex("80025d71005d7101680061612e")), HasSubstr("holds itself"));
  EXPECT_THAT(refusal("]2a."), HasSubstr("holds itself"));
  EXPECT_THAT(refusal("N" + std::string(1000, '\x85') + "."), HasSubstr("deep"));
  EXPECT_THAT(refusal(std::string(1000, '(')), HasSubstr("deep"));
  EXPECT_THAT(refusal("Nr\xff\xff\xff\x7f."), HasSubstr("out of order"));
  EXPECT_THAT(refusal("h\x05."), HasSubstr("is empty"));
  EXPECT_THAT(refusal("X\xff\xff\xff\x7f."), HasSubstr("cut off"));
  EXPECT_THAT(refusal(std::string(200'000, ']') + ".", {.max_memory = 1 << 20}),
              HasSubstr("more than 1 MiB"));
}

TEST(Pickle, KeepsSharedValuesShared) {
  std::string doubling = "K\x07";
  for (int level = 0; level < 100; ++level) doubling += "2\x86";
  const Pickle pickle = Pickle::parse(doubling + ".", {.max_memory = 1 << 20});
  PickleValue value = pickle.root();
  for (std::size_t level = 0; level < 100; ++level) value = value[level % 2];
  EXPECT_EQ(value.integer(), 7);
}

TEST(Pickle, StreamsAListThatGrowsAcrossBuffers) {
  constexpr std::size_t kItems = 100'000;
  std::string bytes = "]";
  for (std::size_t item = 0; item < kItems; ++item)
    bytes += "\x8c\x05" + std::to_string(item + kItems).substr(1) + "a";
  testing::TempFolder folder;
  const Pickle pickle = Pickle::read(folder.write("list.pickle.gz", testing::gzipped(bytes + ".")));
  ASSERT_EQ(pickle.root().size(), kItems);
  for (std::size_t item = 0; item < kItems; ++item)
    ASSERT_EQ(std::stoul(std::string(pickle.root()[item].text())), item);
}

}  // namespace
}  // namespace rlinsight::pickle_test
