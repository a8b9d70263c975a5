// The broker's decisions on filesystem syscalls. The test's own thread is the calling thread, so the real
// handlers run on a scratch directory without a sandbox.
#include <gmock/gmock.h>

#include <cstdio>

#include "broker/dispatcher.h"
#include "broker/explain_write.h"
#include "unit/scratch_directory.h"

namespace cordon::broker {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// Each `name` is relative to the project. `.git` has no refs, so that no change needs the provenance service.
class BrokerDecisions : public testing::Test {
 protected:
  BrokerDecisions() {
    for (const char* name : {"project/.git/objects", "project/.git/hooks", "temp", "home"})
      scratch_.open_directory(name);
    for (const char* name : {"file", "../outside", ".git/hooks/existing"}) write_file(name, "old");
    write_file("../home/.netrc", "dummy secret");
    write_file(".git/config", "[core]\n");
    dispatcher_.emplace(launch_, handles_, mutex_);
  }
  // The path resolver changes the working directory.
  ~BrokerDecisions() override { EXPECT_EQ(fchdir(working_directory_.get()), 0); }

  std::string get_path(std::string_view name) const {
    return normalize_path(join_path(scratch_.get_path("project"), name));
  }
  void write_file(std::string_view name, std::string_view content) const {
    scratch_.write_file(join_path("project", name), content);
  }
  void create_directory(std::string_view name) const { create_directories(get_path(name), 0700); }
  std::optional<std::string> read_content(std::string_view name) const { return read_file(get_path(name)); }
  bool has_entry(std::string_view name) const { return get_file_status(get_path(name)).has_value(); }

  // The `call_` methods return the errno of the reply, or 0.
  int call_with_path(Operation operation, std::string_view name, uint64_t first = 0, uint64_t second = 0,
                     uint64_t third = 0) {
    const std::string path = get_path(name);
    const Syscall call{
        nullptr, 0, operation, {kWorkingDirectory, to_argument(path), first, second, third}, false, caller_};
    return dispatcher_->handle_syscall(call).result.error_or(0);
  }
  int call_open(std::string_view name, int flags) {
    return call_with_path(Operation::open, name, flags, 0644);
  }
  int call_with_paths(Operation operation, std::string_view from, std::string_view to, unsigned flags = 0) {
    const std::string path = get_path(to);
    return call_with_path(operation, from, kWorkingDirectory, to_argument(path), flags);
  }
  int call_symlink(const std::string& target, std::string_view name) {
    return call_with_path(Operation::make_symlink, name, to_argument(target));
  }

  // Returns the target of each denial since the last call.
  Strings take_denied_paths() const {
    Strings paths;
    while (supervisor_.second.is_ready()) {
      const message::ToSupervisor received = supervisor_.second.receive().value();
      if (const auto* denial = std::get_if<Denial>(&received)) paths.push_back(denial->target);
    }
    return paths;
  }

  // Returns the rule, or an empty string if the write would be allowed.
  std::string predict_denying_rule(std::string_view name) const {
    return predict_write_denial(policy_, get_path(name)).value_or(AccessDecision{}).rule;
  }

  std::pair<ChannelToInit, ChannelToInit::Peer> init_ = ChannelToInit::make_pair();

 private:
  static constexpr auto kWorkingDirectory = static_cast<uint64_t>(AT_FDCWD);
  static uint64_t to_argument(const std::string& text) { return reinterpret_cast<uintptr_t>(text.c_str()); }

  Policy make_policy() const {
    Settings settings;
    settings.directories = {.working = get_path("."),
                            .project = get_path("."),
                            .home = get_path("../home"),
                            .user_settings = get_path("../home/.claude"),
                            .managed_settings = get_path("../managed"),
                            .state = get_path("../state"),
                            .cache = get_path("../cache")};
    HostPaths host_paths;
    host_paths.temp = get_path("../temp");
    host_paths.cache = get_path("../cache/project");
    host_paths.repository = Repository{get_path("."), get_path(".git"), get_path(".git")};
    host_paths.ssh_directory = get_path("../home/.ssh");
    host_paths.credentials = {{get_path("../home/.netrc")}};
    return {std::move(settings), std::move(host_paths)};
  }

  Fd working_directory_{open(".", O_PATH | O_CLOEXEC)};
  ScratchDirectory scratch_;
  Policy policy_ = make_policy();
  std::string terminal_;
  Strings no_paths_;
  std::vector<CacheLayer> cache_layers_;
  // Without Landlock, the broker leaves no open to the kernel.
  LaunchDescription launch_{
      policy_, {HostMode::namespaces, 0}, false, 0, terminal_, no_paths_, no_paths_, cache_layers_, nullptr};
  std::pair<ChannelToSupervisor, ChannelToSandbox> supervisor_ = ChannelToSupervisor::make_pair();
  Fd lock_file_ = create_memory_file("");
  Fd host_root_;
  SharedFlags flags_{};
  BrokerHandles handles_{supervisor_.first, init_.first, Fd(), Fd(), lock_file_, host_root_, flags_};
  std::shared_ptr<const CallingThread> caller_ = CallingThreadCache(0).find_thread(gettid());
  std::mutex mutex_;
  std::optional<SyscallDispatcher> dispatcher_;
};

TEST_F(BrokerDecisions, WritesOnlyUnprotectedPathsInAWritableRoot) {
  EXPECT_EQ(call_open("new", O_WRONLY | O_CREAT), 0);
  EXPECT_TRUE(has_entry("new"));
  EXPECT_EQ(call_open("../outside", O_WRONLY | O_TRUNC), EROFS);
  EXPECT_EQ(read_content("../outside"), "old");
  EXPECT_EQ(call_open(".git/hooks/pre-commit", O_WRONLY | O_CREAT), EACCES);
  EXPECT_FALSE(has_entry(".git/hooks/pre-commit"));
  EXPECT_THAT(take_denied_paths(), ElementsAre(get_path("../outside"), get_path(".git/hooks/pre-commit")));
}

TEST_F(BrokerDecisions, ChecksTheTargetOfASymlink) {
  ASSERT_EQ(call_symlink("../home/.netrc", "to-secret"), 0);
  ASSERT_EQ(call_symlink("../outside", "to-outside"), 0);
  EXPECT_EQ(call_open("to-outside", O_RDONLY), 0);
  EXPECT_EQ(call_open("to-outside", O_WRONLY), EROFS);
  EXPECT_EQ(call_open("to-secret", O_RDONLY), EACCES);
  EXPECT_THAT(take_denied_paths(), ElementsAre(get_path("../outside"), get_path("../home/.netrc")));
}

TEST_F(BrokerDecisions, ReportsNoDenialForASyscallThatTheKernelWouldFail) {
  ASSERT_EQ(call_symlink("loop", "loop"), 0);
  EXPECT_EQ(call_open("loop", O_RDONLY), ELOOP);
  EXPECT_EQ(call_open("../missing", O_WRONLY), ENOENT);
  EXPECT_EQ(call_open("../outside/child", O_WRONLY | O_CREAT), ENOTDIR);
  EXPECT_EQ(call_open("../outside", O_WRONLY | O_CREAT | O_EXCL), EEXIST);
  EXPECT_EQ(call_with_path(Operation::make_directory, "../home", 0755), EEXIST);
  EXPECT_EQ(call_with_path(Operation::remove, "../home"), EISDIR);
  EXPECT_EQ(call_with_paths(Operation::rename, "../missing", "new"), ENOENT);
  EXPECT_EQ(call_with_paths(Operation::rename, "file", "../outside", RENAME_NOREPLACE), EEXIST);
  EXPECT_EQ(call_with_paths(Operation::rename, "file", "../missing", RENAME_EXCHANGE), ENOENT);
  EXPECT_THAT(take_denied_paths(), IsEmpty());
}

TEST_F(BrokerDecisions, ChecksBothPathsOfARenameAndALink) {
  for (const Operation operation : {Operation::link, Operation::rename}) {
    EXPECT_EQ(call_with_paths(operation, ".git/hooks/existing", "moved"), EACCES);
    EXPECT_EQ(call_with_paths(operation, "file", ".git/hooks/new"), EACCES);
    EXPECT_THAT(take_denied_paths(),
                ElementsAre(get_path(".git/hooks/existing"), get_path(".git/hooks/new")));
    EXPECT_EQ(call_with_paths(operation, "file", operation == Operation::link ? "linked" : "renamed"), 0);
  }
  EXPECT_EQ(call_with_paths(Operation::rename, "renamed", ".git/hooks/existing", RENAME_EXCHANGE), EACCES);
}

TEST_F(BrokerDecisions, ChecksTheEntriesOfARenamedDirectory) {
  write_file("hooked/settings.json", "{}");
  write_file("plain/notes.txt", "");
  EXPECT_EQ(call_with_paths(Operation::rename, "hooked", ".claude"), EACCES);
  EXPECT_FALSE(has_entry(".claude"));
  EXPECT_EQ(call_with_paths(Operation::rename, "plain", "renamed"), 0);
}

TEST_F(BrokerDecisions, InstallsAGitConfigOnlyIfItRunsNoProgram) {
  write_file(".git/config.lock", "[core]\nfsmonitor = program\n");
  EXPECT_EQ(call_with_paths(Operation::rename, ".git/config.lock", ".git/config"), EACCES);
  EXPECT_EQ(read_content(".git/config"), "[core]\n");

  write_file(".git/config.lock", "[user]\nname = Ann\n");
  const Fd writer = open_no_symlinks(AT_FDCWD, get_path(".git/config.lock"), O_WRONLY | O_APPEND);
  EXPECT_EQ(call_with_paths(Operation::rename, ".git/config.lock", ".git/config"), 0);
  ASSERT_TRUE(write_all(writer.get(), "[core]\nfsmonitor = program\n"));
  EXPECT_EQ(read_content(".git/config"), "[user]\nname = Ann\n");
}

TEST_F(BrokerDecisions, RejectsAMalformedIndexAndRegistersItsDirectoryWithInit) {
  write_file("garbage", "not an index");
  EXPECT_EQ(call_with_paths(Operation::rename, "garbage", ".git/index"), EACCES);
  ASSERT_TRUE(init_.second.is_ready());
  EXPECT_TRUE(std::holds_alternative<message::GitDirectoryChanged>(init_.second.receive().value()));
  EXPECT_EQ(call_with_paths(Operation::rename, "garbage", "index"), 0);
}

TEST_F(BrokerDecisions, KeepsGitObjectsFromOtherPrograms) {
  const std::string object = ".git/objects/ab/" + std::string(38, 'c');
  write_file(object, "data");
  EXPECT_EQ(call_with_path(Operation::remove, object), EACCES);
  EXPECT_EQ(call_with_path(Operation::truncate, object), EACCES);
  EXPECT_EQ(call_open(object, O_WRONLY | O_TRUNC), EACCES);
  EXPECT_EQ(read_content(object), "data");
  EXPECT_EQ(call_with_path(Operation::remove, "file"), 0);
}

TEST_F(BrokerDecisions, BreaksAHardLinkToAnUnwritableFileBeforeAWrite) {
  ASSERT_EQ(link(get_path("../outside").c_str(), get_path("shared").c_str()), 0);
  EXPECT_EQ(call_open("shared", O_WRONLY | O_TRUNC), 0);
  EXPECT_EQ(read_content("shared"), "");
  EXPECT_EQ(read_content("../outside"), "old");
}

TEST_F(BrokerDecisions, AllowsOnlyModeChangesWithoutEffectOnProtectedFiles) {
  EXPECT_EQ(call_with_path(Operation::set_mode, ".git/hooks/existing", 0, 0644), 0);
  EXPECT_EQ(call_with_path(Operation::set_mode, ".git/hooks/existing", 0, 0744), EACCES);
  EXPECT_EQ(call_with_path(Operation::set_mode, ".git/config", 0, 0666), EACCES);
  EXPECT_EQ(call_with_path(Operation::set_mode, ".git/config", 0, 0744), 0);  // Git's probe for mode support.
}

TEST_F(BrokerDecisions, PredictsWhetherHeadWouldMakeAnUnsafeRepository) {
  EXPECT_EQ(predict_denying_rule("HEAD"), "");
  for (const char* name : {"objects", "refs", "bare/objects", "bare/refs"}) create_directory(name);
  EXPECT_THAT(predict_denying_rule("HEAD"), HasSubstr("bare repository"));
  EXPECT_EQ(predict_denying_rule("bare/HEAD"), "");
  write_file("bare/hooks/pre-commit", "");
  EXPECT_THAT(predict_denying_rule("bare/HEAD"), HasSubstr("hooks"));
}

TEST_F(BrokerDecisions, APredictionReplacesNoFile) {
  for (const char* name : {"bare/objects", "bare/refs"}) create_directory(name);
  write_file("bare/config", "[core]\nbare = true\n");
  const std::string fingerprint = get_file_fingerprint(get_path("bare/config"));
  EXPECT_EQ(predict_denying_rule("bare/HEAD"), "");
  EXPECT_EQ(get_file_fingerprint(get_path("bare/config")), fingerprint);
}

}  // namespace
}  // namespace cordon::broker
