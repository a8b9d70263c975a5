// A lexical scan of shell text for expansions. Unlike the parser, the scan accepts any text and ignores
// quoting.
#pragma once

#include <string_view>

#include "base/text.h"

namespace cordon {

struct ShellText {
  Strings variables;       // Names of the expanded variables. Any positional parameter is "@".
  Strings substitutions;   // The code in each $(...) and `...`.
  Strings default_values;  // The y in each ${x:-y}.
  // A lower-case glob for each word whose last path component is assembled at run time: "*do" for ${x}do.
  // Omits a component that is a single plain expansion.
  Strings assembled_names;
  bool trims_variables = false;  // The text takes a substring of a value, as in ${x%y} or ${x:1}.
};

// If `expands_globs` is true, wildcards and brace lists count as expansions.
ShellText scan_shell_text(std::string_view text, bool expands_globs);

}  // namespace cordon
