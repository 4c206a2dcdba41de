// The cluster with threads in the place of processes, so that the sanitizers see both ends.
#include <gmock/gmock.h>

#include <condition_variable>
#include <deque>
#include <thread>

#include "rlinsight/base/error.h"
#include "rlinsight/cluster/input.h"
#include "support/temp_folder.h"

namespace rlinsight {
namespace {

using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

struct Mailboxes {
  std::mutex lock;
  std::condition_variable changed;
  std::vector<std::deque<Message>> boxes;
  bool closed = false;
};

class ThreadNetwork final : public Network {
 public:
  ThreadNetwork(Mailboxes& mail, std::uint32_t process) : mail_(mail), process_(process) {}

  [[nodiscard]] std::uint32_t process() const override { return process_; }
  [[nodiscard]] std::uint32_t size() const override { return static_cast<std::uint32_t>(mail_.boxes.size()); }
  void set_timeout(std::int64_t /*seconds*/) override {}

  void send(Message message) override {
    const std::scoped_lock lock(mail_.lock);
    mail_.boxes[message.peer].push_back({process_, std::move(message.bytes)});
    mail_.changed.notify_all();
  }

  std::optional<Message> receive() override {
    std::unique_lock lock(mail_.lock);
    std::deque<Message>& box = mail_.boxes[process_];
    mail_.changed.wait(lock, [&] { return !box.empty() || mail_.closed; });
    if (box.empty()) return std::nullopt;
    Message message = std::move(box.front());
    box.pop_front();
    return message;
  }

 private:
  Mailboxes& mail_;
  std::uint32_t process_;
};

// The root, and a worker for each path, which is its input.path.
class Nodes {
 public:
  Nodes(const std::vector<std::string>& worker_paths, unsigned jobs) {
    mail_.boxes.resize(worker_paths.size() + 1);
    for (std::uint32_t process = 1; process < mail_.boxes.size(); ++process) {
      workers_.emplace_back([this, process, path = worker_paths[process - 1]] {
        ThreadNetwork network(mail_, process);
        Process here(Process::Paths{{"input.path", {path}}});
        serve_root(network, here);
      });
    }
    cluster_ = std::make_unique<Cluster>(&root_, jobs);
  }
  ~Nodes() {
    const std::scoped_lock lock(mail_.lock);
    mail_.closed = true;
    mail_.changed.notify_all();
  }
  Nodes(const Nodes&) = delete;
  Nodes& operator=(const Nodes&) = delete;

  Cluster& cluster() { return *cluster_; }

 private:
  Mailboxes mail_;
  ThreadNetwork root_{mail_, 0};
  std::vector<std::jthread> workers_;
  std::unique_ptr<Cluster> cluster_;
};

struct TellWhere {
  static constexpr std::string_view kName = "tell where";
  using Item = AtSite;
  std::string refused;

  std::string operator()(AtSite /*site*/, Process& here) const {
    std::string name = here.paths.empty() ? "root" : here.paths.at("input.path").front();
    if (name == refused) throw Error("refused", ExitCode::Usage);
    return name;
  }
};

struct TellWhoReads {
  static constexpr std::string_view kName = "tell who reads";
  using Item = InputFile;

  std::string operator()(const InputFile& /*file*/, Process& here) const { return TellWhere{}({}, here); }
};

TEST(Cluster, RunsEachItemAtItsSite) {
  Nodes nodes({"a", "b"}, 2);
  const std::vector<AtSite> items{{2}, {0}, {1}, {2}};
  EXPECT_THAT(nodes.cluster().collect(TellWhere{}, items), ElementsAre("b", "root", "a", "b"));
}

TEST(Cluster, SpreadsFilesBySize) {
  Nodes nodes({"a"}, 1);
  const std::uint32_t both = nodes.cluster().add_site({0, 1});
  std::vector<InputFile> files;
  for (const std::uint64_t megabytes : {30, 100, 40, 20})
    files.push_back({.size = megabytes << 20U, .site = both});
  EXPECT_THAT(nodes.cluster().collect(TellWhoReads{}, files), ElementsAre("a", "root", "a", "a"));
}

TEST(Cluster, BringsAWorkersErrorToTheRootAndGoesOn) {
  Nodes nodes({"a", "b"}, 2);
  const std::vector<AtSite> items{{0}, {1}, {2}};
  EXPECT_THAT([&] { nodes.cluster().collect(TellWhere{"b"}, items); },
              ThrowsMessage<Error>(::testing::AllOf(HasSubstr("process 2 on "), EndsWith(": refused"))));
  EXPECT_THAT(nodes.cluster().collect(TellWhere{}, items), ElementsAre("root", "a", "b"));
}

TEST(Cluster, ListsASharedFolderOnce) {
  testing::TempFolder folder;
  folder.write("a.json", "{}");
  Nodes nodes({folder.path(), folder.path()}, 1);
  const Input input = list_input(nodes.cluster(), "input.path", {folder.path()});
  ASSERT_EQ(input.trees.size(), 1U);
  EXPECT_THAT(nodes.cluster().processes_at({input.trees[0].files.at(0).site}), ElementsAre(0, 1, 2));
}

TEST(Cluster, RenamesOnlyFilesThatDifferUnderOneName) {
  testing::TempFolder disks;
  for (const std::string node : {"a", "b"}) {
    disks.write(node + "/copy.json", "same");
    disks.write(node + "/worker.json", node);
  }
  Nodes nodes({disks.path() / "b"}, 1);
  const Input input = list_input(nodes.cluster(), "input.path", {disks.path() / "a"});
  std::set<std::string> names;
  for (const FileTree& tree : input.trees) {
    for (const InputFile& file : tree.files) names.insert(file.relative);
  }
  EXPECT_THAT(names, ::testing::UnorderedElementsAre("copy.json", EndsWith(".0/worker.json"),
                                                     EndsWith(".1/worker.json")));
}

TEST(Cluster, CopiesAFileThatTheRootCannotOpen) {
  testing::TempFolder disk;
  const InputFile file{
      .path = disk.write("x/dump.json", "bytes"), .relative = "x/dump.json", .size = 5, .site = 1};
  Nodes nodes({"a"}, 1);
  EXPECT_EQ(ensure_on_site(nodes.cluster(), file, 1).path, file.path);
  const InputFile copy = ensure_on_site(nodes.cluster(), file, kRootSite);
  std::string text;
  std::ifstream(copy.path) >> text;
  EXPECT_NE(copy.path, file.path);
  EXPECT_EQ(text, "bytes");
}

}  // namespace
}  // namespace rlinsight
