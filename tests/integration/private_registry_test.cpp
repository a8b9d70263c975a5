// A private registry gets the token from the user's configuration, while commands see only a placeholder.
#include "base/files.h"
#include "base/format.h"
#include "support/code_host.h"
#include "support/echo_server.h"
#include "support/proxy_transports.h"
#include "support/settings_files.h"

namespace cordon::test {
namespace {

const std::string kRegistryToken = "dummy-s3cret-0123456789abcdef";
const Strings kAllowBothHosts = {"--allow-domain", "svc.test", "--allow-domain", "other.test"};
const std::string kSavedAuthorities = "~/.local/state/cordon/registry-ca";

// Sends the token of ~/.npmrc as npm would.
const std::string kSendNpmToken =
    R"sh( -H "Authorization: Bearer $(sed -n 's/.*_authToken=//p' ~/.npmrc)" )sh";
const std::string kCurlWithNpmToken = "curl -fsS" + kSendNpmToken;
const std::string kPrintEverything =
    "; status=$?; env; cat /proc/[0-9]*/environ 2>/dev/null; grep -Rs s3cre[t] ~ $TMPDIR; exit $status";

MATCHER(SucceedsWithoutTheToken, "") {
  return arg.status == 0 && !(arg.out + arg.err).contains("s3cret");
}

void write_npm_token(const std::string& token = kRegistryToken, const std::string& other_lines = "") {
  write_text("~/.npmrc", other_lines + "//svc.test/:_authToken=" + token + "\n", 0600);
}

class PrivateRegistryTools : public testing::Test {
 protected:
  PrivateRegistryTools() { CodeHost::require_token(kRegistryToken); }

  // Leaves the server's certificate trusted only by the tools whose configuration names it.
  static void remove_system_trust() {
    run_setup(
        "openssl req -x509 -newkey ed25519 -nodes -subj /CN=unrelated -keyout /dev/null "
        "-out /etc/ssl/certs/ca-certificates.crt",
        {.privileged = true});
    write_text_as_admin("/etc/private-ca.pem", read_text(CodeHost::kDirectory + "/cert.pem"));
  }

  // Returns a command that makes Maven download a parent POM from the mirror in the user's settings.
  static std::string make_maven_project(const std::string& password) {
    const std::string coordinates =
        "<groupId>demo</groupId><artifactId>parent</artifactId><version>1</version>";
    const std::string start = "<project><modelVersion>4.0.0</modelVersion>";
    write_text(CodeHost::kDirectory + "/maven/demo/parent/1/parent-1.pom",
               start + coordinates + "<packaging>pom</packaging></project>");
    write_text("pom.xml",
               start + "<parent>" + coordinates + "</parent><artifactId>app</artifactId></project>");
    write_text("~/.m2/settings.xml",
               "<settings><servers><server><id>own</id><username>tester</username><password>" + password +
                   "</password></server></servers><mirrors><mirror><id>own</id><mirrorOf>*</mirrorOf>"
                   "<url>https://svc.test/maven</url></mirror></mirrors></settings>");
    return "mvn -q -B -Dmaven.repo.local=$TMPDIR/repository validate";
  }

 private:
  CodeHost host_;
};

TEST_F(PrivateRegistryTools, NpmInstallsWithEachFormOfToken) {
  CodeHost::publish_npm_package("leaf", "echo 'module.exports = 42' > index.js");
  remove_system_trust();
  write_text("package.json", "{}");
  const std::string settings = read_text("~/.npmrc") + "cafile=/etc/private-ca.pem\n";
  const std::string script = "rm -rf node_modules package-lock.json; npm install --cache $TMPDIR/npm leaf";
  const auto encode = [](const std::string& text) {
    return run_setup("printf %s " + text + " | base64 -w0");
  };
  for (const std::string& login : {"_authToken=" + kRegistryToken, std::string("_authToken=${MY_TOKEN}"),
                                   "_auth=" + encode("tester:" + kRegistryToken),
                                   "username=tester\n//svc.test/:_password=" + encode(kRegistryToken)}) {
    write_text("~/.npmrc", settings + "//svc.test/:" + login + "\n");
    EXPECT_THAT(
        run_sandboxed(script + kPrintEverything, kAllowService, {.env = {"MY_TOKEN=" + kRegistryToken}}),
        SucceedsWithoutTheToken())
        << login;
  }
  write_npm_token("wrong", settings);
  EXPECT_THAT(run_sandboxed(script, kAllowService), FailsWith("E401"));
}

TEST_F(PrivateRegistryTools, PipDownloadsWithAPasswordInAFileOrAVariable) {
  CodeHost::publish_wheel("leaf");
  remove_system_trust();
  const std::string url = "https://tester:" + kRegistryToken + "@svc.test/simple";
  const std::string script = "/usr/bin/python3 -m pip download --no-cache-dir -d $TMPDIR leaf";
  const std::string settings =
      "[global]\nretries = 0\nno-input = true\ndisable-pip-version-check = true\ncert = "
      "/etc/private-ca.pem\n";
  write_text("~/.config/pip/pip.conf", settings + "index-url = https://svc.test/simple\n");
  EXPECT_THAT(run_sandboxed(script, kAllowService), FailsWith("No matching distribution"));
  EXPECT_THAT(run_sandboxed(script + kPrintEverything, kAllowService, {.env = {"PIP_INDEX_URL=" + url}}),
              SucceedsWithoutTheToken());
  write_text("~/.config/pip/pip.conf", settings + "index-url = " + url + "\n");
  EXPECT_THAT(run_sandboxed(script + kPrintEverything, kAllowService), SucceedsWithoutTheToken());
}

TEST_F(PrivateRegistryTools, MavenDownloadsWithAPlainOrEncryptedPassword) {
  EXPECT_THAT(run_sandboxed(make_maven_project("wrong"), kAllowService), FailsWith("401"));
  EXPECT_THAT(run_sandboxed(make_maven_project(kRegistryToken) + kPrintEverything, kAllowService),
              SucceedsWithoutTheToken());
  const auto encrypt = [](const std::string& arguments) {
    return run_setup("mvn -B -q " + arguments + " | grep -o '{.*}'");
  };
  write_text("~/.m2/settings-security.xml", "<settingsSecurity><master>" +
                                                encrypt("--encrypt-master-password master") +
                                                "</master></settingsSecurity>");
  const std::string script = make_maven_project(encrypt("--encrypt-password " + kRegistryToken));
  EXPECT_THAT(run_sandboxed(script + " && ! grep '{' ~/.m2/settings*.xml", kAllowService), Succeeds());
}

TEST_F(PrivateRegistryTools, MavenKeepsTheRootsOfItsOwnTrustStore) {
  remove_system_trust();
  const std::string script = make_maven_project("${env.MY_TOKEN}");
  const Options options{.env = {"MY_TOKEN=" + kRegistryToken}};
  EXPECT_THAT(run_with_events(script, kAllowService, options), IsDeniedBy("tls-certificate-invalid"));
  for (const std::string type : {"JKS", "PKCS12"}) {
    run_setup(
        format_text("keytool -importcert -noprompt -file /etc/private-ca.pem -keystore ~/{0} -storetype {0} "
                    "-storepass public",
                    type));
    write_text("~/.mavenrc", format_text("MAVEN_OPTS='-D{0}={1}/{2} -D{0}Password=public'\n",
                                         "javax.net.ssl.trustStore", kHome, type));
    EXPECT_THAT(run_sandboxed(script, kAllowService, options), Succeeds()) << type;
  }
}

TEST_F(PrivateRegistryTools, GitClonesWithATokenInAnIncludedFile) {
  run_setup("git init -q --bare a.git", {.cwd = CodeHost::kDirectory});
  run_setup("git config --global include.path .gitconfig.local");
  const std::string script = "GIT_TERMINAL_PROMPT=0 git ls-remote https://svc.test/a.git";
  EXPECT_THAT(run_sandboxed(script, kAllowService), FailsWith("could not read Username"));
  write_text("~/.gitconfig.local",
             "[url \"https://tester:" + kRegistryToken + "@svc.test/\"]\n\tinsteadOf = https://svc.test/\n");
  EXPECT_THAT(run_sandboxed(script + kPrintEverything, kAllowService), SucceedsWithoutTheToken());
}

class PrivateRegistries : public testing::Test {
 protected:
  // Returns whether the last request held the real token. It must have held that or a placeholder.
  static bool was_token_sent() {
    const std::string log = EchoServer::get_request_log();
    const std::string request(log.empty() ? "" : split(log, '\n').back());
    EXPECT_THAT(request, AnyOf(HasSubstr("Bearer cordon"), HasSubstr("Bearer " + kRegistryToken)));
    return request.contains(kRegistryToken);
  }

 private:
  EchoServer server_;
};

TEST_F(PrivateRegistries, OnlyTheTokensOwnHostIsInspectedAndGetsIt) {
  write_npm_token();
  for (const auto& [url, is_own_host] : std::map<std::string, bool>{{"https://svc.test/echo", true},
                                                                    {"https://other.test", false},
                                                                    {"https://svc.test:8444", false},
                                                                    {"http://svc.test", false}}) {
    const Result result = run_sandboxed(kCurlWithNpmToken + "-v " + url, kAllowBothHosts);
    EXPECT_THAT(result, SucceedsWithoutTheToken()) << url;
    EXPECT_EQ(result.err.contains("CN=cordon sandbox"), is_own_host) << url;
    EXPECT_EQ(was_token_sent(), is_own_host) << url;
  }
}

TEST_F(PrivateRegistries, APlainHttpRegistryGetsItsTokenOverEveryTransport) {
  write_npm_token(kRegistryToken, "registry=http://svc.test/\n");
  for (const auto& [transport, curl] : kCurlByTransport) {
    EXPECT_THAT(run_sandboxed(curl + kSendNpmToken + "http://svc.test/echo", kAllowBothHosts),
                SucceedsWithoutTheToken());
    EXPECT_TRUE(was_token_sent()) << transport;
    EXPECT_THAT(run_sandboxed(curl + kSendNpmToken + "http://svc.test http://other.test", kAllowBothHosts),
                Succeeds());
    EXPECT_FALSE(was_token_sent()) << transport;
  }
}

TEST_F(PrivateRegistries, ARegistryOnALocalPortGetsItsToken) {
  const Server registry(Machine::host, 4873, [](int connection) {
    std::string request;
    for (char byte = 0; !request.ends_with("\r\n\r\n") && ::read(connection, &byte, 1) == 1;) request += byte;
    write_all(connection, format_text("HTTP/1.1 {} A\r\nContent-Length: 0\r\n\r\n",
                                      request.contains(kRegistryToken) ? 200 : 401));
  });
  write_text("~/.npmrc", "//localhost:4873/:_authToken=" + kRegistryToken + "\n");
  EXPECT_THAT(
      run_sandboxed(kCurlWithNpmToken + "localhost:4873" + kPrintEverything, {"--allow-port", "4873"}),
      SucceedsWithoutTheToken());
  EXPECT_THAT(run_sandboxed("curl -fsS localhost:4873", {"--allow-port", "4873"}), FailsWith("401"));
}

TEST_F(PrivateRegistries, NothingThatACommandCanWriteChoosesTheHost) {
  const Options options{.env = {"MY_TOKEN=" + kRegistryToken}};
  const std::string script = "curl -fsS -H \"Authorization: Bearer ${MY_TOKEN:-cordon}\" https://";
  write_npm_token("${MY_TOKEN}");
  write_text(".npmrc", "//other.test/:_authToken=${MY_TOKEN}\n");
  EXPECT_THAT(run_sandboxed(script + "svc.test", kAllowBothHosts, options), Succeeds());
  EXPECT_TRUE(was_token_sent());
  EXPECT_THAT(run_sandboxed(script + "other.test", kAllowBothHosts, options), Succeeds());
  EXPECT_FALSE(was_token_sent());
  run_setup("ln -sf ~/project/.npmrc ~/.npmrc");
  EXPECT_THAT(run_sandboxed(script + "other.test", kAllowBothHosts, options), Succeeds());
  EXPECT_FALSE(was_token_sent());
}

TEST_F(PrivateRegistries, AFailureNamesATokenThatOnlyTheProjectTiesToTheHost) {
  const Options options{.env = {"MY_TOKEN=" + kRegistryToken}};
  const std::string script = "curl -fsS -H \"Authorization: Bearer ${MY_TOKEN:-cordon}\" https://";
  const auto names_token = OutputContains("its token is not sent to svc.test:443");
  write_text(".npmrc", "//svc.test/:_authToken=${MY_TOKEN}\n");
  Strings session_flags = kAllowBothHosts;
  session_flags.append_range(Strings{"--session", "work"});
  for (const Strings& flags : {kAllowBothHosts, session_flags})
    EXPECT_THAT(
        run_sandboxed(script + "svc.test; false", flags, options),
        AllOf(names_token, OutputContains("`cordon allow env MY_TOKEN`"), Not(OutputContains("s3cret"))));
  EXPECT_THAT(run_sandboxed(script + "svc.test", kAllowBothHosts, options),
              AllOf(Succeeds(), Not(names_token)));
  EXPECT_THAT(run_sandboxed(script + "other.test; false", kAllowBothHosts, options),
              Not(OutputContains("token is not")));
  // Both remedies.
  EXPECT_THAT(
      run_sandboxed(script + "svc.test; false", {"--allow-domain", "svc.test", "--env", "MY_TOKEN"}, options),
      Not(names_token));
  EXPECT_TRUE(was_token_sent());
  write_npm_token("${MY_TOKEN}");
  EXPECT_THAT(run_sandboxed(script + "svc.test; false", kAllowBothHosts, options), Not(names_token));
  EXPECT_TRUE(was_token_sent());
}

TEST_F(PrivateRegistries, AWithheldTokenIsFoundThroughEachToolsProjectFile) {
  struct Case {
    std::string project_file, project_text, source, source_text;
  };
  for (const auto& [project_file, project_text, source, source_text] : std::vector<Case>{
           {"pom.xml",
            "<project><repositories><repository><id>own</id><url>https://svc.test/maven</url></repository>"
            "</repositories></project>",
            "~/.m2/settings.xml",
            "<settings><servers><server><id>own</id><password>" + kRegistryToken +
                "</password></server></servers></settings>"},
           {"build.gradle",
            "repositories {\n maven {\n name = 'own'\n url = 'https://svc.test/maven'\n }\n}\n",
            "~/.gradle/gradle.properties", "ownPassword=" + kRegistryToken + "\n"},
           {"pyproject.toml", "[[tool.poetry.source]]\nname = \"own\"\nurl = \"https://svc.test/simple\"\n",
            "~/.config/pypoetry/auth.toml", "[http-basic.own]\npassword = \"" + kRegistryToken + "\"\n"},
           {"pyproject.toml", "[[tool.uv.index]]\nname = \"corp\"\nurl = \"https://svc.test/simple\"\n",
            "$UV_INDEX_CORP_PASSWORD", ""}}) {
    write_text(project_file, project_text);
    if (!source_text.empty()) write_text(source, source_text);
    EXPECT_THAT(run_sandboxed("curl -fsS https://svc.test; false", kAllowService,
                              {.env = {"UV_INDEX_CORP_PASSWORD=" + kRegistryToken}}),
                OutputContains("denied read " + source + ": its token is not sent to svc.test:443"));
    run_setup("rm " + project_file);
  }
}

TEST_F(PrivateRegistries, AHiddenFilesTokenIsUnusableEvenWithItsPlaceholder) {
  write_npm_token();
  const std::string placeholder(trim(run_sandboxed("sed -n 's/.*_authToken=//p' ~/.npmrc").out));
  const std::string script = "curl -fsS -H 'Authorization: Bearer " + placeholder + "' https://svc.test";
  EXPECT_THAT(run_sandboxed(script, kAllowService), Succeeds());
  EXPECT_TRUE(was_token_sent());
  EXPECT_THAT(run_sandboxed(script, {"--allow-domain", "svc.test", "--deny-read", "~/.npmrc"}), Succeeds());
  EXPECT_FALSE(was_token_sent());
}

TEST_F(PrivateRegistries, ASymlinkedFileIsMaskedAndItsTokenIsSent) {
  for (const std::string directory : {"~/dotfiles", "~/.dotfiles"}) {
    write_text(directory + "/npmrc", "//svc.test/:_authToken=" + kRegistryToken + "\n");
    run_setup("ln -sf " + directory + "/npmrc ~/.npmrc");
    EXPECT_THAT(run_sandboxed("cat ~/.npmrc; " + kCurlWithNpmToken + "https://svc.test", kAllowService),
                SucceedsWithoutTheToken());
    EXPECT_TRUE(was_token_sent()) << directory;
  }
}

TEST_F(PrivateRegistries, AFileThatAllowReadNamesIsUnchangedAndItsHostIsTunnelled) {
  write_npm_token();
  EXPECT_THAT(run_sandboxed(kCurlWithNpmToken + "-v https://svc.test",
                            {"--allow-domain", "svc.test", "--allow-read", "~/.npmrc"}),
              AllOf(Succeeds(), OutputContains(kRegistryToken), Not(OutputContains("CN=cordon sandbox"))));
}

TEST_F(PrivateRegistries, OpenSslStartsOnlyForAConnectionAndOnlyIfTheHostIsApproved) {
  write_npm_token();
  const auto list_proxies = [](const std::string& script, const Strings& flags) {
    Process command(make_sandboxed_argv(script + "; echo ready; read", flags));
    EXPECT_TRUE(command.wait_for_output("ready"));
    std::string names = run_native("pgrep -l 'cordon-(inspect|proxy)' | cut -d' ' -f2").out;
    command.finish();
    return names;
  };
  EXPECT_EQ(list_proxies("curl https://other.test", {"--allow-domain", "other.test"}), "cordon-proxy\n");
  EXPECT_FALSE(path_exists(kSavedAuthorities));
  EXPECT_EQ(list_proxies("true", kAllowService), "");
  EXPECT_EQ(list_proxies("curl https://svc.test", kAllowService), "cordon-inspect\n");
  EXPECT_THAT(run_native("ls " + kSavedAuthorities + " | wc -l"), Prints("1\n"));
}

TEST_F(PrivateRegistries, NoGrantOfAnAncestorRevealsTheSavedKey) {
  write_npm_token();
  ASSERT_THAT(run_sandboxed("true", kAllowService), Succeeds());
  const std::string script = "cat " + run_setup("ls " + kSavedAuthorities + "/*/key.pem");
  EXPECT_THAT(run_native(script), OutputContains("PRIVATE KEY"));
  for (const Strings& flags : {Strings{}, Strings{"--allow-read", "~"}})
    EXPECT_THAT(run_sandboxed(script, flags), AllOf(Fails(), Not(OutputContains("PRIVATE KEY"))));
}

TEST_F(PrivateRegistries, AHostApprovedAtAPromptGetsItsToken) {
  write_npm_token();
  Process command(make_sandboxed_argv(kCurlWithNpmToken + "https://svc.test"), {.terminal = true});
  ASSERT_TRUE(command.wait_for_output("[N] no: "));
  command.send("y\n");
  EXPECT_THAT(command.finish(), SucceedsWithoutTheToken());
  EXPECT_TRUE(was_token_sent());
}

TEST_F(PrivateRegistries, ASessionFollowsANewOrChangedToken) {
  const Strings flags = {"--session", "work", "--allow-domain", "svc.test"};
  ASSERT_THAT(run_sandboxed("curl -fsS https://svc.test", flags), Succeeds());
  for (const std::string suffix : {"-first", "-other"}) {
    write_npm_token(kRegistryToken + suffix);
    EXPECT_THAT(run_sandboxed(kCurlWithNpmToken + "https://svc.test", flags), SucceedsWithoutTheToken());
    EXPECT_THAT(EchoServer::get_request_log(), HasSubstr(kRegistryToken + suffix));
  }
}

TEST_F(PrivateRegistries, TlsTerminateAlsoSendsTheToken) {
  write_npm_token();
  EXPECT_THAT(run_sandboxed(kCurlWithNpmToken + "https://svc.test", make_inspection_flags()),
              SucceedsWithoutTheToken());
  EXPECT_TRUE(was_token_sent());
}

TEST_F(PrivateRegistries, OnlyTheProxysMemoryHoldsAFilesToken) {
  if (!has_real_root()) GTEST_SKIP() << "needs root";
  write_npm_token();
  Process command(
      make_sandboxed_argv(kCurlWithNpmToken + "https://svc.test; echo ready; read", kAllowService));
  ASSERT_TRUE(command.wait_for_output("ready"));
  write_text("scan.py", R"(import sys
for pid in sys.argv[1:]:
    with open(f'/proc/{pid}/mem', 'rb') as memory:
        for line in open(f'/proc/{pid}/maps'):
            start, end = (int(address, 16) for address in line.split()[0].split('-'))
            if ' rw-p ' in line and end - start < 1 << 28 and memory.seek(start) and b's3cret' in memory.read(end - start):
                print(open(f'/proc/{pid}/comm').read(), end='')
                break
)");
  EXPECT_THAT(run_native("/usr/bin/python3 scan.py $(pgrep ^cordon)", {.as_root = true}),
              Prints("cordon-inspect\n"));
}

}  // namespace
}  // namespace cordon::test
