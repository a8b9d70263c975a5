// Estimates whether a line that the parser does not fully support could run the command that a rule names.
// This is a heuristic, so it is used only for lines that run in the sandbox.
#pragma once

#include <set>
#include <string>
#include <string_view>

#include "shell/script.h"

namespace cordon {

class DynamicCode {
 public:
  // Resolves the variables in the dynamic words of `script` to their values, from `line` and from this
  // process's environment.
  DynamicCode(std::string_view line, const Script& script);

  // Returns whether the line could run a command that the Bash rule `pattern` matches.
  bool could_match(std::string_view pattern) const;

 private:
  void add_text(std::string_view text, bool expands_globs, int depth = 0);
  void check_for_shell(std::string_view value);
  void resolve_variable(const std::string& name);
  bool could_produce_keyword(std::string_view keyword, bool is_fragment) const;

  const Script& script_;
  std::string searched_text_;  // The line and the inherited values, without quotes and in lower case.
  std::set<std::string> assembled_names_;  // See `ShellText`.
  Strings pending_variables_;
  size_t scanned_bytes_ = 0;
  bool has_dynamic_program_ = false;
  bool trims_variables_ = false;
  bool reads_input_ = false;
  bool is_opaque_ = false;  // The line could run any command.
};

}  // namespace cordon
