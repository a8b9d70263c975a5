#include "git/format/lfs.h"

#include <algorithm>
#include <cctype>
#include <string>

#include "base/word_list.h"

namespace cordon {
namespace {

bool consume_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

// The hook's error message differs between git-lfs releases, so accept any text that the shell cannot expand
// inside double quotes.
void consume_hook_message(std::string_view& text) {
  while (!text.empty()) {
    if (consume_prefix(text, "\\n")) continue;
    if (std::isalnum(static_cast<unsigned char>(text[0])) == 0 && !has_character(" .,'-/()", text[0])) return;
    text.remove_prefix(1);
  }
}

}  // namespace

bool is_lfs_hook_name(std::string_view name) {
  return has_word("pre-push post-checkout post-commit post-merge", name);
}

bool is_standard_lfs_hook(std::string_view name, std::string_view text) {
  if (!is_lfs_hook_name(name) ||
      !consume_prefix(text, "#!/bin/sh\ncommand -v git-lfs >/dev/null 2>&1 || { ") ||
      (!consume_prefix(text, R"(echo >&2 ")") && !consume_prefix(text, R"(printf >&2 "\n%s\n\n" ")"))) {
    return false;
  }
  consume_hook_message(text);
  return text == "\"; exit 2; }\ngit lfs " + std::string(name) + " \"$@\"\n";
}

bool is_standard_lfs_filter(std::string_view name, std::string_view value) {
  if (name == "clean") return value == "git-lfs clean -- %f";
  if (name == "smudge") return value == "git-lfs smudge -- %f" || value == "git-lfs smudge --skip -- %f";
  if (name == "process") return value == "git-lfs filter-process" || value == "git-lfs filter-process --skip";
  return name == "required";
}

}  // namespace cordon
