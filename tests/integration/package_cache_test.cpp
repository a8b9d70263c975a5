// How the project's package cache overlays the host's cache. tests/compatibility covers the real package
// managers.
#include <deque>

#include "base/format.h"
#include "support/comparisons.h"

namespace cordon::test {
namespace {

const std::string kMavenCache = R"sh("$(sed 's/.*repo.local=\([^ ]*\).*/\1/' <<< $JAVA_TOOL_OPTIONS)")sh";

struct PackageCacheCase {
  const char* name;
  std::string host_path;
  std::string sandbox_path;  // The cache's path inside the sandbox, as a shell word.
};

class EachCache : public testing::TestWithParam<PackageCacheCase> {
 protected:
  void SetUp() override { write_text(get_host_path("entry"), "host's\n"); }

  static std::string get_host_path(const std::string& name) { return GetParam().host_path + "/" + name; }

  // Runs `script` in the cache directory, which it first creates, as a package manager would.
  static Result run_in_cache(const std::string& script, const Strings& flags = {},
                             const Options& options = {}) {
    return run_sandboxed(
        "set -e; mkdir -p " + GetParam().sandbox_path + "; cd " + GetParam().sandbox_path + "; " + script,
        flags, options);
  }
};

TEST_P(EachCache, StartsFromTheHostsAndKeepsItsChangesToTheProject) {
  NEEDS_NAMESPACES("overlays need a mount namespace");
  run_setup("mkdir ~/second");
  const std::string before = snapshot_tree(GetParam().host_path);
  EXPECT_THAT(run_in_cache("cat entry; echo own >> entry; echo new > new"), Prints("host's\n"));
  EXPECT_THAT(run_in_cache("cat entry new"), Prints("host's\nown\nnew\n"));
  EXPECT_THAT(run_in_cache("ls; cat entry", {}, {.cwd = "~/second"}), Prints("entry\nhost's\n"));
  EXPECT_EQ(snapshot_tree(GetParam().host_path), before);
}

INSTANTIATE_TEST_SUITE_P(
    PackageCache, EachCache,
    testing::Values(PackageCacheCase{"Npm", "~/.npm/_cacache", "$npm_config_cache/_cacache"},
                    PackageCacheCase{"Pip", "~/.cache/pip", "$PIP_CACHE_DIR"},
                    PackageCacheCase{"Uv", "~/.cache/uv", "$UV_CACHE_DIR"},
                    PackageCacheCase{"CargoRegistry", "~/.cargo/registry", "$CARGO_HOME/registry"},
                    PackageCacheCase{"CargoGit", "~/.cargo/git", "$CARGO_HOME/git"},
                    PackageCacheCase{"GoModules", "~/go/pkg/mod", "$GOMODCACHE"},
                    PackageCacheCase{"GoBuild", "~/.cache/go-build", "$GOCACHE"},
                    PackageCacheCase{"Maven", "~/.m2/repository", kMavenCache},
                    PackageCacheCase{"MavenWrapper", "~/.m2/wrapper", "$MAVEN_USER_HOME/wrapper"},
                    PackageCacheCase{"Gradle", "~/.gradle/caches", "$GRADLE_USER_HOME/caches"},
                    PackageCacheCase{"Ccache", "~/.ccache", "$CCACHE_DIR"}),
    [](const auto& param_info) { return param_info.param.name; });

TEST(PackageCache, LaterHostEntriesAreNotShadowedByAnOlderCopyOrAWhiteout) {
  NEEDS_NAMESPACES("overlays need a mount namespace");
  run_setup("mkdir -p ~/go/pkg/mod/directory; cd ~/go/pkg/mod; echo 1 | tee index gone directory/a");
  ASSERT_THAT(run_sandboxed("mkdir -p $GOMODCACHE/own; cd $GOMODCACHE; echo own > index; rm -r gone "
                            "directory; mkdir directory"),
              Succeeds());
  run_setup("cd ~/go/pkg/mod; echo 2 > index; touch -d '1 second' index");
  ASSERT_TRUE(wait_until([] { return list_other_processes().empty(); }));
  EXPECT_THAT(run_sandboxed("cd $GOMODCACHE; cat index gone directory/a; ls -d own"),
              Prints("2\n1\n1\nown\n"));
}

TEST(PackageCache, SandboxesThatRunAtOnceAllSeeTheHostsAndLoseNothing) {
  NEEDS_NAMESPACES("overlays need a mount namespace");
  constexpr int kSandboxCount = 20;
  write_text("~/.cache/uv/entry", "host's\n");
  std::deque<Process> sandboxes;
  for (int index = 0; index < kSandboxCount; ++index) {
    sandboxes.emplace_back(make_sandboxed_argv(
        format_text("mkdir -p $UV_CACHE_DIR/all; cd $UV_CACHE_DIR; touch all/{}; cat entry -", index)));
  }
  for (Process& sandbox : sandboxes)
    EXPECT_TRUE(sandbox.wait_for_output("host's")) << sandbox.get_partial_result();
  const std::string count_command = "mkdir -p $UV_CACHE_DIR; ls $UV_CACHE_DIR/all | wc -l";
  EXPECT_THAT(run_sandboxed(count_command), Prints("20\n"));
  for (Process& sandbox : sandboxes) EXPECT_THAT(sandbox.finish(), Succeeds());
  EXPECT_THAT(run_sandboxed(count_command), Prints("20\n"));
}

TEST(PackageCache, AGoModuleIsVisibleToOthersOnlyAfterItsSandboxExits) {
  NEEDS_NAMESPACES("overlays need a mount namespace");
  write_text("~/go/pkg/mod/site/old", "");
  const std::string list_command = "ls $GOMODCACHE/site; touch $GOMODCACHE/lock; ls $GOMODCACHE/site";
  Process unpacking(
      make_sandboxed_argv("mkdir $GOMODCACHE/site/new; echo started; read; chmod 555 $GOMODCACHE/site/new"));
  ASSERT_TRUE(unpacking.wait_for_output("started"));
  EXPECT_THAT(run_sandboxed(list_command), Prints("old\nold\n"));
  ASSERT_THAT(unpacking.finish(), Succeeds());
  ASSERT_TRUE(wait_until([] { return list_other_processes().empty(); }));
  EXPECT_THAT(run_sandboxed(list_command), Prints("new\nold\nnew\nold\n"));
}

TEST(PackageCache, ALaunchMountsNoOverlayForToolsThatItDoesNotUse) {
  NEEDS_NAMESPACES("overlays need a mount namespace");
  run_setup("mkdir -p ~/.npm/_cacache ~/.cache/{pip,uv} ~/.cargo/registry ~/go/pkg/mod ~/.m2/repository");
  const std::string count_command = "; grep -c ' /home/.* overlay ' /proc/self/mountinfo || true";
  EXPECT_THAT(run_sandboxed("git init -q" + count_command), Prints("0\n"));
  EXPECT_THAT(run_sandboxed("mkdir $UV_CACHE_DIR" + count_command), Prints("1\n"));
}

TEST(PackageCache, ALaterCommandCanReadTheSourcesThatAToolNamed) {
  NEEDS_NAMESPACES("overlays need a mount namespace");
  write_text("~/.cargo/registry/old.rs", "old\n");
  ASSERT_THAT(run_sandboxed("mkdir -p $CARGO_HOME; echo new > $CARGO_HOME/registry/new.rs"), Succeeds());
  EXPECT_THAT(run_sandboxed("cat $CARGO_HOME/registry/{old,new}.rs"), Prints("old\nnew\n"));
}

TEST(PackageCache, AWriteThroughAWorkingDirectoryInThePremountGoesToTheLayer) {
  NEEDS_NAMESPACES("overlays need a mount namespace");
  write_text("~/go/pkg/mod/entry", "host's");
  const std::string before = snapshot_tree("~/go");
  // The --allow-write grant puts the host's cache on a writable mount.
  EXPECT_THAT(run_sandboxed("cd $GOMODCACHE && cat entry && { echo x > entry; chmod 600 entry; touch new; }",
                            {"--allow-write", "~/go/absent"}),
              OutputContains("host's"));
  EXPECT_EQ(snapshot_tree("~/go"), before);
  EXPECT_THAT(run_sandboxed("cat $GOMODCACHE/entry"), Prints("x\n"));
}

TEST(PackageCache, ADirectoryThatWasOpenedBeforeTheFirstWriteShowsNewEntries) {
  NEEDS_NAMESPACES("overlays need a mount namespace");
  write_text("~/.cache/uv/entry", "host's");
  EXPECT_THAT(
      run_sandboxed(
          "python3 -c \"import os; fd = os.open('$UV_CACHE_DIR', os.O_RDONLY); os.mkdir('new', dir_fd=fd); "
          "os.stat('new', dir_fd=fd); print(*sorted(os.listdir(fd)))\""),
      Prints("entry new\n"));
  EXPECT_FALSE(path_exists("~/.cache/uv/new"));
}

TEST(PackageCache, ACacheThatTheUserHasMovedIsFound) {
  NEEDS_NAMESPACES("overlays need a mount namespace");
  write_text("~/.npmrc", "; cache=/not/this\ncache = ${HOME}/moved/npm\n");
  write_text("~/.config/go/env", "GOPATH=" + to_absolute_path("~/moved/go") + ":/second\n");
  write_text("~/.m2/settings.xml",
             "<settings><!-- <localRepository>/not/this</localRepository> -->\n"
             "<localRepository>${user.home}/moved/maven</localRepository></settings>");
  write_text("~/.config/uv/uv.toml", "cache-dir = '~/moved/uv' # Elsewhere.\n");
  for (const char* directory : {"npm/_cacache", "go/pkg/mod", "maven", "uv", "pip"})
    write_text(format_text("~/moved/{}/entry", directory), "x");
  EXPECT_THAT(
      run_sandboxed("for cache in $npm_config_cache/_cacache $GOMODCACHE $UV_CACHE_DIR $PIP_CACHE_DIR " +
                        kMavenCache + "; do mkdir -p $cache; cat $cache/entry; done",
                    {}, {.env = {"PIP_CACHE_DIR=" + to_absolute_path("~/moved/pip")}}),
      Prints("xxxxx"));
}

TEST(PackageCache, AGrantedCacheIsUsedDirectly) {
  run_setup("mkdir -p ~/.npm ~/go/pkg/mod");
  EXPECT_THAT(run_sandboxed("touch $(npm config get cache)/mark $(go env GOMODCACHE)/mark",
                            {"--allow-write", "~/.npm", "--allow-write", "~/go/pkg/mod"}),
              Succeeds());
  EXPECT_TRUE(path_exists("~/.npm/mark") && path_exists("~/go/pkg/mod/mark"));
}

TEST(PackageCache, TheUsersConfigurationIsReadableAndNotWritable) {
  write_text("~/.gradle/gradle.properties", "a=1\n");
  write_text("~/.config/ccache/ccache.conf", "max_size = 7.0G\n");
  EXPECT_THAT(run_sandboxed("cat $GRADLE_USER_HOME/gradle.properties; ccache -k max_size"),
              Prints("a=1\n7.0G\n"));
  EXPECT_TRUE(denies_write("echo b=2 >> ${GRADLE_USER_HOME:-~/.gradle}/gradle.properties", "~/.gradle"));
}

TEST(PackageCache, CredentialsStayHiddenUnderTheirCachePaths) {
  write_text("~/.cargo/credentials.toml", "s3cret");
  write_text("~/.gradle/gradle.properties", "s3cret");
  write_text("~/go/pkg/mod/private/key", "s3cret");
  const std::string read_token = "cat ${CARGO_HOME:-~/.cargo}/credentials.toml";
  EXPECT_TRUE(denies_read(read_token));
  EXPECT_THAT(run_sandboxed(read_token, {"--allow-read", "~/.cargo/credentials.toml"}), Prints("s3cret"));
  EXPECT_TRUE(denies_read("cat ${GRADLE_USER_HOME:-~/.gradle}/gradle.properties",
                          {"--deny-read", "~/.gradle/gradle.properties"}));
  const std::string read_key =
      "cache=$(go env GOMODCACHE); cat $cache/private/key || mkdir -p $cache; cat $cache/private/key";
  for (const char* rule : {"~/go", "~/go/pkg/mod/private", "~/**/key", "~/**/mod/*/key"})
    EXPECT_TRUE(denies_read(read_key, {"--deny-read", rule})) << rule;
}

TEST(PackageCache, AGlobThatHidesANameEverywhereLeavesTheRestUsable) {
  NEEDS_NAMESPACES("overlays need a mount namespace");
  write_text("~/.cache/uv/package/entry", "x");
  write_text("~/.cache/uv/package/.env", "s3cret");
  const Strings flags = {"--deny-read", "/**/.env"};
  const std::string enter_cache = "cache=${UV_CACHE_DIR:-~/.cache/uv}; mkdir -p $cache; cd $cache/package; ";
  EXPECT_THAT(run_sandboxed(enter_cache + "cat entry", flags), Prints("x"));
  for (const char* access_command : {"cat .env", "ln .env other && cat other", "mv .env moved && cat moved"})
    EXPECT_TRUE(denies_read(enter_cache + access_command, flags));
}

TEST(PackageCache, AFailureReportsAnUnusableHostCache) {
  NEEDS_NAMESPACES("the control needs an overlay mount");
  write_text("~/.cache/uv/entry", "x");
  const std::string script = "mkdir -p $UV_CACHE_DIR; cat $UV_CACHE_DIR/entry";
  EXPECT_THAT(run_sandboxed(script, {"--deny-read", "~/.cache/uv/key"}),
              AllOf(Fails(), OutputContains(
                                 "~/.cache/uv: the project's package cache cannot use it as a base layer")));
  EXPECT_THAT(run_sandboxed(script), Prints("x"));
}

TEST(PackageCache, ASymlinkInTheCacheDoesNotRedirectALaterLaunchsWrites) {
  run_setup("mkdir ~/victim");
  // With this grant, cargo's directory is the host's, so its cache is in the project's cache directory.
  const Strings flags = {"--allow-read", "~/.cargo"};
  ASSERT_THAT(run_sandboxed("ln -s ~/victim $GOPATH; ln -s $PWD $CARGO_HOME", flags), Succeeds());
  run_setup("mkdir -p ~/go/bin ~/.cargo/{bin,registry}");
  EXPECT_THAT(run_sandboxed("mkdir -p $CARGO_HOME $GOPATH; rm $CARGO_HOME $GOPATH", flags), Succeeds());
  EXPECT_THAT(run_native("find ~/victim . -mindepth 1"), Prints(""));
}

TEST(PackageCache, JavaGetsQuotedCachePathsAndKeepsTheCallersOptions) {
  const std::string directory = "~/it's \"a\" project";
  write_text(directory + "/file", "");
  const Result result =
      run_sandboxed("java -XshowSettings:properties -version", {"--deny-read", "~/.m2/repository"},
                    {.cwd = directory, .env = {"JAVA_TOOL_OPTIONS=-Djava.io.tmpdir=/chosen"}});
  EXPECT_THAT(result, AllOf(Succeeds(), OutputContains("java.io.tmpdir = /chosen\n"),
                            OutputContains("/it's \"a\" project/_/files/maven\n")));
}

}  // namespace
}  // namespace cordon::test
