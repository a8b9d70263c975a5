// The table of what `cordon allow` can grant.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "policy/events.h"
#include "policy/policy.h"

namespace cordon {

struct GrantTarget {
  std::string value;     // As written to a settings file.
  std::string resolved;  // As the policy sees it: for a path, the real path, followed by any glob.
  // A symlink in the path that a sandboxed command could have created, or "".
  std::string writable_symlink;
};

struct GrantKind {
  std::string_view name;  // The first operand.
  Key key;                // The list that receives the grant.
  // Throws if `operand` is invalid.
  GrantTarget (*parse_target)(const Policy& policy, const std::string& operand, bool is_glob);
  AccessDecision (*check_access)(const Policy& policy, const std::string& resolved_target);
  // The name of a kind that this one depends on. It is granted too if the access would stay denied.
  std::string_view prerequisite;
};

std::span<const GrantKind> get_grant_kinds();
const GrantKind* find_grant_kind(std::string_view name);

}  // namespace cordon
