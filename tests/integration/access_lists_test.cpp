// The allow, ask and deny lists of sandbox.filesystem and sandbox.network.
#include "support/echo_server.h"
#include "support/proxy_transports.h"
#include "support/settings_files.h"

namespace cordon::test {
namespace {

Strings make_filesystem_flags(const std::string& members) {
  return make_sandbox_flags(R"({"filesystem": {)" + members + "}}");
}

Strings make_network_flags(const std::string& members) {
  return make_sandbox_flags(R"({"network": {)" + members + "}}");
}

TEST(PathLists, AllowMakesPathsWritableAndAProjectNeedsTrustForIt) {
  run_setup("mkdir ~/a ~/b ~/c");
  write_text(kProjectFile,
             make_settings_json("sandbox.filesystem.allow", R"(["~/a", {"path": ["~/b", "~/c"]}])"));
  EXPECT_THAT(run_with_events("touch ~/a/new"), IsDeniedBy("outside-writable-roots"));
  ASSERT_THAT(run_cordon({"trust"}), Succeeds());
  EXPECT_THAT(run_sandboxed("touch ~/a/new ~/b/new ~/c/new"), Succeeds());
}

TEST(PathLists, DenyAndAskBlockReadsAndWritesAndOverrideAnAllow) {
  for (const std::string list : {"deny", "ask"}) {
    write_text("private/out/key", "s3cret");
    write_text("reports/a", "text");
    const std::string members =
        R"("allow": ["private/out"], ")" + list + R"(": ["private", {"path": "reports", "access": "write"}])";
    const Strings flags = make_filesystem_flags(members);
    EXPECT_TRUE(denies_read("cat private/out/key", flags));
    EXPECT_THAT(run_sandboxed("cat reports/a", flags), Prints("text"));
    EXPECT_THAT(run_sandboxed("touch reports/new", flags),
                OutputContains("filesystem." + list + " \"reports\""));
    EXPECT_TRUE(denies_write("echo more >> reports/a", "reports", flags));

    const Strings readable_flags = make_filesystem_flags(members + R"(, "allowRead": ["private/out"])");
    EXPECT_THAT(run_sandboxed("cat private/out/key", readable_flags), Prints("s3cret"));
    EXPECT_TRUE(denies_write("echo more >> private/out/key", "private", readable_flags));
  }
}

TEST(PathLists, AnAskShowsItsReasonUnlessAProjectWroteIt) {
  const std::string document =
      make_settings_json("sandbox.filesystem.ask",
                         R"([{"path": "~/project/notes", "reason": "ask Kim", "yesLasts": "session"}])");
  write_text(kProjectFile, document);
  EXPECT_THAT(run_sandboxed("touch notes"), AllOf(FailsWithErrno(EACCES), Not(OutputContains("ask Kim"))));
  write_text(kProjectFile, "");
  write_text(kUserFile, document);
  EXPECT_THAT(run_sandboxed("touch notes"), AllOf(Fails(), OutputContains("ask Kim")));
}

class HostLists : public testing::Test {
  EchoServer server_;
};

TEST_F(HostLists, WholeHostsNeedNoInspection) {
  const Strings flags = make_network_flags(
      R"("allow": [{"domain": ["svc.test", "other.test"]}], "deny": [{"domain": "oth*st", "reason": "retired"}])");
  EXPECT_THAT(run_sandboxed("curl -fsS https://svc.test", flags), OutputContains("hello from svc.test"));
  EXPECT_THAT(run_sandboxed("curl -fsS https://other.test", flags),
              AllOf(Fails(), OutputContains("retired")));
  write_text(kProjectFile, make_settings_json("sandbox.network.allow", R"(["svc.test"])"));
  EXPECT_THAT(run_with_events("curl -fsS svc.test"), IsDeniedBy("unlisted-host"));
  ASSERT_THAT(run_cordon({"trust"}), Succeeds());
  EXPECT_THAT(run_sandboxed("curl -fsS svc.test"), Succeeds());
  write_text_as_admin(kManagedFile, make_settings_json("sandbox.network.allowManagedDomainsOnly", "true"));
  EXPECT_THAT(run_with_events("curl -fsS svc.test"), IsDeniedBy("managed-domains-only"));
}

TEST_F(HostLists, AllowDoesNotGrantLoopbackAccess) {
  const Server local(Machine::host, 8099, make_reply_handler("local"));
  const std::string fetch = "curl -fsS --noproxy '' -x $http_proxy 127.0.0.1:8099";
  EXPECT_THAT(run_with_events(fetch, make_network_flags(R"("allow": ["127.0.0.1:8099"])")),
              IsDeniedBy("special-address"));
  EXPECT_THAT(run_sandboxed(fetch, make_network_flags(R"("allowedDomains": ["127.0.0.1:8099"])")),
              OutputContains("local"));
}

TEST_F(HostLists, AnAskOverridesAnAllowAndALockTurnsItIntoADenial) {
  write_text(kProjectFile, make_settings_json("sandbox.network.ask", R"(["svc.test"])"));
  EXPECT_THAT(run_sandboxed("curl -fsS svc.test", kAllowService),
              AllOf(Fails(), OutputContains("network.ask")));
  Process command(make_sandboxed_argv("curl -fsS svc.test", kAllowService), {.terminal = true});
  ASSERT_TRUE(command.wait_for_output("[N] no: "));
  command.send("y\n");
  EXPECT_THAT(command.finish(), AllOf(Succeeds(), OutputContains("hello from svc.test")));
  for (const char* key : {"sandbox.network.strictAllowlist", "permissions.denyInsteadOfPrompting"}) {
    write_text(kUserFile, make_settings_json(key, "true"));
    EXPECT_THAT(run_with_events("curl -fsS svc.test", kAllowService, {.terminal = true}),
                IsDeniedBy("asked-domains"))
        << key;
  }
}

TEST_F(HostLists, RulesOnRequestsFollowAccessPathAndUnless) {
  const Strings flags =
      make_inspection_flags(R"("allow": ["svc.test", {"domain": "svc.test", "path": "/narrow"},
                                                {"domain": "other.test", "access": "read", "path": ["/a", "/b/**"]}],
      "deny": [{"domain": "svc.test", "access": "write", "unless": ["/uploads"]}],
      "ask": [{"domain": "svc.test", "path": "/admin", "yesLasts": "request"}])");
  for (const std::string request :
       {"svc.test/any", "svc.test/uploads/a -d x", "other.test/a", "other.test/b/c"})
    EXPECT_THAT(run_sandboxed("curl -fsS https://" + request, flags), Succeeds()) << request;
  for (const std::string request :
       {"svc.test/any -d x", "svc.test/admin/a", "other.test/a -d x", "other.test/c"})
    EXPECT_THAT(run_sandboxed("curl -fsS https://" + request, flags), AllOf(Fails(), OutputContains("403")))
        << request;
}

TEST_F(HostLists, WithoutInspectionARuleOnRequestsDeniesItsWholeHost) {
  for (const std::string list : {"allow", "ask", "deny"}) {
    const Strings flags = make_network_flags(R"("allowedDomains": ["*.test"], ")" + list +
                                             R"(": [{"domain": "svc.test", "path": "/a"}])");
    EXPECT_THAT(run_sandboxed("curl -fsS svc.test/b", flags),
                AllOf(Fails(), OutputContains("needs sandbox.network.tlsTerminate")));
    EXPECT_THAT(run_sandboxed("curl -fsS other.test", flags), Succeeds());
  }
}

TEST_F(HostLists, AConditionStopsARestrictionAndVoidsAGrant) {
  const std::string conditional_rule = R"([{"domain": "svc.test", "when": "request_method == 'GET'"}])";
  for (const std::string list : {"ask", "deny"})
    EXPECT_THAT(run_sandboxed("true", make_inspection_flags('"' + list + "\": " + conditional_rule)),
                AllOf(ExitsWith(125), OutputContains("\"when\"")));
  const std::string allowed_domains = R"("allowedDomains": ["svc.test"])";
  EXPECT_THAT(run_sandboxed("curl -fsS svc.test -d x", make_inspection_flags(allowed_domains)), Succeeds());
  for (
      const std::string& members :
      {R"("allow": )" + conditional_rule,
       std::string(
           R"("deny": [{"domain": "svc.test", "access": "write", "unless": [{"path": "/", "mutations": []}]}])")}) {
    EXPECT_THAT(
        run_sandboxed("curl -fsS svc.test -d x", make_inspection_flags(allowed_domains + ", " + members)),
        AllOf(Fails(), OutputContains("1 invalid grant")));
  }
}

}  // namespace
}  // namespace cordon::test
