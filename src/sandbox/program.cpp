#include "sandbox/program.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "base/format.h"

namespace cordon {
namespace {

constexpr int kCannotRunStatus = 126;
constexpr int kNotFoundStatus = 127;

}  // namespace

bool install_command_fds(const message::SpawnRequest& request) {
  for (int stream_fd = STDIN_FILENO;
       const int fd : {request.input.get(), request.output.get(), request.error.get()}) {
    if (dup2(fd, stream_fd++) < 0) return false;
  }
  // One fd's target number may be the current number of another, so all first move to numbers that are no
  // target. The intermediate copies close on exec.
  std::vector<std::pair<int, int>> copies;
  for (const PassedFd& passed : request.passed_fds) {
    int copy = passed.file.get();
    while (copy >= 0 && std::ranges::contains(request.passed_fds, copy, &PassedFd::number))
      copy = fcntl(copy, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (copy < 0) return false;
    copies.emplace_back(copy, passed.number);
  }
  return std::ranges::all_of(copies, [](const auto& copy) { return dup2(copy.first, copy.second) >= 0; });
}

void execute_program(const Strings& arguments, const Strings& environment) {
  std::vector<char*> variables = to_c_strings(environment);
  environ = variables.data();
  const std::string& name = arguments.at(0);
  execvp(name.c_str(), to_c_strings(arguments).data());

  // execvp also fails with EACCES if a directory in PATH is inaccessible, in which case a shell reports "not
  // found".
  const int error = errno;
  const auto contains_program = [&](std::string_view directory) {
    return access(format_text("{}/{}", directory, name).c_str(), F_OK) == 0;
  };
  const char* path = getenv("PATH");
  const bool is_searched = !name.contains('/');
  const bool is_missing = error == ENOENT || (is_searched && path != nullptr &&
                                              std::ranges::none_of(split(path, ':'), contains_program));
  print_error(format_text("{}: {}", name, is_missing && is_searched ? "command not found" : strerror(error)));
  _exit(is_missing ? kNotFoundStatus : kCannotRunStatus);
}

}  // namespace cordon
