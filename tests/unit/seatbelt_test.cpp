// Example-based tests of the Seatbelt profile.
#include <gtest/gtest.h>

#include "base/error.h"
#include "base/json.h"
#include "proxy/macos/profile.h"
#include "sandbox/macos/seatbelt/violations.h"
#include "tools/credentials.h"
#include "tools/protected_names.h"
#include "unit/seatbelt_example.h"

namespace cordon::seatbelt {
namespace {

using example::expand_path;
using example::make_entry;
using ::testing::HasSubstr;

TEST(Seatbelt, OrdinaryWorkIsAllowed) {
  const Example example;
  for (const char* path : {"src/a.c",
                           "config",
                           "hooks/use.js",
                           ".gitignore",
                           ".github/x.yml",
                           ".claude/notes.md",
                           "node_modules/a/.vscode/settings.json",
                           "/tmp/own/.bashrc",
                           "~/.cache/cordon/own/npm/a/b",
                           ".git/index",
                           ".git/HEAD",
                           ".git/logs/HEAD",
                           ".git/objects/ab/cd",
                           ".git/ORIG_HEAD",
                           ".git/refs/heads/fix/config",
                           ".git/logs/refs/heads/hooks/a",
                           ".git/refs/remotes/origin/main",
                           ".git/worktrees/w/HEAD",
                           ".git/modules/m/HEAD",
                           ".git/modules/m/refs/remotes/origin/main",
                           ".git/rebase-apply/0001",
                           "sub/.git/index",
                           "~/.cache/cordon/own/uv/sdists/.git"}) {
    EXPECT_TRUE(example.can_read(path) && example.can_create(path) && example.can_write(path) &&
                example.can_remove(path))
        << path;
  }
  for (const char* path : {"build", "src/head", "/tmp/own/a", ".git/objects/ab", ".git/refs/heads/fix",
                           ".git/modules/m/objects/ab"})
    EXPECT_TRUE(example.can_create(path, kDirectoryType) && example.can_remove(path, kDirectoryType)) << path;
  EXPECT_TRUE(example.allows("file-write-times", ".", kDirectoryType));
  EXPECT_TRUE(example.allows("file-link", "src/a.c"));
  EXPECT_TRUE(example.can_remove("vendor/a/.vscode/tasks.json"));
  EXPECT_TRUE(example.can_write("/dev/null"));
}

TEST(Seatbelt, EveryProtectedNameIsDeniedUnderCaseFolding) {
  const Example example;
  Strings names = list_paths_run_by_tools();
  names.insert(names.end(), {".VSCode", ".v\u017fcode", ".\u212ashrc", ".pro\ufb01le", ".git/con\ufb01g",
                             ".GIT/Hoo\u212as/x", ".claude/\u017fettings.json"});
  for (const std::string& name : names) {
    EXPECT_FALSE(example.can_create(name) || example.can_write(name) || example.can_remove(name)) << name;
    EXPECT_FALSE(example.can_create("new\nline/" + name + "/x")) << name;
    EXPECT_FALSE(example.can_create(".vscode/node_modules/" + name)) << name;
  }
  EXPECT_TRUE(example.can_create(".vscode-test") && example.can_create("avscode"));
  EXPECT_TRUE(Example({make_entry(Key::allow_write, ".vscode")}).can_create(".vscode/tasks.json"));
}

TEST(Seatbelt, ADenyRuleMatchesCaseAndNormalizationVariants) {
  const Example example({make_entry(Key::deny_write, "**/caf\u00e9*.key"),
                         make_entry(Key::deny_write, "class"), make_entry(Key::deny_write, "*.[st]")});
  for (const char* name : {"a/cafe\u0301.key", "CAF\u00c9.KEY", "cla\u00df/a", "CLASS", "a.S", "a.\u017f"})
    EXPECT_FALSE(example.can_create(name)) << name;
  EXPECT_TRUE(example.can_create("cafe.txt") && example.can_create("classes") && example.can_create("a.u"));
  const Example example_with_grants({make_entry(Key::allow_write, "~/logs/*.log")});
  EXPECT_TRUE(example_with_grants.can_create("~/logs/a.log"));
  EXPECT_FALSE(example_with_grants.can_create("~/logs/a.LOG") ||
               example_with_grants.can_create("~/logs/aXlog"));
}

TEST(Seatbelt, ANonAsciiRuleDoesNotMatchAsciiNames) {
  const Example example(
      {make_entry(Key::deny_write, "\u8cc7\u6599"), make_entry(Key::deny_read, "**/\u00e9*")});
  EXPECT_FALSE(example.can_create("\u8cc7\u6599/a") || example.can_read("a/E\u0301x"));
  EXPECT_TRUE(example.can_create("src/a.c") && example.can_read("a/ex"));
}

TEST(Seatbelt, NoRepositoryCanBeCreatedOrRestructured) {
  const Example example;
  for (const std::string directory :
       {"sub", "/tmp/own/a", "node_modules/a", "~/.cache/cordon/own/a/b/c", ".git/refs/heads/a",
        ".git/objects/a", ".git/refs/remotes/origin", ".git/modules/m/objects/a"}) {
    EXPECT_TRUE(example.can_create(directory + "/file")) << directory;
    for (const std::string& type : {kFileType, kDirectoryType, kSymlinkType})
      EXPECT_FALSE(example.can_create(directory + "/.git", type)) << directory;
    EXPECT_FALSE(example.can_create(directory + "/HEAD") ||
                 example.can_create(directory + "/head", kSymlinkType))
        << directory;
  }
  for (const std::string directory :
       {".git", "sub/.git", ".git/logs", ".git/worktrees/w", ".git/modules/a/b", ".git/modules/a/logs",
        ".git/refs/remotes/origin", ".git/logs/refs/remotes/origin"}) {
    for (std::string ancestor = expand_path(directory); ancestor.contains(".git");
         ancestor = std::string(get_parent_directory(ancestor)))
      EXPECT_FALSE(example.can_remove(ancestor, kDirectoryType)) << ancestor;
    for (const char* name : {"/config", "/commondir", "/hooks/pre-commit", "/rebase-merge/git-rebase-todo"})
      EXPECT_FALSE(example.can_create(directory + name) || example.allows("file-link", directory + name))
          << directory << name;
  }
  EXPECT_FALSE(example.can_remove("~/.cache/cordon/own/uv/sdists", kDirectoryType));
}

TEST(Seatbelt, AGitDirectoryOfAnotherNameAndDerivedPathsAreProtected) {
  HostPaths host_paths = example::make_host_paths();
  host_paths.repository =
      Repository{expand_path("."), expand_path("~/main.git/worktrees/w"), expand_path("~/main.git")};
  const Example example(example::make_settings(), host_paths,
                        make_example_launch({{PathPattern(expand_path("tools/husky")),
                                              RuleId::git_hooks,
                                              "hooks",
                                              {},
                                              {expand_path("link")}}}));
  EXPECT_TRUE(example.can_create("~/main.git/worktrees/w/HEAD") &&
              example.can_create("~/main.git/refs/heads/a"));
  EXPECT_TRUE(example.can_create("tools/other"));
  for (const char* path :
       {"~/main.git/config", "~/main.git/worktrees/w/commondir", "tools/husky/pre-commit", "tools", "link"})
    EXPECT_FALSE(example.can_create(path) || example.can_remove(path)) << path;
}

TEST(Seatbelt, AncestorsOfARulePathCannotBeRemovedOrReplaced) {
  const Example example({make_entry(Key::allow_write, "~"), make_entry(Key::allow_write, "/srv/out")});
  for (const char* path :
       {".", "/tmp/own", ".claude", "~/.docker", "~/.ssh", "~/.local", "~/.cache", "~/bin", "/srv/out"})
    EXPECT_FALSE(example.can_remove(path, kDirectoryType) || example.can_create(path, kSymlinkType)) << path;
  EXPECT_TRUE(example.can_remove("~/other", kDirectoryType) &&
              example.can_create("/srv/out", kDirectoryType));
}

TEST(Seatbelt, MetacharactersInANameAreEscaped) {
  for (const std::string name : {"a\") (allow default) (\"", "back\\", "a\\\"b", "(a|b)*+?[^$]{1}.",
                                 "; #| 'x", "\u65e5\u672c\u8a9e"}) {
    Settings settings = example::make_settings(
        {{Key::deny_read, name, {Source::user}, "", {expand_path("~/" + name + "/" + name)}}});
    settings.directories.working = settings.directories.project = expand_path("~/" + name);
    const Example example(settings, example::make_host_paths());
    const std::string project = settings.directories.project;
    EXPECT_TRUE(example.can_create(project + "/file")) << name;
    EXPECT_FALSE(example.can_create(project + "/.mcp.json") || example.can_create(project + "x/file"))
        << name;
    EXPECT_FALSE(example.can_read(project + "/" + name) || example.can_create("~/a/file")) << name;
  }
}

TEST(Seatbelt, ARandomNameIsRejectedOrMatchedLiterally) {
  const Strings fragments{
      "\"", "\\", "(", ")", "[", "]",  "{", "}",   "*",      "?",    "+",  "|",    "^",
      "$",  ";",  "#", "'", " ", "a.", "-", "\\n", "\u00e9", "\xff", "\n", "\x1b", "(allow default)"};
  example::RandomPaths random;
  size_t accepted_count = 0;
  for (int iteration = 0; iteration < 150; ++iteration) {
    std::string name = random.generate_path(fragments, 6);
    std::erase(name, '/');
    const std::string project = expand_path("~/" + name);
    Settings settings =
        example::make_settings({{Key::deny_write, name, {Source::user}, "", {project + "/" + name}},
                                {Key::deny_read, name, {Source::user}, "", {project, "*.pem"}}});
    settings.directories.working = settings.directories.project = project;
    if (name.find_first_of("\n\x1b") != std::string::npos) {
      EXPECT_THROW(Example(settings, example::make_host_paths()), Error) << name;
      continue;
    }
    const Example example(settings, example::make_host_paths());
    ++accepted_count;
    ASSERT_TRUE(example.can_create(project + "/file") && example.can_read("~/x/a.pem")) << name;
    ASSERT_FALSE(example.can_create(project + "/" + name) || example.can_read(project + "/a.pem") ||
                 example.can_create(project + "/.envrc") || example.can_create("~/x/file"))
        << name;
  }
  EXPECT_GT(accepted_count, 80U);
}

TEST(Seatbelt, AnInexpressiblePolicyIsAnError) {
  EXPECT_THROW(Example({make_entry(Key::deny_read, "new\nline")}), Error);
  EXPECT_THROW(Example({make_entry(Key::deny_read, "*" + std::string(250, 'a'))}), Error);
  EXPECT_THROW(Example({example::make_enabled_entry(Key::private_tmp)}), Error);
  EXPECT_NO_THROW(Example({make_entry(Key::deny_write, std::string(200, 's'))}));
}

TEST(Seatbelt, SshNamesArePublicAsInThePolicy) {
  const Example example;
  for (const std::string name :
       {"config", "config.d", "conf.d", "allowed_signers", "known_hosts2", "authorized_keys", "a.pub",
        "a.conf", "a.config", "id_rsa", "configs", "a.pub.old"})
    EXPECT_EQ(example.can_read("~/.ssh/" + name), is_public_ssh_name(name)) << name;
}

TEST(Seatbelt, OnlyTheProxyAndWhatIsGrantedCanBeReached) {
  const auto can_connect = [](const Example& example, const std::string& address) {
    return example.model.allows({"network-outbound", address});
  };
  const Example default_example;
  const Example example_with_grants({make_entry(Key::allow_unix_sockets, "/var/a.sock"),
                                     {Key::allow_local_ports, "5432"},
                                     {Key::publish_ports, "3000"}});
  const Example permissive_example({example::make_enabled_entry(Key::allow_all_unix_sockets),
                                    example::make_enabled_entry(Key::allow_local_binding),
                                    example::make_enabled_entry(Key::filesystem_disabled)});
  EXPECT_TRUE(can_connect(default_example, "remote tcp localhost:50123") &&
              can_connect(default_example, "/tmp/own/a.sock"));
  for (const char* address : {"remote tcp localhost:5432", "remote tcp localhost:3000", "/var/a.sock"}) {
    EXPECT_FALSE(can_connect(default_example, address)) << address;
    EXPECT_TRUE(can_connect(example_with_grants, address) && can_connect(permissive_example, address))
        << address;
  }
  EXPECT_FALSE(can_connect(default_example, expand_path("a.sock")) ||
               default_example.model.allows({"network-bind", "local tcp localhost:3000"}));
  EXPECT_TRUE(example_with_grants.model.allows({"network-bind", "local tcp localhost:3000"}));
  for (const char* address : {"remote tcp svc.test:443", "remote udp localhost:50123", "/var/sessions/a"})
    EXPECT_FALSE(can_connect(permissive_example, address)) << address;
  EXPECT_TRUE(permissive_example.can_create("~/.bashrc"));
  EXPECT_FALSE(permissive_example.can_create("/var/sessions/a") ||
               permissive_example.can_remove("/var", kDirectoryType));
}

TEST(Seatbelt, ADenyOfLocalhostOverridesALocalPort) {
  const Entry port{Key::allow_local_ports, "5432"};
  const Entry binding = example::make_enabled_entry(Key::allow_local_binding);
  const Request connection{"network-outbound", "remote tcp localhost:5432"};
  for (const char* host : {"localhost", "127.0.0.1:5432", "[::1]"}) {
    const Entry deny{Key::denied_domains, host};
    EXPECT_FALSE(Example({port, deny}).model.allows(connection)) << host;
    EXPECT_THROW(Example({binding, deny}), Error) << host;
  }
  for (const Entry& grant : {port, binding})
    EXPECT_TRUE(Example({grant, {Key::denied_domains, "svc.test"}}).model.allows(connection));
}

TEST(Seatbelt, HostProcessesServicesAndTerminalsAreInaccessible) {
  const Example example({make_entry(Key::allow_write, "/")});
  const Model& model = example.model;
  for (const char* operation : {"signal", "process-info-pidinfo", "mach-priv-task-port"})
    EXPECT_TRUE(model.allows({operation, "same-sandbox"}) && !model.allows({operation, "others"}))
        << operation;
  EXPECT_TRUE(model.allows({"mach-lookup", "cordon.mark"}) && model.allows({"sysctl-read", "hw.ncpu"}));
  for (const Request& request : std::vector<Request>{{"mach-lookup", "com.apple.SecurityServer"},
                                                     {"sysctl-read", "kern.procargs2"},
                                                     {"lsopen"},
                                                     {"appleevent-send"},
                                                     {"system-fcntl", "80"},
                                                     {"file-ioctl", "/dev/ttys001", "TIOCSTI"}})
    EXPECT_FALSE(model.allows(request)) << request.operation;
  for (const char* operation : {"file-read-data", "file-write-data", "file-ioctl"}) {
    EXPECT_TRUE(example.allows(operation, "/dev/ttys001") &&
                example.allows(operation, "/dev/ttys002", "com.apple.sandbox.pty"));
    EXPECT_FALSE(example.allows(operation, "/dev/ttys002"));
  }
}

TEST(Seatbelt, TheProxyReachesTheNetworkAndLittleElse) {
  const Model model(proxy::kProfile);
  EXPECT_TRUE(model.allows({"network-outbound", "remote tcp svc.test:443"}));
  for (const char* operation :
       {"file-read-data", "file-write-data", "process-exec", "network-outbound", "file-link"})
    EXPECT_FALSE(model.allows({operation, expand_path("~/file")})) << operation;
}

TEST(Seatbelt, ALogLineIsMappedToTheDenyingRule) {
  const Example example;
  const auto parse_denial = [&](const std::string& text, const char* marker = "\ncordon.mark") {
    FilesystemView filesystem;
    const Json event =
        Json::object({{"eventMessage", Json::string("Sandbox: a b(12) deny(1) " + text + marker)}});
    return parse_logged_denial(to_json(event), "cordon.mark", example.policy, filesystem);
  };
  EXPECT_EQ(parse_denial("file-write-create /home/ann/a b").value().target, "/home/ann/a b");
  EXPECT_THAT(parse_denial("file-write-create /home/ann/a").value().decision.remedy,
              HasSubstr("cordon allow write"));
  EXPECT_THAT(parse_denial("file-read-data /home/ann/.netrc").value().decision.rule,
              HasSubstr("credentials"));
  EXPECT_THAT(parse_denial("file-write-create " + expand_path("a/HEAD")).value().decision.rule,
              HasSubstr("macOS"));
  EXPECT_THAT(parse_denial("network-outbound /var/a.sock").value().decision.remedy,
              HasSubstr("allowUnixSockets"));
  EXPECT_THAT(parse_denial("network-bind *:3000").value().decision.remedy, HasSubstr("--publish"));
  EXPECT_FALSE(parse_denial("file-write-create /a", "\ncordon.other") || parse_denial("sysctl-read kern.x") ||
               parse_denial("lsopen"));
  FilesystemView filesystem;
  EXPECT_FALSE(parse_logged_denial("Filtering the log data", "cordon.mark", example.policy, filesystem));
}

}  // namespace
}  // namespace cordon::seatbelt
