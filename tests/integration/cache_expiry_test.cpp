// The caches of projects that are gone expire, and nothing else does.
#include <sys/mount.h>

#include "support/testing.h"

namespace cordon::test {
namespace {

const std::string kCacheRoot = "~/.cache/cordon";

std::string get_cache_path(const std::string& project_name) {
  return kCacheRoot + "/projects" + kHome + "/" + project_name + "/_";
}

std::string get_state_path(const std::string& project_name) {
  return "~/.local/state/cordon/projects" + kHome + "/" + project_name + "/_";
}

// Creates a project in the home directory, whose cache has a read-only directory like Go's.
void create_used_project(const std::string& name) {
  run_setup("mkdir -p ~/" + name + "; cd ~/" + name + "; cordon run -- true; cd " + get_cache_path(name) +
            "/files; mkdir module; touch module/file; chmod -R a-w module");
}

// Makes the caches, and the directories in the home directory, `day_count` days old.
void backdate_files(int day_count, const std::string& roots = "~") {
  run_setup("find " + roots + " -exec touch -h -d '" + std::to_string(day_count) + " days ago' {} +");
}

// Runs a command, and waits until the expiry that it may have started has ended.
void launch_and_wait_for_expiry(size_t other_process_count = 0, const Options& options = {}) {
  const Result result = run_sandboxed("true", {}, options);
  ASSERT_THAT(result, Prints(""));
  EXPECT_EQ(result.err, "");
  ASSERT_TRUE(wait_until([&] { return list_other_processes().size() <= other_process_count; }));
}

TEST(CacheExpiry, RemovesTheCachesAndTrustOfProjectsDeletedLongAgo) {
  for (int index = 0; index < 40; ++index) create_used_project("code/p" + std::to_string(index));
  create_used_project("kept");
  run_setup("cd ~/code/p0; cordon allow write ~/out; cd ~/kept; cordon allow write ~/out; rm -rf ~/code/*");
  write_text(get_state_path("code/p0") + "/home/.tool/data", "mine");
  write_text(get_state_path("code/p0") + "/home/.local/lib/installed", "mine");
  write_text(get_state_path("code/p0") + "/home/.cache/pip/download", "cached");
  backdate_files(400);
  launch_and_wait_for_expiry();
  EXPECT_EQ(run_setup("ls -A " + kCacheRoot + "/projects" + kHome + "/code"), "");
  EXPECT_FALSE(path_exists(get_state_path("code/p0") + "/trust.json"));
  EXPECT_EQ(read_text(get_state_path("code/p0") + "/home/.tool/data"), "mine");
  EXPECT_EQ(read_text(get_state_path("code/p0") + "/home/.local/lib/installed"), "mine");
  EXPECT_FALSE(path_exists(get_state_path("code/p0") + "/home/.cache/pip"));
  EXPECT_TRUE(path_exists(get_cache_path("kept") + "/files/module/file"));
  EXPECT_TRUE(path_exists(get_state_path("kept") + "/trust.json"));
}

TEST(CacheExpiry, RunsAtMostOnceADay) {
  create_used_project("code/gone");
  run_setup("rmdir ~/code/gone");
  backdate_files(400);
  run_setup("touch -d '20 hours ago' " + kCacheRoot + "/last-expiry");
  launch_and_wait_for_expiry();
  EXPECT_TRUE(path_exists(get_cache_path("code/gone")));
  backdate_files(2, kCacheRoot + "/last-expiry");
  launch_and_wait_for_expiry();
  EXPECT_FALSE(path_exists(get_cache_path("code/gone")));
}

TEST(CacheExpiry, KeepsAProjectThatIsBrieflyMissingOrWasRecentlyUsed) {
  for (const char* name : {"code/moved", "old/recent"}) create_used_project(name);
  run_setup("rmdir ~/old/recent");
  backdate_files(400);
  backdate_files(20, get_cache_path("old/recent"));
  run_setup("mv ~/code/moved ~/code/aside");
  launch_and_wait_for_expiry();
  EXPECT_TRUE(path_exists(get_cache_path("code/moved") + "/files/module"));
  EXPECT_TRUE(path_exists(get_cache_path("old/recent") + "/files/module"));

  // The parent directory keeps changing, so only the earlier check shows how long the project has been
  // missing.
  backdate_files(8, get_cache_path("code/moved") + "/missing " + kCacheRoot + "/last-expiry");
  launch_and_wait_for_expiry();
  EXPECT_FALSE(path_exists(get_cache_path("code/moved")));
}

TEST(CacheExpiry, KeepsAProjectOnAnUnmountedFilesystem) {
  run_setup("mkdir -p ~/drives/disk");
  const std::string mount_point = kHome + "/drives/disk";
  {
    const ScopedPrivileges privileges;
    ASSERT_EQ(mount("none", mount_point.c_str(), "tmpfs", 0, "mode=777"), 0);
  }
  for (const char* name : {"drives/disk/app", "drives/gone"}) create_used_project(name);
  ASSERT_TRUE(wait_until([] { return list_other_processes().empty(); }));
  {
    const ScopedPrivileges privileges;
    ASSERT_EQ(umount2(mount_point.c_str(), MNT_DETACH), 0);
  }
  run_setup("rmdir ~/drives/disk ~/drives/gone");
  backdate_files(400);
  launch_and_wait_for_expiry();
  EXPECT_TRUE(path_exists(get_cache_path("drives/disk/app") + "/files/module"));
  EXPECT_FALSE(path_exists(get_cache_path("drives/gone")));
}

TEST(CacheExpiry, KeepsACacheInUse) {
  create_used_project("code/busy");
  Process command(make_sandboxed_argv("echo ready; read line"), {.cwd = to_absolute_path("~/code/busy")});
  ASSERT_TRUE(command.wait_for_output("ready"));
  ASSERT_TRUE(
      wait_until([] { return run_native("flock -n " + get_cache_path("code/busy") + " true").status != 0; }));
  const size_t process_count = list_other_processes().size();
  run_setup("rm -rf ~/code/busy");
  backdate_files(400);
  launch_and_wait_for_expiry(process_count);
  EXPECT_TRUE(path_exists(get_cache_path("code/busy") + "/files/module"));

  command.finish();
  backdate_files(400);
  launch_and_wait_for_expiry();
  EXPECT_FALSE(path_exists(get_cache_path("code/busy") + "/files"));
}

TEST(CacheExpiry, HandlesTheCachesOfTheFirstRelease) {
  run_setup("mkdir -p ~/code/here ~/mount-point");
  for (const char* name : {"code/here", "code/_.gone", "mount-point/app"})
    write_text(get_cache_path(name) + "/files/pip/entry", "stored");
  backdate_files(400);
  launch_and_wait_for_expiry();
  EXPECT_EQ(read_text(get_cache_path("code/here") + "/files/pip/entry"), "stored");
  EXPECT_EQ(read_text(get_cache_path("mount-point/app") + "/files/pip/entry"), "stored");
  EXPECT_FALSE(path_exists(get_cache_path("code/_.gone")));
}

TEST(CacheExpiry, FollowsNoSymlinkAndRemovesOnlyCacheEntries) {
  create_used_project("code/gone");
  write_text("~/data/_/files/file", "mine");
  write_text(get_cache_path("code/gone") + "/home/file", "mine");
  run_setup("rmdir ~/code/gone; touch ~/code/other; cd " + get_cache_path("code/gone") +
            "; ln -s ~/data files/link; ln -s ~/data expired; ln -s ~/data/_/files/file missing; ln -s "
            "~/data ../../linked; "
            "mkdir ../../half; ln -s ~/data/_ ../../half/_");
  backdate_files(400);
  const std::string before = snapshot_tree("~/data");
  launch_and_wait_for_expiry();
  EXPECT_EQ(snapshot_tree("~/data"), before);
  EXPECT_EQ(run_setup("ls -A " + get_cache_path("code/gone")), "home\n");
}

}  // namespace
}  // namespace cordon::test
