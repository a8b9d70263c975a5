// Commits are signed and pushed with SSH keys that the command cannot read.
#include "base/format.h"
#include "support/comparisons.h"
#include "support/mcp_matchers.h"

namespace cordon::test {
namespace {

const std::string kSshKeySetup = R"sh(
  mkdir -p ~/.ssh; ssh-keygen -q -t ed25519 -N '' -C me@test -f ~/.ssh/id_ed25519
  echo "* $(cat ~/.ssh/id_ed25519.pub)" > ~/.ssh/allowed_signers; git init -qb main; git commit -q --allow-empty -m first
  git config gpg.format ssh; git config user.signingKey ~/.ssh/id_ed25519
  git config gpg.ssh.allowedSignersFile ~/.ssh/allowed_signers
)sh";
const std::string kSignedCommit = "git commit -qS --allow-empty -m signed && git verify-commit HEAD";
const std::string kUserAgentSocket = kHome + "/agent";
const Options kWithAgent{.env = {"SSH_AUTH_SOCK=" + kUserAgentSocket}};

Strings make_ssh_key_flags(const std::string& key_use) {
  return make_sandbox_flags(
      R"({"network": {"allowedDomains": ["svc.test"]}, "credentials": {"allowSshKeys": [")" + key_use +
      "\"]}}");
}

// An ssh-agent on the host that holds the only copy of the private key.
class UserSshAgent {
 public:
  UserSshAgent() {
    EXPECT_TRUE(wait_until([] { return path_exists(kUserAgentSocket); }));
    run_setup("ssh-add -q ~/.ssh/id_ed25519; rm ~/.ssh/id_ed25519", kWithAgent);
  }

 private:
  Process agent_{{"ssh-agent", "-Da", kUserAgentSocket}};
};

std::unique_ptr<Process> start_ssh_server(bool has_certificate = false) {
  run_setup(R"sh(ssh-keygen -q -t ed25519 -N '' -f /var/tmp/host; git init -q --bare /var/tmp/origin
    ssh-keygen -qhs /var/tmp/host -I host /var/tmp/host.pub; git remote add origin ssh://svc.test:2222/var/tmp/origin
    echo "[svc.test]:2222 $(cat /var/tmp/host.pub)" > ~/.ssh/known_hosts; ssh-keygen -qH -f ~/.ssh/known_hosts)sh");
  auto server = std::make_unique<Process>(
      Strings{"/usr/sbin/sshd", "-De", "-f/dev/null", "-p2222", "-h/var/tmp/host", "-oPidFile=none",
              "-oPasswordAuthentication=no", "-oKbdInteractiveAuthentication=no",
              "-oAuthorizedKeysFile=.ssh/id_ed25519.pub", "-oStrictModes=no",
              has_certificate ? "-oHostCertificate=/var/tmp/host-cert.pub" : "-e"},
      Options{.machine = Machine::service});
  EXPECT_TRUE(wait_for_port(Machine::service, 2222));
  return server;
}

TEST(SshKeys, AHiddenKeySignsACommitOnlyWhenThatIsAllowed) {
  run_setup(kSshKeySetup);
  const std::string fingerprint =
      run_setup("ssh-keygen -lf ~/.ssh/id_ed25519.pub | cut -d' ' -f2 | tr -d '\\n'");
  EXPECT_THAT(
      run_sandboxed(kSignedCommit),
      AllOf(Fails(), OutputContains("add \"sign " + fingerprint + "\" to sandbox.credentials.allowSshKeys")));
  EXPECT_THAT(run_with_events(kSignedCommit, make_ssh_key_flags("sign SHA256:another")),
              IsDeniedBy("ssh-unlisted-key-use"));
  EXPECT_THAT(run_with_events(kSignedCommit, make_ssh_key_flags("login svc.test")),
              IsDeniedBy("ssh-unlisted-key-use"));
  EXPECT_THAT(run_sandboxed(kSignedCommit, make_ssh_key_flags("sign " + fingerprint)),
              AllOf(Succeeds(), Not(OutputContains("cordon: "))));
  EXPECT_TRUE(denies_write("cp ~/.ssh/id_ed25519 copy", "copy", make_ssh_key_flags("sign")));
  EXPECT_TRUE(wait_until([] { return list_other_processes().empty(); }));
  EXPECT_EQ(run_setup("find ~/.local/state/cordon -name 'ssh-*'"), "");
}

TEST(SshKeys, GitPushesWithAHiddenKeyOrTheUsersAgent) {
  run_setup(kSshKeySetup);
  const auto server = start_ssh_server();
  const std::string push = "git push -q origin HEAD:refs/heads/b$RANDOM";
  EXPECT_THAT(run_sandboxed(push, make_ssh_key_flags("sign")),
              AllOf(Fails(), OutputContains("add \"login svc.test SHA256:")));
  EXPECT_THAT(run_with_events(push, make_ssh_key_flags("login other.test")),
              IsDeniedBy("ssh-unlisted-key-use"));
  EXPECT_THAT(run_sandboxed(push, make_ssh_key_flags("login svc.test")), Succeeds());
  const UserSshAgent agent;
  EXPECT_THAT(run_with_events(push, make_ssh_key_flags("sign"), kWithAgent),
              IsDeniedBy("ssh-unlisted-key-use"));
  EXPECT_THAT(run_sandboxed(push, make_ssh_key_flags("login svc.test"), kWithAgent), Succeeds());
}

TEST(SshKeys, ALoginNeedsTheHostsKnownKey) {
  run_setup(kSshKeySetup);
  const auto server = start_ssh_server();
  const std::string login =
      "ssh -p2222 -oStrictHostKeyChecking=no -oUserKnownHostsFile=/dev/null svc.test echo in";
  EXPECT_THAT(run_sandboxed(login, make_ssh_key_flags("login svc.test")), Prints("in\n"));
  Strings writable_flags = make_ssh_key_flags("login svc.test");
  writable_flags.insert(writable_flags.end(), {"--allow-write", "~/.ssh/known_hosts"});
  EXPECT_THAT(run_sandboxed(login, writable_flags),
              AllOf(Fails(), OutputContains("whose key is in known_hosts")));
  for (const char* entries : {"other.test $key", "[svc.test]:2222 $key\n  @revoked *\t$key"}) {
    run_setup(format_text("key=$(cat /var/tmp/host.pub); echo \"{}\" > ~/.ssh/known_hosts", entries));
    EXPECT_THAT(run_sandboxed(login, make_ssh_key_flags("login svc.test")),
                AllOf(Fails(), OutputContains("whose key is in known_hosts")));
  }
}

TEST(SshKeys, AServerMayShowACertificateForItsKnownKey) {
  run_setup(kSshKeySetup);
  const auto server = start_ssh_server(true);
  EXPECT_THAT(run_sandboxed("ssh -vp2222 svc.test true", make_ssh_key_flags("login svc.test")),
              AllOf(Succeeds(), OutputContains("Server host certificate")));
}

TEST(SshKeys, ManyHiddenKeysLeaveAuthAttemptsForTheCommandsKey) {
  run_setup(kSshKeySetup +
            "for key in ~/.ssh/key{1..7} own; do ssh-keygen -q -t ed25519 -N '' -f $key; done");
  const auto server = start_ssh_server();
  run_setup("cp own.pub ~/.ssh/id_ed25519.pub; rm ~/.ssh/id_ed25519");
  EXPECT_THAT(run_sandboxed("ssh -p2222 -i own svc.test true", {"--allow-domain", kService}), Succeeds());
}

TEST(SshKeys, ALoginWithoutTheServersSignatureIsDenied) {
  run_setup(kSshKeySetup);
  const auto server = start_ssh_server();
  write_text("client.py", R"py(import base64, os, socket, struct, sys
def text(value): return struct.pack('>I', len(value)) + value
def blob(path): return base64.b64decode(open(os.path.expanduser(path)).read().split()[1])
def ask(message):
    agent.sendall(text(message)); return agent.recv(9999)[4]
socket.create_connection(('svc.test', 2222)).recv(1)
agent = socket.socket(socket.AF_UNIX); agent.connect(os.environ['SSH_AUTH_SOCK'])
key, kind, session = blob('~/.ssh/id_ed25519.pub'), text(b'ssh-ed25519'), text(bytes(32))
if sys.argv[1:]: ask(b'\x1b' + text(b'session-bind@openssh.com') + text(blob('/var/tmp/host.pub')) + session + text(kind + text(bytes(64))) + b'\0')
login = session + b'\x32' + text(b'root') + text(b'ssh-connection') + text(b'publickey') + b'\1' + kind + text(key)
sys.exit(ask(b'\x0d' + text(key) + text(login) + bytes(4)) != 14)
)py");
  const UserSshAgent agent;
  for (const std::string script : {"python3 client.py", "python3 client.py bound"})
    EXPECT_THAT(run_sandboxed(script, make_ssh_key_flags("login svc.test"), kWithAgent),
                AllOf(Fails(), OutputContains("denied create a login")));
  EXPECT_THAT(run_native("python3 client.py", kWithAgent), Succeeds());
}

TEST(SshKeys, NothingButListingAndGitsSignaturesReachesTheAgent) {
  run_setup(kSshKeySetup + "ssh-keygen -q -t ed25519 -N '' -f injected");
  const UserSshAgent agent;
  const std::string keys = run_setup("ssh-add -L", kWithAgent);
  EXPECT_THAT(run_sandboxed("ssh-add -L", make_ssh_key_flags("sign"), kWithAgent), Prints(keys));
  EXPECT_THAT(run_sandboxed(kSignedCommit, make_ssh_key_flags("sign"), kWithAgent), Succeeds());
  for (const std::string script : {"ssh-keygen -Y sign -n file -f ~/.ssh/id_ed25519.pub < injected.pub",
                                   "ssh-add -T ~/.ssh/id_ed25519.pub", "ssh-add injected", "ssh-add -D"}) {
    const std::string before = run_setup("ssh-add -L", kWithAgent);
    EXPECT_THAT(run_sandboxed(script, make_ssh_key_flags("sign"), kWithAgent),
                AllOf(Fails(), OutputContains("cordon: denied")))
        << script;
    EXPECT_EQ(run_setup("ssh-add -L", kWithAgent), before);
    EXPECT_THAT(run_native(script, kWithAgent), Succeeds()) << script;
  }
}

TEST(SshKeys, OnePromptCoversAKeyAndAPurpose) {
  run_setup(kSshKeySetup);
  for (const Strings& flags : {Strings(), Strings{"--session", "a"}}) {
    for (const std::string answer : {"n\n", "y\n", "a\n"}) {
      run_setup("cordon session stop --all; rm -rf .claude");
      Process command(make_sandboxed_argv(kSignedCommit + "; " + kSignedCommit, flags), {.terminal = true});
      ASSERT_TRUE(command.wait_for_output("wants a git signature with your SSH key SHA256:"))
          << command.get_partial_result();
      ASSERT_TRUE(command.wait_for_output("[N] no: "));
      command.send(answer);
      EXPECT_EQ(command.finish().status == 0, answer != "n\n");
      if (answer != "a\n") continue;
      EXPECT_THAT(run_sandboxed(kSignedCommit, flags), AllOf(Succeeds(), Not(OutputContains("cordon: "))));
    }
  }
}

TEST(SshKeys, McpPromptsToo) {
  run_setup(kSshKeySetup);
  McpClient client({"cordon", "mcp"}, kElicitationCapability);
  client.start_bash(kSignedCommit);
  EXPECT_THAT(client.answer_prompt("yes, for this session"), HasSubstr("(me@test)"));
  EXPECT_FALSE(ToolResult(client.receive()).is_error);
}

TEST(SshKeys, AReadableKeyNeedsNoApproval) {
  run_setup(kSshKeySetup);
  EXPECT_THAT(run_sandboxed(kSignedCommit, {"--allow-read", "~/.ssh/id_ed25519"}), Succeeds());
  run_setup("cp ~/.ssh/id_ed25519 ~/key");
  const UserSshAgent agent;
  run_setup("mv ~/key ~/.ssh/id_ed25519");
  EXPECT_THAT(run_sandboxed(kSignedCommit, {"--allow-read", "~/.ssh"}, kWithAgent), Succeeds());
  // With a passphrase, the command cannot use the key file directly.
  run_setup("ssh-keygen -qp -P '' -N phrase -f ~/.ssh/id_ed25519");
  Strings flags = make_ssh_key_flags("sign");
  flags.insert(flags.end(), {"--allow-read", "~/.ssh"});
  EXPECT_THAT(run_sandboxed(kSignedCommit, flags, kWithAgent), Succeeds());
}

TEST(SshKeys, AKeyWithAPassphraseOrABadEntryGetsItsRemedy) {
  run_setup(kSshKeySetup + "ssh-keygen -qp -P '' -N phrase -f ~/.ssh/id_ed25519");
  EXPECT_THAT(run_sandboxed(kSignedCommit, make_ssh_key_flags("sign")),
              AllOf(Fails(), OutputContains("add the key to your agent")));
  EXPECT_THAT(run_sandboxed("true", make_ssh_key_flags("login")),
              AllOf(ExitsWith(125), OutputContains("login HOST")));
}

TEST(SshKeys, AClonedProjectCannotGrantItself) {
  run_setup(kSshKeySetup);
  write_text(".claude/settings.json", R"({"sandbox": {"credentials": {"allowSshKeys": ["sign"]}}})");
  EXPECT_THAT(run_with_events(kSignedCommit), IsDeniedBy("ssh-unlisted-key-use"));
  ASSERT_THAT(run_cordon({"trust"}), Succeeds());
  EXPECT_THAT(run_sandboxed(kSignedCommit), Succeeds());
}

TEST(SshKeysReport, SuggestsTheAgentFilterBeforeReadAccessToAKey) {
  write_text("~/.ssh/id_ed25519", "s3cret");
  EXPECT_THAT(run_sandboxed("cat ~/.ssh/id_ed25519"),
              AllOf(Fails(), OutputContains("to allow it, list the key's use in")));
}

}  // namespace
}  // namespace cordon::test
