#include "permissions/dynamic_code.h"

#include <fnmatch.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <set>
#include <span>

#include "base/paths.h"
#include "base/word_list.h"
#include "shell/script_builder.h"
#include "shell/shell_text.h"

namespace cordon {
namespace {

// Programs that print, decode or download arbitrary text. If their output is executed, it could be any
// command.
constexpr std::string_view kTextGenerators =
    "echo printf yes rev tr sed awk cut paste base32 base64 basenc xxd od uudecode iconv openssl gzip gunzip "
    "zcat xz bzip2 zstd curl wget perl python python3 node ruby php jq";
constexpr std::string_view kEvaluators = "eval source sh bash dash ash ksh zsh fish xargs";

// Bounds the work on a line that is crafted to be slow; such a line counts as opaque.
constexpr size_t kMaxScannedBytes = 8 * Script::kMaxBytes;

bool is_word_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
}

// Returns the runs of letters, digits and underscores in `text`.
std::vector<std::string_view> split_words(std::string_view text) {
  std::vector<std::string_view> words;
  for (auto end = text.begin(); end != text.end();) {
    const auto start = std::find_if(end, text.end(), is_word_character);
    end = std::find_if_not(start, text.end(), is_word_character);
    if (start != end) words.emplace_back(start, end);
  }
  return words;
}

bool contains_any_word(std::string_view text, std::string_view word_list) {
  return std::ranges::any_of(split_words(text), [&](std::string_view word) {
    const bool is_file_extension = text.substr(0, word.data() - text.data()).ends_with('.');
    return !is_file_extension && has_word(word_list, word);
  });
}

// Removes quoting and converts to lower case, so that s'u'd\o becomes sudo.
std::string normalize_text(std::string_view text) {
  std::string result;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text.substr(i).starts_with("\\\n")) {
      ++i;
    } else if (!has_character("'\"\\", text[i])) {
      result += text[i];
    }
  }
  return to_ascii_lower(result);
}

// Returns whether `program` is a variable such as $tool, by convention local to the script, that neither
// `script` nor the environment sets.
bool is_unset_private_variable(const Word& program, const Script& script) {
  if (!program.text.starts_with('$')) return false;
  const std::string name = program.text.substr(1);
  return is_identifier(name) && is_private_variable(name) && !script.variable_values.contains(name) &&
         getenv(name.c_str()) == nullptr;
}

bool generates_captured_text(const SimpleCommand& command) {
  return command.is_output_captured && has_word(kTextGenerators, command.program_name());
}

}  // namespace

DynamicCode::DynamicCode(std::string_view line, const Script& script)
    : script_(script),
      searched_text_(to_ascii_lower(line) + '\n' + normalize_text(line)),
      reads_input_(script.runs_input) {
  is_opaque_ = script.coverage == Script::Coverage::none;
  if (script.coverage == Script::Coverage::partial) {
    is_opaque_ = contains_any_word(normalize_text(line), kEvaluators);
    add_text(line, false);
  }
  for (const SimpleCommand& command : script.commands) {
    if (command.words.empty() || command.words[0].is_literal() || command.is_script_file) continue;
    is_opaque_ |= is_unset_private_variable(command.words[0], script);
    add_text(command.words[0].source, true);
    has_dynamic_program_ |= get_basename(command.words[0].text).find_first_of("$`") != std::string_view::npos;
  }
  for (const std::string& text : script.dynamic_scripts) add_text(text, false);
  std::set<std::string> resolved;
  if (reads_input_) pending_variables_.emplace_back(Script::kInputVariable);
  while (!pending_variables_.empty()) {
    const std::string name = std::move(pending_variables_.back());
    pending_variables_.pop_back();
    if (resolved.insert(name).second) resolve_variable(name);
  }
  is_opaque_ |= reads_input_ && std::ranges::any_of(script.commands, generates_captured_text);
}

void DynamicCode::add_text(std::string_view text, bool expands_globs, int depth) {
  scanned_bytes_ += text.size();
  is_opaque_ |= scanned_bytes_ > kMaxScannedBytes || depth > Script::kMaxDepth;
  if (is_opaque_) return;
  const ShellText scanned = scan_shell_text(text, expands_globs);
  trims_variables_ |= scanned.trims_variables;
  assembled_names_.insert_range(scanned.assembled_names);
  pending_variables_.append_range(scanned.variables);
  for (const std::string& value : scanned.default_values) add_text(value, expands_globs, depth + 1);
  for (const std::string& code : scanned.substitutions) {
    const Script inner = split_script(code);
    is_opaque_ |= !inner.unsupported_reason.empty() ||
                  std::ranges::any_of(inner.commands, [](const SimpleCommand& command) {
                    return has_word(kTextGenerators, command.program_name());
                  });
    add_text(code, false, depth + 1);
  }
}

// A dynamic program name that resolves to a shell could execute its arguments or its stdin.
void DynamicCode::check_for_shell(std::string_view value) {
  if (!has_dynamic_program_ || !contains_any_word(normalize_text(get_basename(value)), kEvaluators)) return;
  reads_input_ = true;
  pending_variables_.insert(pending_variables_.end(), {"@", std::string(Script::kInputVariable)});
}

void DynamicCode::resolve_variable(const std::string& name) {
  if (name == "@") {
    // The positional parameters could be any command's arguments.
    for (const SimpleCommand& command : script_.commands) {
      for (const Word& word : command.words) add_text(word.source, false);
    }
    return;
  }
  // In $HOME/bin/tool the inherited value is only a directory, so it is not searched.
  const char* inherited =
      has_dynamic_program_ || !script_.dynamic_scripts.empty() ? getenv(name.c_str()) : nullptr;
  if (inherited != nullptr) {
    searched_text_ += '\n' + normalize_text(inherited);
    check_for_shell(inherited);
  }
  for (auto [entry, end] = script_.variable_values.equal_range(name); entry != end; ++entry) {
    if (!entry->second) {
      reads_input_ = true;
      pending_variables_.emplace_back(Script::kInputVariable);
    } else if (name == Script::kInputVariable) {
      // The parser has not analysed this text as code.
      is_opaque_ |= contains_any_word(normalize_text(*entry->second), kEvaluators);
      add_text(*entry->second, false);
    } else {
      add_text(*entry->second, true);
      check_for_shell(*entry->second);
    }
  }
}

bool DynamicCode::could_produce_keyword(std::string_view keyword, bool is_fragment) const {
  const std::string_view text = searched_text_;
  for (size_t index = text.find(keyword); index != std::string_view::npos;
       index = text.find(keyword, index + 1)) {
    const size_t end = index + keyword.size();
    const bool is_whole_word = (index == 0 || !is_word_character(text[index - 1])) &&
                               (end == text.size() || !is_word_character(text[end]));
    if (is_whole_word || is_fragment || trims_variables_) return true;
  }
  return std::ranges::any_of(assembled_names_, [name = std::string(keyword)](const std::string& glob) {
    return fnmatch(glob.c_str(), name.c_str(), 0) == 0;
  });
}

bool DynamicCode::could_match(std::string_view pattern) const {
  if (is_opaque_) return true;
  const std::string lower_pattern = to_ascii_lower(pattern);
  const std::string_view text = lower_pattern;
  const std::vector<std::string_view> keywords = split_words(text);
  // In `$GIT push`, a file that the shell has sourced could set the variable, so the program name is not
  // required.
  const auto names = split(text, ' ');
  const bool has_subcommand =
      names.size() > 1 && is_identifier(names[0]) && get_identifier_length(names[1]) > 0;
  const auto required = std::span(keywords).subspan(has_dynamic_program_ && has_subcommand ? 1 : 0);
  return std::ranges::all_of(required, [&](std::string_view keyword) {
    const size_t start = keyword.data() - text.data();
    const bool is_fragment =
        text.substr(0, start).ends_with('*') || text.substr(start + keyword.size()).starts_with('*');
    return could_produce_keyword(keyword, is_fragment);
  });
}

}  // namespace cordon
