#include "settings/srt.h"

#include <algorithm>
#include <cstdlib>
#include <optional>

#include "base/error.h"
#include "base/files.h"
#include "base/format.h"
#include "cli/srt_control.h"
#include "cli/subcommands.h"
#include "cli/usage.h"
#include "session/run.h"
#include "settings/base_directories.h"
#include "settings/listing.h"
#include "shell/script.h"
#include "shell/script_builder.h"

namespace cordon {
namespace {

constexpr int kSrtFailureStatus = 1;

std::string format_srt_help() {
  std::string text =
      "Run a command confined, with srt's options and settings file.\n\n"
      "Usage: cordon srt [OPTIONS] [--] PROGRAM ARG...\n"
      "       cordon srt [OPTIONS] -c STRING\n\n"
      "Options:\n";
  for (const OptionUsage& option : get_srt_options())
    text += format_text("  {:21}{}\n", join(option.names, ", ") + " " + option.value, option.help);
  return text;
}

struct SrtOptions {
  std::optional<std::string> settings_file;
  std::optional<std::string> script;
  std::optional<std::string> control_fd;
  std::string info_option;  // "--help" or "--version".
  bool debug = getenv("SRT_DEBUG") != nullptr;
  Strings command;
};

// Options end at the command's first word, so that the command keeps its own -c, -d and -s.
SrtOptions parse_srt_options(const Strings& words) {
  SrtOptions options;
  auto word = words.begin() + 1;
  const auto parse_option = [&](std::string_view name, std::optional<std::string>& value) {
    const std::string joined = std::string(name) + (name.starts_with("--") ? "=" : "");
    if (*word != name && !word->starts_with(joined)) return false;
    if (*word == name && word + 1 == words.end()) fail("{} needs a value", name);
    value = *word == name ? *++word : word->substr(joined.size());
    return true;
  };
  for (; word != words.end() && word->starts_with('-') && *word != "--"; ++word) {
    if (*word == "-d" || *word == "--debug") {
      options.debug = true;
    } else if (*word == "-h" || *word == "--help") {
      options.info_option = "--help";
    } else if (*word == "-V" || *word == "--version") {
      options.info_option = "--version";
    } else if (!parse_option("-s", options.settings_file) &&
               !parse_option("--settings", options.settings_file) && !parse_option("-c", options.script) &&
               !parse_option("--control-fd", options.control_fd)) {
      fail("unknown option {}; see `cordon srt --help`", *word);
    }
  }
  if (options.settings_file == "") fail("--settings needs a file name");
  const bool has_separator = word != words.end() && *word == "--";
  options.command.assign(word + (has_separator ? 1 : 0), words.end());
  // srt would parse a later --settings as its own option; passing it to the command would silently drop the
  // file's rules.
  const auto is_settings_option = [](const std::string& argument) {
    return argument == "--settings" || argument.starts_with("--settings=");
  };
  if (!has_separator && std::ranges::any_of(options.command, is_settings_option)) {
    fail("put --settings before the command, or -- before a command that has such an option itself");
  }
  return options;
}

std::string build_shell_command(const SrtOptions& options) {
  const Strings& command = options.command;
  if (options.script.has_value() != command.empty())
    fail("expected exactly one command: PROGRAM ARG... or -c STRING");
  if (options.script) return *options.script;
  const bool is_whole_line =
      command.size() == 1 && !(command[0].contains('/') && access(command[0].c_str(), X_OK) == 0);
  if (is_whole_line) return command[0];
  Strings quoted;
  bool may_assign = true;
  for (const std::string& word : command) {
    const size_t equals = word.find('=');
    may_assign = may_assign && equals != std::string::npos && is_identifier(word.substr(0, equals));
    quoted.push_back(may_assign ? word.substr(0, equals + 1) + quote_shell_word(word.substr(equals + 1))
                                : quote_shell_word(word));
  }
  return join(quoted, " ");
}

int run_like_srt(const SrtOptions& options) {
  if (!options.info_option.empty()) {
    if (options.info_option == "--help") print_text(format_srt_help());
    if (options.info_option == "--version") parse_command_line({options.info_option});
    return 0;
  }
  RunRequest request{.arguments = make_bash_arguments(build_shell_command(options)),
                     .releases_streams = true};
  const BaseDirectories directories = find_base_directories();
  std::optional<SrtControl> control;
  if (options.control_fd) request.host_updates = &control.emplace(*options.control_fd, directories);
  const Settings settings = load_srt_settings(directories, options.settings_file.value_or(""));
  for (const std::string& line : options.debug ? format_settings_lines(settings) : Strings())
    print_error(line);
  for (const std::string& notice : get_settings_notices(settings)) print_error(notice);
  check_syscall(setenv("SANDBOX_RUNTIME", "1", 1), "set SANDBOX_RUNTIME");
  return run_confined(settings, request);
}

}  // namespace

const std::vector<OptionUsage>& get_srt_options() {
  static const std::vector<OptionUsage> kOptions{
      {{"-s", "--settings"}, "FILE", "The settings, instead of ~/.srt-settings.json"},
      {{"-c"}, "STRING", "A command line for bash"},
      {{"--control-fd"}, "N", "Read new host lists from descriptor N, one JSON object per line"},
      {{"-d", "--debug"}, "", "Print the effective settings first"},
      {{"-V", "--version"}, "", "Print the version"},
      {{"-h", "--help"}, "", "Print this help"}};
  return kOptions;
}

int execute_srt(const CommandLine& command_line) {
  try {
    return run_like_srt(parse_srt_options(command_line.words));
  } catch (const Error& error) {
    print_error(error.what());
    return kSrtFailureStatus;
  }
}

}  // namespace cordon
