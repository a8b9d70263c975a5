#include "cli/grant_kinds.h"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "base/error.h"
#include "base/files.h"
#include "base/paths.h"
#include "base/spawn.h"
#include "cli/subcommands.h"
#include "policy/fs/private_paths.h"
#include "settings/expand.h"
#include "settings/parse.h"

namespace cordon {
namespace {

GrantTarget parse_path_target(const Policy& policy, const std::string& operand, bool is_glob) {
  const BaseDirectories& directories = policy.settings.directories;
  const bool is_home_relative = operand == "~" || operand.starts_with("~/");
  const std::string path =
      is_home_relative ? directories.home + operand.substr(1) : join_path(directories.working, operand);
  // The entry keeps the path's symlinks, which a command needs as well. Only ".." cannot be normalized
  // without resolving them.
  const bool has_parent_component = std::ranges::contains(split(path, '/'), "..");
  GrantTarget target;
  Strings symlinks;
  if (is_glob) {
    target.value = is_home_relative
                       ? operand
                       : join_path(format_literal_path(directories.working, directories.home), operand);
    const Origin origin{Source::command_line, "--glob"};
    const Entry entry =
        expand_entries({{Key::allow_read, validate_value(Key::allow_read, target.value, origin), origin}},
                       "/", directories)
            .at(0);
    target.resolved = entry.get_resolved_value();
    symlinks = entry.path.symlinks;
  } else {
    CanonicalPath canonical = resolve_path(path);
    target = {format_literal_path(has_parent_component ? canonical.real_path : normalize_path(path),
                                  directories.home),
              canonical.real_path};
    symlinks = std::move(canonical.symlinks);
  }
  for (const std::string& symlink_path : symlinks) {
    const WritableRoot* root = policy.files.find_writable_root(symlink_path);
    // Commands that start elsewhere in the project, and each running sandbox, can write more than this policy
    // says.
    const bool is_in_project =
        is_within(symlink_path, directories.project) && !is_within(directories.home, directories.project);
    if ((root != nullptr && root->kind != WritableRoot::Kind::ephemeral) || is_in_project ||
        std::ranges::any_of(split(symlink_path, '/'), is_sandbox_temp_name))
      target.writable_symlink = symlink_path;
  }
  return target;
}

// No message repeats `operand`, which may be a secret.
GrantTarget parse_variable_target(const Policy& /*policy*/, const std::string& operand, bool is_glob) {
  const auto has_operand_as_value = [&](std::string_view assignment) {
    return assignment.substr(assignment.find('=') + 1) == operand;
  };
  if (is_glob || operand.find_first_of("=$*?[ \t\r\n") != std::string::npos ||
      (getenv(operand.c_str()) == nullptr &&
       std::ranges::any_of(get_process_environment(), has_operand_as_value)))
    fail("expected the name of one variable, without a $, a wildcard or its value");
  return {operand, operand};
}

template <Access access>
AccessDecision check_path_access(const Policy& policy, const std::string& path) {
  AccessDecision decision = predict_access(policy, access, path).decision;
  // A write to the project's private version is not what a grant is for.
  return access == Access::write && decision.rule_id == RuleId::private_directory
             ? policy.files.check_write(path)
             : decision;
}

AccessDecision check_variable_access(const Policy& policy, const std::string& name) {
  for (const HiddenVariableSetting& deny : policy.config().credentials.list_hidden_variables()) {
    if (fnmatch(deny.text().c_str(), name.c_str(), 0) == 0)
      return {RuleId::credentials, false, deny.describe(), deny.origin().describe()};
  }
  return {RuleId::credentials, !policy.variables.is_hidden(name), "secret variables are hidden",
          Origin{}.describe()};
}

constexpr auto kGrantKinds = std::to_array<GrantKind>({
    {"read", Key::allow_read, parse_path_target, check_path_access<Access::read>},
    {"write", Key::allow_write, parse_path_target, check_path_access<Access::write>, "read"},
    {"env", Key::pass_variables, parse_variable_target, check_variable_access},
});

}  // namespace

std::span<const GrantKind> get_grant_kinds() {
  return kGrantKinds;
}

const GrantKind* find_grant_kind(std::string_view name) {
  const auto* found = std::ranges::find(kGrantKinds, name, &GrantKind::name);
  return found == kGrantKinds.end() ? nullptr : found;
}

}  // namespace cordon
