// A bash command line, split into the commands that it may run. Splitting has no side effects and performs no
// expansion.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"

namespace cordon {

struct Word {
  enum class Kind {
    literal,
    in_unknown_directory,  // One argument whose last path component is literal: ~/bin/tool, "$dir/tool".
    single_unknown,        // Exactly one argument: "$x".
    any,                   // Any number of arguments: $x, *.c, {a,b}.
  };

  std::string text;    // Quotes removed, expansions unevaluated.
  std::string source;  // The original source text.
  Kind kind = Kind::literal;

  bool is_literal() const { return kind == Kind::literal; }
  bool equals_literal(std::string_view value) const { return is_literal() && text == value; }
  bool may_be_option() const;
};

struct SimpleCommand {
  enum class Role {
    direct,    // Run by the command line, possibly through wrappers.
    wrapper,   // Only modifies how the following direct command runs: timeout, nice.
    indirect,  // Run by another command: sh -c, env, xargs.
  };

  std::vector<Word> assignments;
  std::vector<Word> words;    // Empty for a bare assignment or redirection.
  std::vector<Word> outputs;  // Targets of output redirections, except /dev/null.
  bool has_input_file = false;
  Role role = Role::direct;
  int chain_id = 0;                 // Commands separated only by && have the same ID.
  bool is_output_captured = false;  // By a pipe or a command substitution.
  bool is_script_file = false;      // The first word is a script file that a shell reads.

  // Returns the basename of the program, or "".
  std::string_view program_name() const;
};

struct Script {
  static constexpr size_t kMaxBytes = 128 << 10;  // The kernel's size limit for one execve argument.
  static constexpr size_t kMaxCommands = 4096;
  static constexpr int kMaxDepth = 32;
  // The key in `variable_values` for here-strings and here-documents.
  static constexpr std::string_view kInputVariable = "<";

  std::vector<SimpleCommand> commands;
  // The reason that the line may run a command missing from `commands`; empty if the line was fully analysed.
  std::string unsupported_reason;
  bool has_redirection = false;  // Duplicating an fd, as in 2>&1, does not count.
  bool has_substitution = false;
  bool defines_names = false;  // The line sets a variable or defines a function.

  // The remaining members describe a line that has an `unsupported_reason`, for `DynamicCode`.
  enum class Coverage {
    complete,
    partial,  // Some syntax is not supported, so commands may be missing.
    none,     // The line is incomplete or exceeds a limit.
  } coverage = Coverage::complete;
  bool runs_input = false;  // The line executes text from a pipe or standard input.
  Strings dynamic_scripts;  // Source text of each script that contains an expansion, as in eval "$x".
  // Source text of each value that the line assigns, by variable name. nullopt means that the value comes
  // from input, as with `read`.
  std::multimap<std::string, std::optional<std::string>, std::less<>> variable_values;
};

Script split_script(std::string_view line);

// Returns the argv that passes `line` to bash unchanged.
inline Strings make_bash_arguments(const std::string& line) {
  return {"bash", "-c", "--", line};
}

// Returns whether `name` is by convention local to a script, so that setting it affects no program.
bool is_private_variable(std::string_view name);

}  // namespace cordon
