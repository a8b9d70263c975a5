#include "policy/env/command_environment.h"

#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "base/files.h"
#include "base/format.h"
#include "tools/known_tools.h"

namespace cordon {
namespace {

char** process_arguments = nullptr;

// The C library passes a constructor function the same arguments as `main`.
[[gnu::constructor]] void save_process_arguments(int /*count*/, char** arguments) {
  process_arguments = arguments;
}

std::string_view get_variable_name(std::string_view assignment) {
  return assignment.substr(0, assignment.find('='));
}

std::string_view get_variable_value(std::string_view assignment) {
  return assignment.substr(std::min(get_variable_name(assignment).size() + 1, assignment.size()));
}

// Removes each hidden variable from `environment`, or replaces its secrets with placeholders.
void hide_secret_variables(const VariableRules& rules, Strings& environment) {
  for (std::string& assignment : environment) {
    const std::string_view name = get_variable_name(assignment);
    if (!rules.is_hidden(name, get_variable_value(assignment))) continue;
    const std::optional<std::string> masked = rules.mask_value(name, get_variable_value(assignment));
    std::string replacement = masked ? format_text("{}={}", name, *masked) : "";
    explicit_bzero(assignment.data(), assignment.size());
    assignment = std::move(replacement);
  }
  std::erase(environment, "");
}

// Java splits options at whitespace. It supports single and double quotes, but no escapes.
std::string quote_java_option(std::string_view text) {
  if (text.find_first_of(" \t\n\v\f\r'\"") == std::string_view::npos) return std::string(text);
  std::string quoted = "'";
  for (const char c : text) quoted += c == '\'' ? std::string_view("'\"'\"'") : std::string_view(&c, 1);
  return quoted + "'";
}

}  // namespace

void add_variable(Variables& variables, std::string_view name, std::string value) {
  if (!is_option_list(name)) {
    variables.emplace_back(name, std::move(value));
  } else if (const auto list = std::ranges::find(variables, name, &Variables::value_type::first);
             list != variables.end()) {
    list->second += " " + quote_java_option(value);
  } else {
    variables.emplace_back(name, quote_java_option(value));
  }
}

Strings build_command_environment(const Policy& policy, Strings environment, Variables changes,
                                  const std::string& git_excludes) {
  hide_secret_variables(policy.variables, environment);
  const auto get_value = [&](std::string_view name) {
    const auto found = std::ranges::find(environment, name, get_variable_name);
    return found == environment.end() ? "" : std::string(get_variable_value(*found));
  };
  // The inherited options come last, so they take precedence.
  for (auto& [name, value] : changes) {
    if (const std::string inherited_value = is_option_list(name) ? get_value(name) : "";
        !inherited_value.empty())
      value += " " + inherited_value;
  }
  changes.emplace_back("CORDON_SANDBOX", "1");
  if (!std::ranges::contains(changes, "TMPDIR", &Variables::value_type::first))
    changes.emplace_back("TMPDIR", policy.host_paths.temp);
  // As root, tar restores the archived owners, but the sandbox maps only one user.
  if (geteuid() == 0 && get_value("TAR_OPTIONS").empty())
    changes.emplace_back("TAR_OPTIONS", "--no-same-owner");

  if (!git_excludes.empty()) {
    const unsigned long count = parse_number(get_value("GIT_CONFIG_COUNT")).value_or(0);
    changes.emplace_back(format_text("GIT_CONFIG_KEY_{}", count), "core.excludesFile");
    changes.emplace_back(format_text("GIT_CONFIG_VALUE_{}", count), git_excludes);
    changes.emplace_back("GIT_CONFIG_COUNT", std::to_string(count + 1));
  }

  std::erase_if(environment, [&](const std::string& assignment) {
    return std::ranges::contains(changes, get_variable_name(assignment), &Variables::value_type::first);
  });
  for (const auto& [name, value] : changes) {
    if (!value.empty()) environment.push_back(name + "=" + value);
  }
  return environment;
}

std::string get_host_ssh_agent_path() {
  const char* path = getenv("SSH_AUTH_SOCK");
  return path != nullptr && path[0] == '/' ? path : "";
}

bool should_filter_ssh_agent(const Policy& policy) {
  const Config config = policy.config();
  if (config.credentials.hides_only_listed_secrets() || policy.variables.is_denied("SSH_AUTH_SOCK"))
    return false;
  const std::string agent_path = get_host_ssh_agent_path();
  const bool grants_sockets = !policy.unix_sockets.allows().empty();
  return agent_path.empty() || !grants_sockets ||
         !policy.unix_sockets.check_connect(resolve_path(agent_path).real_path).allowed;
}

void erase_process_secrets(const Policy& policy) {
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (policy.variables.is_hidden(get_variable_name(*entry), get_variable_value(*entry)))
      explicit_bzero(*entry, strlen(*entry));
  }
  if (process_arguments == nullptr || *process_arguments == nullptr) return;
  for (char** entry = process_arguments + 1; *entry != nullptr; ++entry)
    explicit_bzero(*entry, strlen(*entry));
}

}  // namespace cordon
