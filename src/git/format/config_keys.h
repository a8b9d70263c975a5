// Classifies git configuration keys: which are safe to change, and which name files that git executes or
// reads as configuration.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "git/format/config.h"

namespace cordon {

struct UnsafeConfigChange {
  std::string reason;
  std::string remedy = "make this change outside the sandbox";
};

// Returns nullopt if `new_text` differs from `old_text` only in allowlisted keys.
std::optional<UnsafeConfigChange> validate_git_config(std::string_view old_text, std::string_view new_text);

struct GitReference {
  enum class Kind {
    hooks,    // A hooks directory, relative to the worktree.
    include,  // A config file, relative to the file that includes it.
    program,  // A word of a command line that may be a path, relative to the worktree.
  };
  Kind kind;
  std::string path;
};

std::vector<GitReference> find_path_references(const GitSetting& setting);

}  // namespace cordon
