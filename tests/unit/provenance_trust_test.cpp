// Which commits and file versions the provenance service trusts. The queries run in a real `SandboxedWorker`.
#include <git2.h>
#include <gmock/gmock.h>

#include "base/file_state.h"
#include "git/provenance/service/version_tracker.h"
#include "report/rejected_update_report.h"
#include "unit/scratch_directory.h"

namespace cordon::provenance {
namespace {

using FileText = std::optional<std::string>;  // nullopt if the file does not exist.

// A repository whose commits contain at most one file, `kFileName`.
class ProvenanceRepository : public testing::Test {
 protected:
  static constexpr const char* kFileName = "protected";

  ProvenanceRepository() {
    git_libgit2_init();
    scratch_.open_directory("w/.git/objects/pack");
    EXPECT_EQ(git_odb_open(&database_, scratch_.get_path("w/.git/objects").c_str()), 0);
  }
  ~ProvenanceRepository() override {
    git_odb_free(database_);
    git_libgit2_shutdown();
  }

  git_oid write_object(git_object_t type, const std::string& bytes) const {
    git_oid id{};
    EXPECT_EQ(git_odb_write(&id, database_, bytes.data(), bytes.size(), type), 0);
    return id;
  }

  // Returns the commit's id. Each commit is newer than the previous one unless `commit_time_` is changed.
  std::string write_commit(const FileText& content, const Strings& parents = {}) {
    std::string entries;
    if (content) {
      const git_oid blob = write_object(GIT_OBJECT_BLOB, *content);
      entries =
          format_text("100644 {}{}", kFileName, '\0') + std::string(std::begin(blob.id), std::end(blob.id));
    }
    const git_oid tree = write_object(GIT_OBJECT_TREE, entries);
    std::string text = "tree " + std::string(git_oid_tostr_s(&tree)) + "\n";
    for (const std::string& parent : parents) text += "parent " + parent + "\n";
    text += format_text("author A <a> {0} +0000\ncommitter A <a> {0} +0000\n\nm\n", ++commit_time_);
    const git_oid commit = write_object(GIT_OBJECT_COMMIT, text);
    return git_oid_tostr_s(&commit);
  }

  ScratchDirectory scratch_;
  Fd git_dir_fd_ = scratch_.open_directory("w/.git");
  git_odb* database_ = nullptr;
  int commit_time_ = 1000;
};

class CommitWalk : public ProvenanceRepository {
 protected:
  Strings list_new_commits(const Strings& tips, const Strings& known_ids) const {
    return RepositoryReader(git_dir_fd_, {.known_ids = known_ids}).find_new_commits(tips).value();
  }
};

TEST_F(CommitWalk, StopsAtKnownCommitsAndTheirAncestors) {
  const std::string root = write_commit("root");
  const std::string known = write_commit("known", {root});
  const std::string left = write_commit("left", {root});
  const std::string right = write_commit("right", {known});
  const std::string merge = write_commit("merge", {left, right});
  EXPECT_THAT(list_new_commits({right}, {known}), testing::ElementsAre(right));
  EXPECT_THAT(list_new_commits({merge}, {known}), testing::UnorderedElementsAre(merge, left, right));
}

TEST_F(CommitWalk, ABackdatedCommitIsStillNew) {
  const std::string known = write_commit("known", {write_commit("root")});
  commit_time_ = 0;
  const std::string backdated = write_commit("backdated", {known});
  const std::string tip = write_commit("tip", {backdated});
  EXPECT_THAT(list_new_commits({tip}, {known}), testing::UnorderedElementsAre(tip, backdated));
}

TEST_F(CommitWalk, AnErrorNamesTheCallTheRepositoryAndTheCode) {
  const RepositoryReader reader(git_dir_fd_, {});
  const auto fails_with_cause = testing::ThrowsMessage<Error>(
      testing::AllOf(testing::StartsWith("git_object_lookup failed for " + scratch_.get_path("w/.git") +
                                         ": object not found"),
                     testing::EndsWith("(code -3)")));
  EXPECT_THAT([&] { reader.find_new_commits({std::string(40, 'a')}); }, fails_with_cause);
  EXPECT_THAT([&] { reader.compute_versions(FileContent{"a", 0644}); }, fails_with_cause);
}

TEST_F(ProvenanceRepository, TheWorkerReadsOnlyItsReadablePaths) {
  scratch_.write_file("w/.git/objects/file", "object");
  scratch_.write_file("w/.git/config", "secret");
  const SandboxedWorker worker(git_dir_fd_, {"objects"}, [](const WorkerRequest& request) -> WorkerReply {
    const Fd file(open(std::get<ReadIndexVersion>(request).path.c_str(), O_RDONLY));
    return IndexVersion{file ? read_all(file.get(), "the file") : "unreadable"};
  });
  EXPECT_EQ(worker.send_request(ReadIndexVersion{"objects/file"}).version, "object");
  EXPECT_EQ(worker.send_request(ReadIndexVersion{"config"}).version, "unreadable");
}

TEST_F(ProvenanceRepository, AWorkerReplyOfAnotherTypeIsAnError) {
  const SandboxedWorker worker(git_dir_fd_, {"objects"},
                               [](const WorkerRequest&) -> WorkerReply { return CommitSearchResult{true}; });
  EXPECT_THAT([&] { worker.send_request(ComputeDiff{}); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("the reply does not match the request")));
}

class VersionTrust : public ProvenanceRepository {
 protected:
  VersionTrust() { commit_outside("initial"); }

  void commit_outside(const FileText& content) {
    head_ = {write_commit(content, head_)};
    scratch_.write_file("w/.git/refs/heads/main", head_[0] + "\n");
  }

  void commit_inside(const FileText& content) {
    Fd log_lock = repositories_.open(git_dir_fd_.duplicate(), false);
    commit_outside(content);
    log_lock.reset();
    repositories_.flush();
  }

  static Fd make_content_fd(const FileText& content) {
    if (!content) return {};
    Fd file = create_memory_file(*content);
    check_syscall(fchmod(file.get(), 0644), "chmod a memory file");
    return file;
  }

  // Runs one command in which git replaces `old_content` with `new_content`, and stores its rejected updates.
  bool try_checkout(const FileText& old_content, const FileText& new_content) {
    Fd log_lock = repositories_.open(git_dir_fd_.duplicate(), false);
    const std::string git_directory = scratch_.get_path("w/.git");
    const bool is_trusted =
        versions_.authorize_version({.path = join_path(scratch_.get_path("w"), kFileName),
                                     .repository = {scratch_.get_path("w"), git_directory, git_directory},
                                     .common_dir_fd = git_dir_fd_.duplicate(),
                                     .git_dir_fd = git_dir_fd_.duplicate(),
                                     .current_content = make_content_fd(old_content)},
                                    make_content_fd(new_content));
    log_lock.reset();
    repositories_.flush();
    rejected_updates_ = versions_.flush({}, repositories_);
    return is_trusted;
  }

  Strings head_;
  RepositoryTracker repositories_{scratch_.get_path("state")};
  RejectionTracker rejections_{scratch_.get_path("state")};
  VersionTracker versions_{scratch_.get_path("state"), rejections_};
  std::vector<RejectedFileUpdate> rejected_updates_;
};

TEST_F(VersionTrust, TrustsOnlyVersionsCommittedOutside) {
  commit_inside("inside");
  commit_outside("outside");
  EXPECT_TRUE(try_checkout("local", "initial"));
  EXPECT_TRUE(try_checkout("local", "outside"));
  EXPECT_THAT(rejected_updates_, testing::IsEmpty());
  EXPECT_FALSE(try_checkout("local", "never committed"));
  EXPECT_FALSE(try_checkout("local", "inside"));

  ASSERT_EQ(rejected_updates_.size(), 1U);
  EXPECT_TRUE(rejected_updates_[0].is_untrusted);
  EXPECT_FALSE(rejected_updates_[0].is_removal);
  EXPECT_THAT(rejected_updates_[0].diff, testing::HasSubstr("+inside"));
  EXPECT_EQ(read_file(rejected_updates_[0].saved_copy_path), "inside");
  EXPECT_EQ(rejected_updates_[0].provenance_error, "");
}

TEST_F(VersionTrust, AHostCommitDoesNotMakeAnInheritedVersionTrusted) {
  commit_inside("inside");
  commit_outside("inside");
  EXPECT_FALSE(try_checkout("initial", "inside"));
}

TEST_F(VersionTrust, TrustsAVersionThatWasOnDisk) {
  EXPECT_FALSE(try_checkout("initial", "local"));
  EXPECT_TRUE(try_checkout("local", "initial"));
  EXPECT_TRUE(try_checkout("initial", "local"));
}

TEST_F(VersionTrust, TrustsTheCrlfFormOfACommittedVersion) {
  commit_outside("a\nb\n");
  EXPECT_TRUE(try_checkout("initial", "a\r\nb\r\n"));
  EXPECT_FALSE(try_checkout("initial", "a\r\nb\n"));
}

TEST_F(VersionTrust, TrustsARemovalOnlyOfACommittedVersion) {
  commit_outside(std::nullopt);
  EXPECT_TRUE(try_checkout("initial", std::nullopt));
  EXPECT_FALSE(try_checkout("local", std::nullopt));
  ASSERT_EQ(rejected_updates_.size(), 1U);
  EXPECT_TRUE(rejected_updates_[0].is_removal);
  EXPECT_THAT(RejectedUpdateReport(rejected_updates_).format_notices(),
              testing::ElementsAre(testing::HasSubstr("git assumes that it removed the file")));
}

TEST_F(VersionTrust, ARejectionReportsTheErrorThatKeepsTheLogOpen) {
  const Fd log_lock = repositories_.open(git_dir_fd_.duplicate(), false);
  scratch_.write_file("w/.git/refs/heads/dangling", std::string(40, 'a'));
  commit_outside("outside");
  EXPECT_FALSE(try_checkout("initial", "outside"));
  EXPECT_THAT(
      RejectedUpdateReport(rejected_updates_).format_notices(),
      testing::Contains(testing::HasSubstr("git_object_lookup failed for " + scratch_.get_path("w/.git"))));
}

}  // namespace
}  // namespace cordon::provenance
