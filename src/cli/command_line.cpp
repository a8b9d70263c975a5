#include "cli/command_line.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/format.h"
#include "cli/grant_kinds.h"
#include "cli/quantities.h"
#include "cli/subcommands.h"
#include "cli/usage.h"
#include "sandbox/cache_usage.h"

namespace cordon {

namespace {

struct SettingOption {
  const char* name;
  Key key;
  const char* value_name;
  const char* help;
};

constexpr auto kSettingOptions = std::to_array<SettingOption>({
    {"--allow-write", Key::allow_write, "PATH", "Make a path writable"},
    {"--deny-write", Key::deny_write, "PATH", "Deny writes to a path or glob"},
    {"--allow-read", Key::allow_read, "PATH", "Make a hidden path readable"},
    {"--deny-read", Key::deny_read, "PATH", "Hide a path or glob"},
    {"--allow-domain", Key::allowed_domains, "HOST", "Allow a host: example.com, *.example.com:443"},
    {"--deny-domain", Key::denied_domains, "HOST", "Deny a host"},
    {"--preset", Key::presets, "NAME", "Allow the hosts of npm, pip, uv, cargo, go, maven or github"},
    {"--allow-port", Key::allow_local_ports, "N", "Reach the host's localhost:N from inside"},
    {"--publish", Key::publish_ports, "N", "Reach the sandbox's localhost:N from the host"},
    {"--env", Key::pass_variables, "NAME", "Pass a hidden variable through"},
});

// Passes each value to `handle_value` verbatim. A typed CLI11 option would split "[a,b]" and drop an empty
// value.
template <typename Handler>
CLI::Option* add_text_option(CLI::App& app, const char* name, const char* value_name, const char* help,
                             const Handler& handle_value) {
  const CLI::callback_t handle_values = [handle_value](const CLI::results_t& values) {
    for (const std::string& value : values) handle_value(value);
    return true;
  };
  return app.add_option(name, handle_values, help)->type_name(value_name);
}

void add_settings_options(CLI::App& app, CommandLine& line) {
  CommandLineSettings& settings = line.settings;
  add_text_option(app, "--settings", "FILE|JSON",
                  "Additional settings, with lower precedence than the options",
                  [&](const std::string& value) { settings.documents.push_back(value); })
      ->take_all();
  for (const SettingOption& option : kSettingOptions) {
    add_text_option(app, option.name, option.value_name, option.help, [&](const std::string& value) {
      settings.options.push_back({option.key, value, {Source::command_line, option.name}});
    })->take_all();
  }
  app.add_flag_callback(
      "--private-tmp",
      [&] {
        settings.options.push_back({Key::private_tmp, "true", {Source::command_line, "--private-tmp"}});
      },
      "Set TMPDIR to the private /tmp");
  app.add_flag("-q,--quiet", line.quiet, "Print no notices and no report of denials");
}

CLI::Option* add_script_option(CLI::App& app, CommandLine& line) {
  return add_text_option(app, "-c", "STRING", "A command line for bash", [&](const std::string& value) {
    line.script = value;
    line.arguments = {"bash", "-c", "--", value};
  });
}

void add_events_option(CLI::App& app, CommandLine& line) {
  add_text_option(app, "--events", "FILE", "Write each denial to a file, as a line of JSON",
                  [&](const std::string& value) { line.events_file = value; });
}

void add_limit_options(CLI::App& app, CommandLine& line) {
  add_text_option(app, "--memory", "SIZE", "Maximum memory use, such as 512M or 4G",
                  [&](const std::string& value) { line.limits.memory = parse_memory(value); });
  add_text_option(app, "--processes", "N", "Maximum number of processes and threads",
                  [&](const std::string& value) { line.limits.processes = parse_process_count(value); });
}

void add_session_options(CLI::App& app, CommandLine& line) {
  add_text_option(app, "--session", "NAME", "Run in a named sandbox that persists between commands",
                  [&](const std::string& value) {
                    if (value.empty()) throw CLI::ValidationError("--session needs a name");
                    line.session = value;
                  });
  add_text_option(app, "--timeout", "SECONDS",
                  "Kill the command and its descendants after this time, with status 124",
                  [&](const std::string& value) { line.limits.timeout = parse_timeout(value); });
  add_limit_options(app, line);
}

void add_session_subcommand_options(CLI::App& app, CommandLine& line) {
  add_text_option(app, "ACTION", "list|stop", "The action to perform", [&](const std::string& value) {
    if (value != "list" && value != "stop" && value != "serve")
      throw CLI::ValidationError("\"" + value + "\" is not list or stop");
    line.target = value;
  })->required();
  add_text_option(app, "NAME", "", "The session to stop",
                  [&](const std::string& value) { line.session = value; });
  app.add_flag("--all", line.all, "Stop every session of this user");
  app.add_flag("--json", line.json, "List the sessions as JSON");
}

void add_learn_options(CLI::App& app, CommandLine& line) {
  add_script_option(app, line);
  add_settings_options(app, line);
  app.footer("The command is `-- PROGRAM ARG...` after the options, or `-c STRING`.");
}

void add_run_options(CLI::App& app, CommandLine& line) {
  add_session_options(app, line);
  add_learn_options(app, line);
  add_events_option(app, line);
}

void add_check_options(CLI::App& app, CommandLine& line) {
  add_script_option(app, line)->required();
  app.add_flag("--dangerously-disable-sandbox", line.unsandboxed,
               "Request approval to run the command outside the sandbox");
  add_settings_options(app, line);
}

void add_bash_options(CLI::App& app, CommandLine& line) {
  add_session_options(app, line);
  add_check_options(app, line);
  add_events_option(app, line);
}

void add_why_options(CLI::App& app, CommandLine& line) {
  add_text_option(app, "ACCESS", "read|write|connect", "The kind of access", [&](const std::string& value) {
    for (const Access access : {Access::read, Access::write, Access::connect}) {
      line.access = access;
      if (get_access_name(access) == value) return;
    }
    throw CLI::ValidationError("\"" + value + "\" is not read, write or connect");
  })->required();
  add_text_option(app, "TARGET", "PATH", "A path, HOST[:PORT] or a URL", [&](const std::string& value) {
    line.target = value;
  })->required();
  add_settings_options(app, line);
}

void add_listing_options(CLI::App& app, CommandLine& line) {
  app.add_flag("--json", line.json, "Print JSON");
  add_settings_options(app, line);
}

void add_trust_options(CLI::App& app, CommandLine& line) {
  app.add_flag("--revoke", line.revoke, "Delete all accepted and declined grants for this project");
}

void add_allow_options(CLI::App& app, CommandLine& line) {
  Strings kind_names;
  for (const GrantKind& kind : get_grant_kinds()) kind_names.emplace_back(kind.name);
  add_text_option(
      app, "KIND", join(kind_names, "|").c_str(), "What to grant",
      [&line, kind_names](const std::string& value) {
        line.grant_kind = find_grant_kind(value);
        if (line.grant_kind == nullptr)
          throw CLI::ValidationError(format_text("\"{}\" is not one of {}", value, join(kind_names, ", ")));
      })
      ->required();
  add_text_option(app, "TARGET", "PATH", "A path, or the name of a variable", [&](const std::string& value) {
    if (value.empty()) throw CLI::ValidationError("TARGET is empty");
    line.target = value;
  })->required();
  add_text_option(
      app, "--scope", "session|project|user",
      "Grant to this project's running sessions, to this project (the default), or to all your projects",
      [&](const std::string& value) {
        if (value != "session" && value != "project" && value != "user")
          throw CLI::ValidationError("\"" + value + "\" is not session, project or user");
        line.grant_source = value == "session" ? Source::command_line
                            : value == "user"  ? Source::user
                                               : Source::local;
      });
  app.add_flag("--glob", line.is_glob, "Treat the wildcards in the path as a pattern");
  app.add_flag("--revoke", line.revoke, "Remove the grant");
}

void add_log_options(CLI::App& app, CommandLine& line) {
  add_text_option(app, "-n,--max-count", "N", "Show the last N commands; 20 by default, and 0 for all",
                  [&](const std::string& value) {
                    const auto count = parse_number(value);
                    if (!count) throw CLI::ValidationError("--max-count needs a number");
                    line.journal.max_entry_count = *count;
                  });
  app.add_flag("--json", line.journal.is_json, "Print JSON, with every changed file");
}

void add_diff_options(CLI::App& app, CommandLine& line) {
  add_text_option(
      app, "ID", "N", "A command from `cordon log`; by default the last that changed anything",
      [&](const std::string& value) {
        line.journal.id = parse_number(value);
        if (!line.journal.id)
          throw CLI::ValidationError("\"" + value + "\" is not a command's id; put -- before paths");
      });
  add_settings_options(app, line);
  app.footer("After `--`, paths select the changes at or below them.");
}

void add_undo_options(CLI::App& app, CommandLine& line) {
  JournalOptions& options = line.journal;
  app.add_flag("--since", options.includes_later, "Also revert all later commands");
  app.add_flag_callback("-y,--yes", [&] { options.consent = UndoConsent::given; }, "Do not ask");
  // Callbacks run in this order, so --dry-run overrides --yes.
  app.add_flag_callback(
      "--dry-run", [&] { options.consent = UndoConsent::dry_run; }, "Only show what would be done");
  app.add_flag("--force", options.is_forced,
               "Revert paths that have changed since, and leave those that cannot be reverted");
  add_diff_options(app, line);
}

void add_mcp_options(CLI::App& app, CommandLine& line) {
  add_limit_options(app, line);
  add_settings_options(app, line);
}

void add_hook_options(CLI::App& app, CommandLine& line) {
  const auto add_hook_option = [&](const char* name, std::string& field, const char* help) {
    return add_text_option(app, name, "claude|codex", help,
                           [&field](const std::string& value) { field = value; });
  };
  add_hook_option("--print", line.hook.print, "Print the configuration for an agent");
  add_hook_option("--install", line.hook.install, "Add the configuration to the agent's user settings");
  add_mcp_options(app, line);
  // Hidden options, only for the commands that the hook generates.
  add_hook_option("--run", line.hook.run, "")->group("");
  add_hook_option("--call", line.hook.call, "")->group("");
  add_hook_option("--conversation", line.hook.conversation, "")->group("");
  add_hook_option("--project", line.hook.project, "")->group("");
  add_hook_option("--folder", line.hook.directory, "")->group("");
  add_script_option(app, line)->group("");
  app.add_flag("--zsh", line.hook.zsh)->group("");
}

struct Subcommand {
  std::string_view name;
  const char* help;
  void (*add_options)(CLI::App&, CommandLine&);
  int (*run)(const CommandLine&);
};

const auto kSubcommands = std::to_array<Subcommand>({
    {"run", "Run a command confined", add_run_options, execute_run},
    {"bash", "An agent's Bash tool: decide, prompt if needed, and run", add_bash_options, execute_bash},
    {"check", "Print what `cordon bash` would decide, as JSON", add_check_options, execute_check},
    {"panel", "Choose the mode and see the settings, on one screen", add_settings_options, execute_panel},
    {"doctor", "Test each enforcement layer on this host, and flag risky grants", add_listing_options,
     execute_doctor},
    {"why", "Show the rule that decides a read, write or connection", add_why_options, execute_why},
    {"allow", "Grant a path or a variable: save the setting and trust it", add_allow_options, execute_allow},
    {"learn", "Run a command, and propose the settings that it needs", add_learn_options, execute_learn},
    {"log", "List this project's recent commands, and what each changed and reached", add_log_options,
     execute_log},
    {"diff", "Show what a command changed", add_diff_options, execute_diff},
    {"undo", "Revert what a command changed", add_undo_options, execute_undo},
    {"session", "List or stop the sandboxes that --session keeps", add_session_subcommand_options,
     execute_session},
    {"config", "Show the resolved settings and where each came from", add_listing_options, execute_config},
    {"trust", "Accept the grants in this project's settings files", add_trust_options, execute_trust},
    {"mcp", "Serve the Bash tool over MCP, on standard input and output", add_mcp_options, execute_mcp},
    {"hook", "Claude Code's hook; --install sets up Claude Code or Codex", add_hook_options, execute_hook},
    {"srt", "Run a command with srt's options and settings file", nullptr, execute_srt},
});

bool takes_program(const Subcommand& subcommand) {
  return subcommand.name == "run" || subcommand.name == "learn";
}

std::string format_overview() {
  std::string text =
      "cordon runs shell commands in a sandbox.\n\nUsage: cordon SUBCOMMAND [OPTIONS]\n\nSubcommands:\n";
  for (const Subcommand& subcommand : kSubcommands) {
    text += format_text("  {:8}{}\n", subcommand.name, subcommand.help);
  }
  return text + "\n`cordon SUBCOMMAND --help` lists the options; `cordon --version` prints the version.\n";
}

// Removes and returns the arguments after `--`. They bypass the parser, so they are preserved byte for byte.
Strings extract_program_arguments(Strings& words) {
  const auto separator = std::find(words.begin(), words.end(), "--");
  if (separator == words.end()) return {};
  Strings program(std::make_move_iterator(separator + 1), std::make_move_iterator(words.end()));
  words.erase(separator, words.end());
  return program;
}

OptionUsage describe_option(const CLI::Option& option) {
  OptionUsage usage{{},
                    option.get_expected_max() == 0 ? "" : option.get_type_name(),
                    option.get_description(),
                    option.get_multi_option_policy() == CLI::MultiOptionPolicy::TakeAll,
                    option.get_required()};
  for (const std::string& name : option.get_snames()) usage.names.push_back("-" + name);
  for (const std::string& name : option.get_lnames()) usage.names.push_back("--" + name);
  if (usage.names.empty()) usage.names.push_back(option.get_name(true));
  return usage;
}

}  // namespace

std::vector<SubcommandUsage> describe_subcommands() {
  std::vector<SubcommandUsage> usages;
  for (const Subcommand& subcommand : kSubcommands) {
    SubcommandUsage& usage = usages.emplace_back();
    usage = {std::string(subcommand.name), subcommand.help};
    usage.takes_program = subcommand.add_options == nullptr || takes_program(subcommand);
    if (subcommand.add_options == nullptr) {
      usage.options = get_srt_options();
      continue;
    }
    CommandLine unused;
    CLI::App app;
    subcommand.add_options(app, unused);
    for (const CLI::Option* option : app.get_options()) {
      if (option->get_group().empty()) continue;
      (option->nonpositional() ? usage.options : usage.operands).push_back(describe_option(*option));
    }
  }
  return usages;
}

std::optional<CommandLine> parse_command_line(Strings words) {
  if (words.empty()) fail("expected a subcommand, as in `cordon run -- make`; `cordon --help` lists them");
  const std::string name = words[0];
  if (name == "--help" || name == "-h" || name == "help" || name == "--version") {
    print_text(name == "--version" ? "cordon " CORDON_VERSION "\n" : format_overview());
    return std::nullopt;
  }
  if (name == kExpirySubcommand)
    return CommandLine{.subcommand = execute_expire_caches, .words = std::move(words)};
  const auto* subcommand = std::find_if(kSubcommands.begin(), kSubcommands.end(),
                                        [&](const Subcommand& candidate) { return candidate.name == name; });
  if (subcommand == kSubcommands.end()) fail("unknown subcommand \"{}\"; `cordon --help` lists them", name);

  CommandLine line{subcommand->run};
  if (subcommand->add_options == nullptr)
    return CommandLine{.subcommand = subcommand->run, .words = std::move(words)};
  const bool has_program = takes_program(*subcommand);
  Strings program = has_program ? extract_program_arguments(words) : Strings();
  if (name == "diff" || name == "undo") line.journal.paths = extract_program_arguments(words);
  // Builds a parser only for the selected subcommand, and only if it has options to parse, because this runs
  // on every launch.
  if (words.size() > 1 || !has_program) {
    line.words = words;
    CLI::App app(subcommand->help, "cordon " + name);
    subcommand->add_options(app, line);
    try {
      app.parse(Strings(words.rbegin(), words.rend() - 1));
    } catch (const CLI::CallForHelp&) {
      print_text(app.help());
      return std::nullopt;
    } catch (const CLI::ParseError& error) {
      const bool lacks_separator = has_program && error.get_name() == "ExtrasError" && program.empty();
      fail("{}; {}see `cordon {} --help`", error.what(),
           lacks_separator ? "put -- before the program, or " : "", name);
    }
  }
  if (has_program && program.empty() == line.arguments.empty()) {
    fail("expected exactly one command: `cordon {0} -- PROGRAM ARG...` or `cordon {0} -c STRING`", name);
  }
  if (!program.empty()) line.arguments = std::move(program);
  return line;
}

}  // namespace cordon
