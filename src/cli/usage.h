// The command-line interface described as data, from which the manual pages and shell completions are
// generated.
#pragma once

#include <string>
#include <vector>

#include "base/text.h"

namespace cordon {

struct OptionUsage {
  Strings names;      // Including dashes, short name first.
  std::string value;  // A placeholder such as PATH or HOST, choices as in "a|b", or empty for a flag.
  std::string help;
  bool is_repeatable = false;
  bool is_required = false;
};

struct SubcommandUsage {
  std::string name;
  std::string help;
  std::vector<OptionUsage> options;
  std::vector<OptionUsage> operands;  // Each has one name, such as TARGET.
  bool takes_program = false;
};

// Extracts the descriptions from the option parser. Hidden options are omitted.
std::vector<SubcommandUsage> describe_subcommands();

const std::vector<OptionUsage>& get_srt_options();

}  // namespace cordon
