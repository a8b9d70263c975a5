// Tests the sandbox's resolver files, the Unix socket warnings, and the proxy's self-confinement.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>

#include "base/files.h"
#include "policy/net/resolver_files.h"
#include "policy/net/socket_warnings.h"
#include "proxy/confine.h"

namespace cordon {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

TEST(ResolverFiles, HostsKeepsOnlyTheLoopback) {
  EXPECT_EQ(
      rewrite_hosts_file("127.0.0.1\tlocalhost app.test # mine\r\n10.0.0.5 db box\n0.0.0.0 ads\n", "box"),
      "127.0.0.1 localhost app.test\n127.0.0.1 box\n");
  EXPECT_EQ(rewrite_hosts_file("", "no name"), "127.0.0.1 localhost\n::1 localhost\n");
  EXPECT_THAT(parse_loopback_names("127.0.0.1 localhost App.Test a,b\n10.0.0.5 db\n::1 localhost\n"),
              ElementsAre("localhost", "app.test"));
}

TEST(ResolverFiles, NsswitchKeepsAllButTheHostsLine) {
  EXPECT_EQ(rewrite_nsswitch_file("hosts: files resolve [!UNAVAIL=return] dns\npasswd: files sss\n"),
            "passwd: files sss\nhosts: files dns\n");
}

TEST(ResolverFiles, DebianDefaultsNeedNoMaskMount) {
  EXPECT_EQ(
      rewrite_hosts_file("127.0.0.1\tlocalhost\n127.0.1.1\tbox\n\n# IPv6\nff02::1 ip6-allnodes\n", "box"),
      std::nullopt);
  EXPECT_EQ(rewrite_nsswitch_file("passwd: files\nhosts:          files dns\n"), std::nullopt);
}

Strings get_socket_warnings(const std::string& real_path, const std::string& glob = "") {
  Settings settings;
  settings.entries.push_back({Key::allow_unix_sockets, real_path, {}, "", {real_path, glob}});
  return list_socket_warnings(settings);
}

TEST(SocketWarnings, MatchASocketByNameOrByAnEnclosingEntry) {
  for (const Strings& warnings :
       {get_socket_warnings("/run/docker.sock"), get_socket_warnings("/home/u/.docker/docker.sock"),
        get_socket_warnings("/run"), get_socket_warnings("/run", "*.sock")}) {
    EXPECT_THAT(warnings, ElementsAre(HasSubstr("Docker, which is equivalent to root access")));
  }
  EXPECT_THAT(get_socket_warnings("/run/user/1000"), ElementsAre(HasSubstr("outside the sandbox")));
  EXPECT_THAT(get_socket_warnings("/run/user/1000/keyring/ssh"), IsEmpty());
  EXPECT_THAT(get_socket_warnings("/run/postgresql"), IsEmpty());
}

bool succeeds_in_child(bool is_confined, const std::function<long()>& call) {
  const pid_t child = fork();
  if (child == 0) {
    if (is_confined) proxy::confine_process(false);
    _exit(call() >= 0 ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status == 0;
}

TEST(ProxyConfinement, AllowsOnlyNetworkAccess) {
  const std::string file = testing::TempDir() + "cordon-confinement-" + std::to_string(getpid());
  replace_file(file, "dummy", 0600);
  const std::vector<std::function<long()>> denied_calls = {
      [&] { return open(file.c_str(), O_RDONLY); },       [&] { return open(file.c_str(), O_WRONLY); },
      [] { return execl("/bin/true", "true", nullptr); }, [] { return socket(AF_UNIX, SOCK_STREAM, 0); },
      [parent = getpid()] { return kill(parent, 0); },    [&] { return unlink(file.c_str()); },
  };
  for (const auto& call : denied_calls) {
    EXPECT_FALSE(succeeds_in_child(true, call)) << &call - denied_calls.data();
    EXPECT_TRUE(succeeds_in_child(false, call)) << &call - denied_calls.data();
  }
  EXPECT_TRUE(succeeds_in_child(true, [] { return socket(AF_INET, SOCK_STREAM, 0); }));
}

}  // namespace
}  // namespace cordon
