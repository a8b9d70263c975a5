// Tests libcordon from the installed tree.
#include "support/testing.h"
#include "support/web_server.h"

namespace cordon::test {
namespace {

const std::string kExamplesDirectory = kInstall + "/share/doc/cordon/examples";
const Options kBuildOptions{.timeout = 4 * kDefaultTimeout};

TEST(Library, TheCppExampleBuildsWithFindPackage) {
  const Server server(Machine::service, 80, make_reply_handler("hello\n"));
  add_host_name(kServiceAddress, "svc.example");
  run_setup("cmake -G Ninja -S " + kExamplesDirectory +
                " -B ~/build -DCMAKE_PREFIX_PATH=/opt/cordon && ninja -C ~/build",
            kBuildOptions);
  EXPECT_THAT(
      run_native("~/build/confine 'echo kept > $TMPDIR/file' 'cat $TMPDIR/file' 'curl -fsS http://svc.test'"),
      Prints("kept\nhello\n"));
  EXPECT_THAT(run_native("~/build/confine 'touch a a.pem'"),
              AllOf(Fails(), OutputContains("denied write " + kProject + "/a.pem")));
  EXPECT_THAT(run_native("ls"), Prints("a\n"));
  EXPECT_THAT(run_native("~/build/confine 'curl -fsS http://svc.example'"),
              AllOf(Fails(), OutputContains("denied connect svc.example:80")));
  EXPECT_THAT(run_native("~/build/confine true", {.terminal = true}),
              AllOf(ExitsWith(125), OutputContains("is a terminal")));
}

TEST(Library, TheCExampleBuildsWithPkgConfigAndCannotReplaceTheLibrary) {
  run_setup(
      "cp -r /opt/cordon installed; export PKG_CONFIG_PATH=$PWD/installed/lib/pkgconfig; cc -std=c99 -Wall "
      "-Wextra -pedantic -Werror " +
          kExamplesDirectory + "/confine.c $(pkg-config --cflags --libs cordon) -o ~/confine",
      kBuildOptions);
  const Options options{.env = {"LD_LIBRARY_PATH=installed/lib"}};
  EXPECT_THAT(run_native("~/confine touch new", options), Succeeds());
  EXPECT_THAT(run_native("~/confine touch ~/new", options),
              AllOf(Fails(), OutputContains("denied write " + kHome + "/new")));
  EXPECT_THAT(run_native("~/confine rm installed/lib/libcordon.so.*", options),
              AllOf(Fails(), OutputContains("are protected")));
  EXPECT_THAT(run_native("rm installed/bin/cordon; ~/confine true", options),
              AllOf(ExitsWith(125), OutputContains("cannot find")));
}

TEST(Library, ItIsSafeInAThreadedHostAndLeavesNothing) {
  EXPECT_THAT(
      run_program({"threaded_host", kProject}, {.cwd = "/", .env = {"LD_LIBRARY_PATH=" + kInstall + "/lib"}}),
      Prints(""));
  EXPECT_TRUE(wait_until([] { return list_other_processes().empty(); }));
}

TEST(Library, ItExportsOnlyItsCFunctions) {
  const std::string list_symbols = "nm -D --defined-only -j /opt/cordon/lib/libcordon.so | ";
  EXPECT_THAT(run_native(list_symbols + "grep -cx cordon_start"), Prints("1\n"));
  EXPECT_EQ(run_native(list_symbols + "grep -v ^cordon_").out, "");
}

}  // namespace
}  // namespace cordon::test
