#include <exception>

#include "base/error.h"
#include "base/paths.h"
#include "cli/subcommands.h"

int main(int argc, char** argv) {
  try {
    cordon::Strings words(argv + (argc > 0 ? 1 : 0), argv + argc);
    if (argc > 0 && cordon::get_basename(argv[0]) == "srt") words.insert(words.begin(), "srt");
    const auto command_line = cordon::parse_command_line(std::move(words));
    return command_line ? command_line->subcommand(*command_line) : 0;
  } catch (const std::exception& error) {
    cordon::print_error(error.what());
    return argc > 1 && argv[1] == std::string_view("hook") ? cordon::kBlockingStatus
                                                           : cordon::kSandboxErrorStatus;
  }
}
