// The parsed command line as plain values, so that only one source file depends on the option parser.
#pragma once

#include <optional>
#include <string>

#include "base/text.h"
#include "policy/events.h"
#include "protocol/journal_request.h"
#include "settings/load.h"
#include "supervisor/limits.h"

namespace cordon {

struct GrantKind;

struct CommandLine {
  int (*subcommand)(const CommandLine&) = nullptr;
  CommandLineSettings settings;
  Strings words;  // The subcommand and its options, unparsed.

  Strings arguments;        // For `run`: the arguments after `--`, or bash with the -c string.
  std::string script;       // -c
  std::string events_file;  // --events
  bool quiet = false;
  std::string session;
  Limits limits;
  bool all = false;
  bool unsandboxed = false;  // --dangerously-disable-sandbox
  bool json = false;
  bool revoke = false;

  struct {
    std::string print;  // An agent's name.
    std::string install;
    // "inside" or "outside". This and the following fields appear only in commands that the hook generates.
    std::string run;
    std::string conversation;
    std::string project;
    std::string directory;
    bool zsh = false;
    std::string call;  // The id of a stored call, which holds the other arguments.
  } hook;

  Access access = Access::read;  // For `why`.
  std::string target;

  // For `allow`. A session's grants rank as the command line.
  const GrantKind* grant_kind = nullptr;
  Source grant_source = Source::local;
  bool is_glob = false;

  JournalOptions journal;  // For `log`, `diff` and `undo`.
};

// `words` excludes the program name. Returns nullopt after printing the help or the version. Throws on a
// usage error.
std::optional<CommandLine> parse_command_line(Strings words);

}  // namespace cordon
