#include "supervisor/command_log.h"

#include "policy/build_policy.h"

namespace cordon {

void install_approved_updates(const Settings& settings, CommandResult& result, EventSink& sink) {
  const Policy policy = build_policy(settings);
  for (std::string& notice : CommandLog::create(policy)->record_host_change(
           {0, "(the updates of protected files that you approved)", settings.directories.working},
           result.list_prompted_paths(), [&] { result.install_updates(); }))
    sink.add_notice(std::move(notice));
}

std::string format_command_line(const Strings& arguments) {
  if (arguments.size() == 4 && arguments[0] == "bash" && arguments[1] == "-c" && arguments[2] == "--")
    return arguments[3];
  Strings words;
  for (const std::string& argument : arguments) words.push_back(quote_shell_word(argument));
  return join(words, " ");
}

}  // namespace cordon
