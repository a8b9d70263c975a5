#include "supervisor/registry_plan.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/files.h"
#include "base/format.h"
#include "base/paths.h"
#include "base/word_list.h"
#include "policy/remedies.h"
#include "protocol/root_certificates.h"
#include "settings/base_directories.h"
#include "tools/secrets/registry_config.h"

namespace cordon {
namespace {

// Each file of a project that can name a registry, with a name that selects its format and its tool.
constexpr auto kProjectRegistryFiles = std::to_array<std::pair<std::string_view, std::string_view>>({
    {".npmrc", "/.npmrc"},
    {".yarnrc.yml", "/.yarnrc.yml"},
    {"bunfig.toml", "/.bunfig.toml"},
    {"pom.xml", "/.m2/settings.xml"},
    {"build.gradle", "/init.gradle"},
    {"settings.gradle", "/init.gradle"},
    {"build.gradle.kts", "/init.gradle.kts"},
    {"settings.gradle.kts", "/init.gradle.kts"},
    {"uv.toml", "/uv/uv.toml"},
    {"pyproject.toml", "/uv/uv.toml"},
    {"pyproject.toml", "/pypoetry/config.toml"},
    {"NuGet.Config", "/NuGet.Config"},
    {"nuget.config", "/NuGet.Config"},
});

std::pair<std::string_view, std::string_view> split_assignment(std::string_view assignment) {
  const std::string_view name = assignment.substr(0, assignment.find('='));
  return {name, assignment.substr(std::min(name.size() + 1, assignment.size()))};
}

// Placeholders are predictable, so a token in a file that the user hides must not be usable. A file that is
// hidden only by default is shared as a symlink's target or as a file that git includes.
bool is_trusted_registry_file(const Policy& policy, const std::string& path) {
  const AccessDecision decision = policy.files.check_read(resolve_path(path).real_path);
  const bool is_hidden_by_default =
      decision.rule_id == RuleId::private_home_entry ||
      (decision.rule_id == RuleId::block_outside_reads && is_below(path, policy.settings.directories.home));
  return (decision.allowed || is_hidden_by_default) && !can_command_replace(policy, path);
}

bool is_served_with_placeholders(const Policy& policy, const std::string& path) {
  const ReadRules& reads = policy.files.read_rules();
  const std::string real_path = resolve_path(path).real_path;
  return !reads.home_classes().bases().empty() && !reads.is_granted_by_name(real_path) &&
         (is_below(real_path, policy.settings.directories.home) ||
          reads.home_classes().find_base(real_path) != nullptr);
}

bool is_hidden_by_shape(const VariableRules& rules, std::string_view name, std::string_view value) {
  return !rules.is_denied(name) && rules.is_hidden(name, value);
}

// A secret that commands get as it is needs no proxy, so a source that has only such secrets is left out.
RegistrySources select_registry_sources(const Policy& policy, const Strings& files,
                                        const RegistryConfig& config,
                                        std::span<const RegistryCredential> credentials,
                                        const Strings& environment) {
  const auto is_hidden_reference = [&](const RegistryCredential& credential) {
    return !credential.variable.empty() &&
           is_hidden_by_shape(policy.variables, credential.variable, credential.secret.text);
  };
  RegistrySources sources;
  for (const RegistryDocument& document : config.documents()) {
    const std::string path(document.path);
    if (!std::ranges::contains(files, path) || !is_trusted_registry_file(policy, path)) continue;
    const bool has_hidden_reference =
        std::ranges::any_of(credentials, [&](const RegistryCredential& credential) {
          return credential.path == path && is_hidden_reference(credential);
        });
    if (document.secrets.empty() || has_hidden_reference || is_served_with_placeholders(policy, path))
      sources.files.push_back(path);
  }
  for (const std::string& assignment : environment) {
    const auto [name, value] = split_assignment(assignment);
    const auto is_reference_to_variable = [&](const RegistryCredential& credential) {
      return credential.variable == name && std::ranges::contains(sources.files, credential.path);
    };
    const bool is_needed =
        find_variable_tool(name) || std::ranges::any_of(credentials, is_reference_to_variable);
    if (!is_needed || policy.variables.is_denied(name)) continue;
    if (policy.variables.is_hidden(name, value) ||
        (find_variable_tool(name) && !is_secret_variable(name, value)))
      sources.environment.push_back(assignment);
  }
  return sources;
}

// The variables that point clients at the proxy's CA override the tools' own lists, so those are merged in.
Strings list_configured_ca_files(const Policy& policy, const RegistryConfig& config,
                                 const Strings& environment) {
  std::vector<std::string_view> paths = config.list_ca_files();
  for (const std::string& assignment : environment) {
    const auto [name, value] = split_assignment(assignment);
    if (name != "SSL_CERT_FILE" && value.starts_with('/') &&
        (has_word(kRootsVariables, name) || name == "NPM_CONFIG_CAFILE" || name == "DENO_CERT"))
      paths.push_back(value);
  }
  Strings files;
  for (const std::string_view path : paths) {
    std::string file =
        join_path(policy.settings.directories.home, path.substr(path.starts_with("~/") ? 2 : 0));
    if (!has_word(kSystemBundles, file) && !std::ranges::contains(files, file) &&
        !can_command_replace(policy, file))
      files.push_back(std::move(file));
  }
  return files;
}

// Returns the value of the last `name`=VALUE in `options`, or "".
std::string_view find_java_property(std::string_view options, std::string_view name) {
  const size_t start = options.rfind(std::string(name) + '=');
  if (start == std::string_view::npos) return {};
  options.remove_prefix(start + name.size() + 1);
  return options.substr(0, options.find_first_of(" \t\r\n\"'"));
}

std::vector<JavaTrustStore> list_java_trust_stores(const Policy& policy, const RegistryConfig& config,
                                                   const Strings& environment) {
  std::vector<JavaTrustStore> stores;
  const auto add_named_store = [&](std::string_view options) {
    const std::string_view path = find_java_property(options, "javax.net.ssl.trustStore");
    if (path.starts_with('/'))
      stores.push_back({std::string(path),
                        std::string(find_java_property(options, "javax.net.ssl.trustStorePassword")), true});
  };
  for (const RegistryDocument& document : config.documents()) {
    if (document.tool != RegistryTool::maven && document.tool != RegistryTool::gradle) continue;
    const auto is_code = [](std::string_view line) { return !trim(line).starts_with('#'); };
    if (std::ranges::any_of(split(document.text, '\n'), [&](std::string_view line) {
          return is_code(line) && line.contains("javax.net.ssl.trustStore=");
        }))
      add_named_store(document.text);
  }
  for (const std::string& assignment : environment) {
    const auto [name, value] = split_assignment(assignment);
    if (name == "JAVA_HOME" && value.starts_with('/'))
      stores.push_back({join_path(value, "lib/security/cacerts")});
    if (has_word("JAVA_TOOL_OPTIONS JDK_JAVA_OPTIONS JAVA_OPTS MAVEN_OPTS GRADLE_OPTS", name))
      add_named_store(value);
  }
  std::erase_if(stores, [&](const JavaTrustStore& store) { return can_command_replace(policy, store.path); });
  return stores;
}

// Returns the hidden variable that holds the secret of `credential`, or "".
std::string_view find_hidden_variable(const Policy& policy, const RegistryCredential& credential,
                                      const Strings& environment) {
  for (const std::string& assignment : environment) {
    const auto [name, value] = split_assignment(assignment);
    const bool holds_secret =
        credential.variable.empty()
            ? credential.path.empty() && find_variable_tool(name) && value.contains(credential.secret.text)
            : name == credential.variable;
    if (holds_secret && is_hidden_by_shape(policy.variables, name, value)) return name;
  }
  return {};
}

Denial make_withheld_token_denial(std::string source, const Target& target, std::string_view remedy) {
  return {Access::read, std::move(source),
          make_built_in_denial(
              RuleId::credentials,
              format_text("its token is not sent to {}, since only a project's file ties it to that host",
                          target.to_string()),
              format_text("add the registry's URL to the tool's configuration in your home directory, or {}",
                          remedy),
              true)};
}

}  // namespace

std::optional<Denial> find_withheld_token(const Policy& policy, const Strings& environment,
                                          const Target& target) try {
  const Config config = policy.config();
  const BaseDirectories& directories = config.directories;
  if (config.credentials.hides_only_listed_secrets()) return std::nullopt;
  std::vector<std::pair<std::string, std::string_view>> project_files;
  for (const std::string& directory : {directories.working, directories.project}) {
    for (const auto& [name, format_name] : kProjectRegistryFiles) {
      // The report must reveal nothing about a hidden file to which a symlink leads.
      std::string path = resolve_path(join_path(directory, name)).real_path;
      if (might_exist(path) && policy.files.check_read(path).allowed)
        project_files.emplace_back(std::move(path), format_name);
    }
    if (directories.working == directories.project) break;
  }
  if (project_files.empty() || std::ranges::contains(make_registry_plan(policy, environment).targets, target))
    return std::nullopt;
  const Strings user_files =
      list_registry_files(directories.home, get_config_directory(directories), environment);
  RegistryConfig combined(user_files, environment);
  for (const auto& [path, format_name] : project_files) combined.add_file(path, format_name);
  for (const RegistryCredential& credential : combined.list_credentials()) {
    if (!std::ranges::contains(credential.hosts, target, &RegistryHost::target)) continue;
    if (const std::string_view name = find_hidden_variable(policy, credential, environment); !name.empty())
      return make_withheld_token_denial(format_text("${}", name), target,
                                        format_text("run `cordon allow env {}`", quote_shell_word(name)));
    const std::string path(credential.path);
    if (credential.variable.empty() && std::ranges::contains(user_files, path) &&
        is_trusted_registry_file(policy, path) && is_served_with_placeholders(policy, path))
      return make_withheld_token_denial(path, target,
                                        format_allow_remedy(Access::read, path, directories.home));
  }
  return std::nullopt;
} catch (const Error&) {
  return std::nullopt;  // A command can make the project's files unreadable, which costs it only this line.
}

bool can_command_replace(const Policy& policy, const std::string& path) {
  CanonicalPath resolved = resolve_path(path);
  resolved.symlinks.push_back(std::move(resolved.real_path));
  const auto is_replaceable = [&](const std::string& component) {
    const WritableRoot* root = policy.files.find_writable_root(component);
    // Even a protected file in a project is the project's, unless the project is the whole home directory.
    return root != nullptr && (!root->rule.pattern.matches_subtree(policy.settings.directories.home) ||
                               policy.files.check_write(component).allowed);
  };
  return policy.files.is_disabled() || std::ranges::any_of(resolved.symlinks, is_replaceable);
}

RegistryPlan make_registry_plan(const Policy& policy, const Strings& environment) {
  RegistryPlan plan;
  const Config config = policy.config();
  if (config.credentials.hides_only_listed_secrets()) return plan;
  const Strings all_files =
      list_registry_files(config.directories.home, get_config_directory(config.directories), environment);
  RegistryConfig unfiltered(all_files, environment);
  const Strings git_includes = unfiltered.list_git_includes(config.directories.home);
  unfiltered.add_git_includes(git_includes);
  const std::vector<RegistryCredential> all_credentials = unfiltered.list_credentials();
  if (all_credentials.empty()) return plan;

  plan.sources = select_registry_sources(policy, all_files, unfiltered, all_credentials, environment);
  RegistryConfig trusted(plan.sources.files, plan.sources.environment);
  // An included file counts only if the file that includes it does.
  plan.sources.git_includes = trusted.list_git_includes(config.directories.home);
  std::erase_if(plan.sources.git_includes, [&](const std::string& path) {
    return !is_trusted_registry_file(policy, path) || !is_served_with_placeholders(policy, path);
  });
  trusted.add_git_includes(plan.sources.git_includes);
  const auto add_to_fingerprint = [&](std::string_view text) {
    plan.fingerprint = plan.fingerprint * 31 + std::hash<std::string_view>()(text);
  };
  for (const RegistryCredential& credential : trusted.list_credentials()) {
    const std::string placeholder = credential.make_placeholder();
    if (!credential.variable.empty() && !std::ranges::contains(plan.variables, credential.variable,
                                                               &std::pair<std::string, std::string>::first)) {
      plan.variables.emplace_back(credential.variable, placeholder);
      add_to_fingerprint(placeholder);
    }
    for (const auto& [target, is_plain_http] : credential.hosts) {
      plan.targets.push_back(target);
      add_to_fingerprint(credential.secret.text);
      add_to_fingerprint(placeholder + (is_plain_http ? " http " : " https ") + target.to_string());
    }
  }
  if (plan.targets.empty()) return plan;
  plan.ca_files = list_configured_ca_files(policy, trusted, environment);
  plan.java_trust_stores = list_java_trust_stores(policy, trusted, environment);
  for (const std::string& file : plan.ca_files) add_to_fingerprint(file);
  return plan;
}

}  // namespace cordon
