#include "doctor/risks.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <set>

#include "base/files.h"
#include "base/format.h"
#include "base/paths.h"
#include "base/search_path.h"
#include "base/word_list.h"
#include "policy/env/command_environment.h"
#include "policy/net/socket_warnings.h"

namespace cordon {
namespace {

// Files that the host executes or loads automatically. Relative paths are relative to the home directory.
constexpr std::string_view kStartupFiles =
    ".profile .bashrc .bash_profile .bash_login .bash_logout .bash_aliases .zshrc .zshenv .zprofile .zlogin "
    ".config/fish/config.fish .gitconfig .config/git/config .ssh/config .ssh/rc .ssh/authorized_keys .vimrc "
    ".config/nvim/init.lua .tmux.conf .xprofile .config/autostart/ .config/systemd/user/ "
    ".config/environment.d/ /etc/profile /etc/profile.d/ /etc/cron.d/ /etc/ld.so.preload";

// SSH, the Docker API, and the Chrome and Node.js debuggers.
constexpr std::string_view kCodeExecutionPorts = "22 2375 2376 9222 9229";

// Anyone can register a subdomain of these domains and receive the data that a command sends.
constexpr std::string_view kSharedDomains =
    "amazonaws.com s3.amazonaws.com appspot.com azurewebsites.net cloudfront.net fly.dev github.io "
    "herokuapp.com "
    "netlify.app ngrok.io ngrok-free.app pages.dev run.app trycloudflare.com vercel.app windows.net "
    "workers.dev";
constexpr std::string_view kCountrySecondLevelDomains = "ac co com edu gov net org";

// Programs that execute arbitrary code from their arguments or from project files.
constexpr std::string_view kCodeRunnerPrograms =
    "bash sh dash zsh fish env sudo xargs find awk python python3 node perl ruby make npm npx pnpm yarn pip "
    "uv "
    "cargo go mvn gradle";

bool is_overly_broad_domain(std::string_view pattern) {
  pattern = pattern.substr(0, pattern.rfind(':'));
  const size_t wildcard_index = pattern.rfind('*');
  if (wildcard_index == std::string_view::npos) return false;
  const std::string_view suffix =
      pattern.substr(std::min(pattern.find('.', wildcard_index), pattern.size() - 1) + 1);
  const auto labels = split(suffix, '.');
  if (labels.size() == 1) return !has_word("test internal local localhost lan corp", suffix);
  return labels.empty() || has_word(kSharedDomains, suffix) ||
         (labels.size() == 2 && labels[1].size() == 2 && has_word(kCountrySecondLevelDomains, labels[0]));
}

// Returns whether `entry` grants the tmux, X11 or SSH agent socket.
bool grants_desktop_socket(const Entry& entry) {
  Strings sockets{format_text("/tmp/tmux-{}/default", getuid()), "/tmp/.X11-unix/X0"};
  if (const std::string agent = get_host_ssh_agent_path(); !agent.empty())
    sockets.push_back(resolve_path(agent).real_path);
  const PathPattern granted = make_path_rule(entry).pattern;
  return std::ranges::any_of(sockets, [&](const std::string& path) { return granted.matches_subtree(path); });
}

class RiskFinder {
 public:
  explicit RiskFinder(const Policy& policy) : policy_(policy), home_(policy.settings.directories.home) {}

  std::vector<Finding> find_risks() {
    if (!policy_.files.is_disabled()) {
      check_search_path();
      check_startup_files();
    }
    check_sockets();
    check_hook_events();
    for (const Entry& entry : policy_.settings.entries) check_entry(entry);
    return std::move(findings_);
  }

 private:
  void add_warning(const char* subject, std::string detail, std::string fix) {
    findings_.push_back({Finding::Level::warning, subject, std::move(detail), std::move(fix)});
  }

  void add_warning(const char* subject, const Entry& entry, std::string_view effect, std::string fix) {
    add_warning(subject, format_text("{} ({}) {}", entry.describe(), entry.origin.describe(), effect),
                std::move(fix));
  }

  AccessDecision check_path_write(std::string_view path) const {
    return policy_.files.check_write(resolve_path(path).real_path);
  }

  // Checks whether any file in `directory` is writable, by testing each allowWrite path below `directory` and
  // one sample name.
  AccessDecision check_directory_write(std::string_view directory) const {
    const std::string canonical_path = resolve_path(directory).real_path;
    for (const Entry* entry : policy_.settings.find_all(Key::allow_write)) {
      if (is_below(entry->path.real_path, canonical_path) && check_path_write(entry->path.real_path).allowed)
        return check_path_write(entry->path.real_path);
    }
    return check_path_write(join_path(canonical_path, "a"));
  }

  void check_search_path() {
    std::set<std::string> seen;
    for (const std::string& directory : split_search_path(get_search_path())) {
      const AccessDecision decision =
          check_directory_write(join_path(policy_.settings.directories.working, directory));
      if (!decision.allowed || !seen.insert(directory).second) continue;
      add_warning("PATH",
                  format_text("{} is on PATH and writable, by {} ({}): your shell would run a program that a "
                              "command writes there",
                              abbreviate_home(directory, home_), decision.rule, decision.origin),
                  "remove the directory from PATH, or add it to sandbox.filesystem.denyWrite");
    }
  }

  void check_startup_files() {
    Strings writable_paths;
    AccessDecision first_decision;
    for (const std::string_view name : split(kStartupFiles, ' ')) {
      const std::string path = join_path(home_, name);
      AccessDecision decision = name.ends_with('/') ? check_directory_write(path) : check_path_write(path);
      if (!decision.allowed) continue;
      if (writable_paths.empty()) first_decision = std::move(decision);
      writable_paths.push_back(abbreviate_home(normalize_path(path), home_));
    }
    if (writable_paths.empty()) return;
    add_warning("Start-up files",
                format_text("{} ({}) lets a command change what the host runs: {}", first_decision.rule,
                            first_decision.origin, join(writable_paths, ", ")),
                "narrow the grant, or add these paths to sandbox.filesystem.denyWrite");
  }

  void check_sockets() {
    for (std::string& warning : list_socket_warnings(policy_.settings)) {
      add_warning("Sockets", std::move(warning),
                  "remove it, and list the one program that needs it in excludedCommands");
    }
  }

  // cordon 0.1.0 installed its hook without PreSkillShellCommand, the event for a skill's injected commands.
  void check_hook_events() {
    std::string documents;
    for (const std::string& file : policy_.settings.files) documents += read_file(file).value_or("");
    if (!documents.contains("/cordon hook ") || documents.contains("PreSkillShellCommand")) return;
    add_warning("Hook",
                "Claude Code's hook lacks the PreSkillShellCommand event, so a skill's injected commands run "
                "unconfined",
                "run `cordon hook --install claude` again");
  }

  void check_exclusion(const Entry& entry) {
    const std::string_view pattern = trim(entry.value);
    const std::string_view program = get_basename(pattern.substr(0, pattern.find_first_of(" :*")));
    if (!pattern.starts_with('*') && !has_word(kCodeRunnerPrograms, program)) return;
    add_warning("Exclusions", entry, "runs code from its arguments or from the project outside the sandbox",
                "remove it, and grant the paths or hosts that the command needs");
  }

  void check_entry(const Entry& entry) {
    const bool is_enabled = entry.value == "true";
    switch (entry.key) {
      case Key::enabled:
        if (!is_enabled)
          add_warning("Sandbox", entry, "makes `cordon bash` run every command unconfined", "remove it");
        return;
      case Key::filesystem_disabled:
        if (is_enabled)
          add_warning("Files", entry, "lets a command read and change all your files", "remove it");
        return;
      case Key::credential_preset:
        if (entry.value == "none")
          add_warning("Files", entry, "lets a command read your credential files", "remove it");
        return;
      case Key::allow_unix_sockets:
        if (!grants_desktop_socket(entry)) return;
        return add_warning("Sockets", entry, "lets a command type into your terminals or use your SSH keys",
                           "remove it");
      case Key::allow_local_ports:
        if (!has_word(kCodeExecutionPorts, entry.value)) return;
        return add_warning("Ports", entry, "is the usual port of a service that runs programs on the host",
                           "remove it");
      case Key::allowed_domains:
        if (!is_overly_broad_domain(entry.value)) return;
        return add_warning("Domains", entry, "includes hosts that anyone can set up to receive your data",
                           "list the hosts that you need");
      case Key::excluded_commands:
        return check_exclusion(entry);
      default:
        return;
    }
  }

  const Policy& policy_;
  const std::string& home_;
  std::vector<Finding> findings_;
};

}  // namespace

std::vector<Finding> find_risky_grants(const Policy& policy) {
  return RiskFinder(policy).find_risks();
}

}  // namespace cordon
