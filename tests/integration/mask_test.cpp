// A command can use a masked credential without access to its real value.
#include "support/code_host.h"
#include "support/echo_server.h"
#include "support/proxy_transports.h"
#include "support/settings_files.h"

namespace cordon::test {
namespace {

const std::string kToken = "dummy-s3cret-0123456789abcdef";
const Options kWithToken{.env = {"TOKEN=" + kToken}};
const std::string kBothDomainsAllowed = R"("allowedDomains": ["svc.test", "other.test"])";
const std::string kMaskedTokenVariable =
    R"("envVars": [{"name": "TOKEN", "mode": "mask", "injectHosts": ["svc.test"]}])";
const std::string kCurlWithToken = "curl -fsS -H \"Authorization: Bearer $TOKEN\" ";

Strings make_masking_flags(const std::string& credentials = kMaskedTokenVariable,
                           const Strings& extra_flags = {}) {
  Strings flags = make_inspection_flags(kBothDomainsAllowed, credentials);
  flags.insert(flags.end(), extra_flags.begin(), extra_flags.end());
  return flags;
}

std::string make_file_mask_json(const std::string& path, const std::string& extract = "") {
  return R"("files": [{"path": ")" + path +
         R"(", "mode": "mask", "injectHosts": ["svc.test"], "extract": ")" + extract + "\"}]";
}

MATCHER(KeepsTheSecret, "") {
  return to_ascii_lower(arg.out + arg.err).find("s3cret") == std::string::npos;
}

class Masks : public testing::Test {
  EchoServer server_;
};

TEST(MaskedTools, GitPushesWithTheCredentialStore) {
  const CodeHost host;
  CodeHost::require_token(kToken);
  run_setup("git init -q --bare a.git", {.cwd = CodeHost::kDirectory});
  run_setup("git init -q; git commit -q --allow-empty -m one; git config --global credential.helper store");
  write_text("~/.git-credentials", "https://tester:" + kToken + "@svc.test\n", 0600);
  const std::string script =
      "cat ~/.git-credentials; GIT_TERMINAL_PROMPT=0 git push https://svc.test/a.git HEAD:main";
  EXPECT_THAT(run_with_events(script, make_inspection_flags()),
              AllOf(IsDeniedBy("credentials"), KeepsTheSecret()));
  EXPECT_THAT(
      run_sandboxed(script, make_masking_flags(make_file_mask_json("~/.git-credentials", ":([^:@/]+)@"))),
      AllOf(Succeeds(), OutputContains("https://tester:cordon"), KeepsTheSecret()));
  EXPECT_THAT(run_native("git -C " + CodeHost::kDirectory + "/a.git log --format=%s main"), Prints("one\n"));
  EXPECT_THAT(read_text("~/.git-credentials"), HasSubstr(kToken));
}

TEST(MaskedTools, NpmPublishesWithAMaskedFileOrVariable) {
  const CodeHost host;
  CodeHost::require_token(kToken);
  const std::string npmrc = read_text("~/.npmrc") + "//svc.test/:_authToken=";
  write_text("package.json", R"({"name": "@me/one", "version": "1.0.0"})");
  write_text("~/.npmrc", npmrc + kToken + "\n");
  EXPECT_THAT(run_sandboxed("cat ~/.npmrc; npm publish",
                            make_masking_flags(make_file_mask_json("~/.npmrc", "_authToken=(.+)"))),
              AllOf(Succeeds(), KeepsTheSecret()));
  EXPECT_TRUE(path_exists(CodeHost::kDirectory + "/@me+one"));

  write_text("package.json", R"({"name": "two", "version": "1.0.0"})");
  write_text("~/.npmrc", npmrc + "${TOKEN}\n");
  const std::string other_host_mask =
      R"("envVars": [{"name": "TOKEN", "mode": "mask", "injectHosts": ["other.test"]}])";
  EXPECT_THAT(run_sandboxed("npm publish", make_masking_flags(other_host_mask), kWithToken),
              AllOf(Fails(), OutputContains("E401")));
  EXPECT_THAT(run_sandboxed("npm publish", make_masking_flags(), kWithToken), Succeeds());
  EXPECT_TRUE(path_exists(CodeHost::kDirectory + "/two"));
}

TEST_F(Masks, TheRealValueGoesOnlyToItsHostsAndOnlyOverVerifiedTls) {
  EXPECT_THAT(
      run_sandboxed(kCurlWithToken + "https://other.test http://svc.test && ! " + kCurlWithToken +
                        "-k https://svc.test:8441 && "
                        "curl -fsS https://svc.test/$TOKEN?$TOKEN -A $TOKEN -e $TOKEN -H \"Origin: $TOKEN\"",
                    make_masking_flags(), kWithToken),
      Succeeds());
  EXPECT_THAT(EchoServer::get_request_log(), AllOf(HasSubstr("Bearer cordon"), Not(HasSubstr("s3cret"))));
  EXPECT_THAT(run_sandboxed(kCurlWithToken + "-H \"X-Custom: a $TOKEN\" https://svc.test",
                            make_masking_flags(), kWithToken),
              PrintsServerGreeting("svc.test"));
  EXPECT_THAT(EchoServer::get_request_log(), AllOf(HasSubstr("Bearer " + kToken), HasSubstr("a " + kToken)));
}

TEST_F(Masks, AFileMayHaveAMaskForEachHost) {
  write_text("~/tokens", "a=" + kToken + "-a\nb=" + kToken + "-b\n");
  const auto make_flags_with_second_mask = [](const std::string& extract) {
    return make_masking_flags(
        R"j("files": [{"path": "~/tokens", "mode": "mask", "injectHosts": ["svc.test"], "extract": "a=(.+)"},
        {"path": "~/tokens", "mode": "mask", "injectHosts": ["other.test"], "extract": ")j" +
        extract + "\"}]");
  };
  EXPECT_THAT(run_sandboxed("cat ~/tokens; . ~/tokens; curl -fsS -H \"X-Both: $a $b\" https://other.test",
                            make_flags_with_second_mask("b=(.+)")),
              AllOf(Succeeds(), KeepsTheSecret()));
  EXPECT_THAT(EchoServer::get_request_log(), AllOf(HasSubstr(kToken + "-b"), Not(HasSubstr(kToken + "-a"))));
  EXPECT_THAT(run_with_events("cat ~/tokens", make_flags_with_second_mask("c=(.+)")),
              AllOf(IsDeniedBy("masked-file"), KeepsTheSecret()));
}

TEST_F(Masks, AHostThatGetsASecretIsNotSentHttp10) {
  EXPECT_THAT(
      run_sandboxed(kCurlWithToken + "-0 --no-alpn https://svc.test", make_masking_flags(), kWithToken),
      AllOf(Fails(), OutputContains("requires HTTP/1.1")));
  EXPECT_THAT(
      run_sandboxed(kCurlWithToken + "-0 --no-alpn https://other.test", make_masking_flags(), kWithToken),
      PrintsServerGreeting("other.test"));
}

TEST_F(Masks, ARedirectToAnotherHostCarriesOnlyThePlaceholder) {
  EXPECT_THAT(run_sandboxed(kCurlWithToken + "--location-trusted https://svc.test/redirect",
                            make_masking_flags(), kWithToken),
              PrintsServerGreeting("other.test"));
  const std::string requests = EchoServer::get_request_log();
  const auto lines = split(requests, '\n');
  ASSERT_EQ(lines.size(), 2);
  EXPECT_THAT(std::string(lines[0]), HasSubstr(kToken));
  EXPECT_THAT(std::string(lines[1]), AllOf(HasSubstr("Bearer cordon"), Not(HasSubstr("s3cret"))));
}

TEST_F(Masks, AnEchoedSecretIsReplacedByThePlaceholder) {
  const std::string script = "curl -fsSi https://svc.test/echo -u me:$TOKEN -H \"X-Api-Key: $TOKEN\"";
  const std::string basic_auth = run_setup("printf me:" + kToken + " | base64 -w0 | tr -d =");
  EXPECT_THAT(run_sandboxed(script, make_masking_flags(R"("allowEnvVars": ["TOKEN"])"), kWithToken),
              AllOf(OutputContains("X-Late"), OutputContains(basic_auth), OutputContains(kToken)));
  EXPECT_THAT(
      run_sandboxed(script, make_masking_flags(), kWithToken),
      AllOf(Succeeds(), OutputContains("X-Early"), OutputContains("X-Late"), OutputContains("body Basic"),
            OutputContains(" cordon"), KeepsTheSecret(), Not(OutputContains(basic_auth))));
  const std::string requests = EchoServer::get_request_log();
  EXPECT_THAT(std::string(split(requests, '\n').at(1)), AllOf(HasSubstr(basic_auth), HasSubstr(kToken)));
  EXPECT_THAT(run_sandboxed(kCurlWithToken + "-X TRACE https://svc.test", make_masking_flags(), kWithToken),
              AllOf(Fails(), OutputContains("403")));
}

TEST_F(Masks, StreamsAndLargeBodiesStillWork) {
  const std::string checksum = run_setup("head -c 9M /dev/urandom | tee body | sha256sum");
  EXPECT_THAT(run_sandboxed(
                  kCurlWithToken +
                      "-N https://svc.test/stream | { head -1; curl -fsS https://svc.test/release; cat; }; " +
                      kCurlWithToken + "-T body https://svc.test/sum; " + kCurlWithToken +
                      "https://svc.test/unframed",
                  make_masking_flags(), kWithToken),
              Prints("first\nsecond\n" + checksum + "all"));
}

TEST_F(Masks, TheRealValueIsNowhereInsideNorInEventsOrReports) {
  write_text("~/token", kToken + "\n");
  const std::string search_script =
      kCurlWithToken +
      "https://svc.test; curl -s https://absent.test -u me:$TOKEN; env; cat ~/token\n"
      "cat /proc/[0-9]*/{environ,cmdline} /proc/[0-9]*/root$HOME/token $TMPDIR/.cordon* "
      "2>&1 | tr '\\0' '\\n'";
  const std::string both_masks = kMaskedTokenVariable + ", " + make_file_mask_json("~/token");
  for (const Strings& extra_flags : {Strings{"--events", "/var/tmp/events"}, Strings{"--session", "one"}})
    EXPECT_THAT(run_sandboxed(search_script, make_masking_flags(both_masks, extra_flags), kWithToken),
                AllOf(OutputContains("hello from"), OutputContains("TOKEN=cordon"), KeepsTheSecret()));
  EXPECT_THAT(read_text("/var/tmp/events"), AllOf(HasSubstr("absent.test"), Not(HasSubstr("s3cret"))));
  EXPECT_THAT(run_cordon({"config", make_masking_flags(both_masks)[0], make_masking_flags(both_masks)[1]},
                         kWithToken),
              AllOf(OutputContains("injectHosts"), KeepsTheSecret()));
  EXPECT_THAT(run_sandboxed(search_script, make_inspection_flags(), kWithToken), Not(KeepsTheSecret()));
}

TEST_F(Masks, NoGrantLinkOrRenameExposesAMaskedFile) {
  write_text("keys/.env", "MODE=test\nKEY=" + kToken + "\nCOPY=" + kToken + "\n");
  const Strings flags = make_masking_flags(make_file_mask_json("keys/.env", "^KEY=(.*)"),
                                           {"--allow-read", "keys/.env", "--allow-write", "keys/.env"});
  EXPECT_THAT(run_sandboxed(". keys/.env; test $KEY = $COPY && ln -s keys/.env link && cat link", flags),
              AllOf(Succeeds(), OutputContains("MODE=test\nKEY=cordon"), KeepsTheSecret()));
  for (const char* script : {"mv keys/.env a && cat a", "ln keys/.env a && cat a", "mv keys a && cat a/.env",
                             "cat <> keys/.env", "echo > keys/.env"})
    EXPECT_THAT(run_with_events(script, flags), AllOf(IsDeniedBy("masked-file"), KeepsTheSecret())) << script;

  Process command(make_sandboxed_argv("echo ready; read; cat keys/.env", flags));
  ASSERT_TRUE(command.wait_for_output("ready"));
  run_setup("echo KEY=new-s3cret > new; mv new keys/.env");
  EXPECT_THAT(command.finish(), AllOf(Succeeds(), KeepsTheSecret()));
  EXPECT_THAT(
      run_sandboxed("true", make_masking_flags(
                                make_file_mask_json("keys/.env"),
                                {"--settings", make_settings_json("sandbox.filesystem.disabled", "true")})),
      AllOf(ExitsWith(125), OutputContains("cannot be kept secret")));
}

TEST_F(Masks, ASymlinkInTheProjectDoesNotRedirectAMask) {
  write_text("~/.aws/credentials", "KEY=a\nother s3cret\n");
  run_setup("ln -s ~/.aws/credentials .env");
  EXPECT_THAT(run_sandboxed("cat .env", make_masking_flags(make_file_mask_json(".env", "KEY=(.*)"))),
              AllOf(Fails(), OutputContains("symbolic link"), KeepsTheSecret()));
  EXPECT_THAT(run_sandboxed("cat ~/.aws/credentials",
                            make_masking_flags(make_file_mask_json("~/.aws/credentials", "KEY=(.*)"))),
              OutputContains("other s3cret"));
}

TEST_F(Masks, AFileThatCannotBeMaskedIsHiddenEntirely) {
  write_text("~/token", "first s3cret\nsecond s3cret\n");
  for (const auto& [flags, cause] : std::map<Strings, std::string>{
           {make_masking_flags(make_file_mask_json("~/token", "token=(.*)")), "extract matches nothing"},
           {make_masking_flags(make_file_mask_json("~/token")), "would not fit in a header"},
           {make_masking_flags(make_file_mask_json("~/token", " (.*)"), {"--deny-read", "~/token"}), ""},
           {{"--settings",
             R"({"sandbox": {"credentials": {)" + make_file_mask_json("~/token", " (.*)") + "}}}"},
            "needs sandbox.network.tlsTerminate"}}) {
    EXPECT_THAT(run_sandboxed("cat ~/token", flags), AllOf(Fails(), OutputContains(cause), KeepsTheSecret()))
        << cause;
  }
  EXPECT_THAT(run_sandboxed("cat ~/token", make_masking_flags(make_file_mask_json("~/token", " (.*)"))),
              AllOf(OutputContains("second cordon"), KeepsTheSecret()));
  for (const std::string extract : {"no group", "("})
    EXPECT_THAT(run_sandboxed("true", make_masking_flags(make_file_mask_json("~/token", extract))),
                AllOf(ExitsWith(125), OutputContains("with a group")));
}

TEST_F(Masks, AProjectCannotMaskOrAddAHostEvenWhenTrusted) {
  write_text(kUserFile, make_inspection_flags(R"("allowedDomains": ["svc.test"])",
                                              R"("envVars": [{"name": "TOKEN", "mode": "mask"}])")[1]);
  write_text(kProjectFile, make_inspection_flags(R"("allowedDomains": ["other.test"])", R"("envVars": [
      {"name": "TOKEN", "mode": "mask", "injectHosts": ["other.test"]},
      {"name": "MORE", "mode": "mask", "injectHosts": ["other.test"]}])")[1]);
  run_setup("cordon trust");
  const Options with_both{.env = {"TOKEN=" + kToken, "MORE=more-s3cret"}};
  EXPECT_THAT(run_sandboxed("test -z \"$MORE\" && " + kCurlWithToken + "https://other.test", {}, with_both),
              AllOf(Succeeds(), OutputContains("ignoring mask of variable")));
  EXPECT_THAT(EchoServer::get_request_log(), Not(HasSubstr("s3cret")));
  EXPECT_THAT(run_sandboxed(kCurlWithToken + "https://svc.test", {}, with_both), Succeeds());
  EXPECT_THAT(EchoServer::get_request_log(), HasSubstr(kToken));

  write_text(kProjectFile,
             make_settings_json("sandbox.credentials.envVars", R"([{"name": "TOKEN", "mode": "deny"}])"));
  EXPECT_THAT(run_sandboxed("echo \"[$TOKEN]\"", {}, with_both), Prints("[]\n"));
}

TEST_F(Masks, AMisspeltMemberOrEveryHostStopsTheRun) {
  for (const std::string member : {R"("injectHost": ["svc.test"])", R"("injectHosts": ["*"])",
                                   R"("injectHosts": ["https://svc.test"])"}) {
    EXPECT_THAT(
        run_sandboxed("true",
                      make_masking_flags(R"("envVars": [{"name": "TOKEN", "mode": "mask", )" + member + "}]"),
                      kWithToken),
        AllOf(ExitsWith(125), KeepsTheSecret()));
  }
}

TEST_F(Masks, ASessionFollowsAChangedCredential) {
  const Strings flags =
      make_masking_flags(kMaskedTokenVariable + ", " + make_file_mask_json("~/key"), {"--session", "one"});
  const std::string script =
      kCurlWithToken + "-H \"X-Api-Key: $(cat ~/key)\" https://svc.test >&2; echo $TOKEN";
  write_text("~/key", "old-key");
  const Result first = run_sandboxed(script, flags, kWithToken);
  EXPECT_THAT(run_sandboxed(script, flags, kWithToken), Prints(first.out));
  EXPECT_THAT(run_sandboxed(script, flags, {.env = {"TOKEN=new-token"}}), Succeeds());
  EXPECT_THAT(EchoServer::get_request_log(), HasSubstr("Bearer new-token|old-key"));
  write_text("~/key", "a-newer-key");
  EXPECT_THAT(run_sandboxed(script, flags, {.env = {"TOKEN=new-token"}}), Succeeds());
  EXPECT_THAT(EchoServer::get_request_log(), HasSubstr("Bearer new-token|a-newer-key"));
}

}  // namespace
}  // namespace cordon::test
