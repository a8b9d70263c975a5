// Builds a Script from the parser's results for a command line and its nested scripts.
#pragma once

#include <algorithm>
#include <set>
#include <string>
#include <string_view>

#include "shell/script.h"

namespace cordon {

// Thrown when the parser cannot continue. Results collected before the error remain valid.
struct ParseError {
  std::string cause;
  Script::Coverage coverage = Script::Coverage::partial;
};

// In arithmetic, bash evaluates a variable's value as code: with x='a[$(p)]', $((x)) runs p. A line is
// therefore supported only if it assigns nothing but numbers to the variables that it uses in arithmetic.
class ScriptBuilder {
 public:
  enum class Value { number, text, array };

  // RAII increment of the nesting depth.
  class NestingScope {
   public:
    explicit NestingScope(ScriptBuilder& builder);
    NestingScope(const NestingScope&) = delete;
    NestingScope& operator=(const NestingScope&) = delete;
    ~NestingScope() { --builder_.depth_; }

   private:
    ScriptBuilder& builder_;
  };

  void add_command(SimpleCommand command);
  void mark_unsupported(std::string_view cause);

  void record_assignment(std::string_view name, Value value);
  // Records a variable that is set without NAME=VALUE syntax, as by `for` and `read`.
  void record_implied_assignment(std::string_view name, Value value, SimpleCommand::Role role);
  // `declare` parses the value a second time if the variable is an array.
  void record_declaration(std::string_view name);
  void record_arithmetic_use(std::string_view name);

  // `assignment` is the source text of NAME=VALUE or NAME+=VALUE.
  void record_assigned_value(std::string_view assignment);
  // `source` is nullopt if the value comes from input.
  void record_value(std::string_view name, std::optional<std::string> source);
  void record_dynamic_script(std::string source) { script_.dynamic_scripts.push_back(std::move(source)); }
  void record_input_script() { script_.runs_input = true; }
  void reduce_coverage(Script::Coverage coverage) { script_.coverage = std::max(script_.coverage, coverage); }
  size_t get_command_count() const { return script_.commands.size(); }
  // Marks all commands at or after `first_index`.
  void mark_output_captured(size_t first_index);

  void record_redirection() { script_.has_redirection = true; }
  void record_substitution() { script_.has_substitution = true; }
  void record_function() { script_.defines_names = true; }
  void break_chain() { ++chain_id_; }

  Script build_script();

 private:
  Script script_;
  int depth_ = 0;
  int chain_id_ = 0;
  std::set<std::string, std::less<>> text_variables_, array_variables_, declared_variables_,
      arithmetic_variables_;
};

// Returns the length of the variable name at the start of `text`, or 0.
size_t get_identifier_length(std::string_view text);
bool is_identifier(std::string_view text);

// Returns NAME if `word` is NAME=VALUE or NAME+=VALUE, else "".
std::string_view get_assigned_name(std::string_view word);

// Returns whether `text` is digits, a single arithmetic expansion, or a range such as {1..5}.
bool is_numeric_word(std::string_view text);

}  // namespace cordon
