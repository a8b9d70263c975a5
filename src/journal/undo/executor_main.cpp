// cordon-undo, which performs the steps of an undo as a confined command. The broker therefore applies the
// policy and git's rules to each step, and records it in the journal. The argument is the channel's fd.
#include <array>

#include "base/error.h"
#include "base/files.h"
#include "base/linux/directory_access.h"
#include "base/linux/file_copy.h"
#include "base/paths.h"
#include "base/text.h"
#include "protocol/undo.h"

namespace cordon::undo {
namespace {

// Follows no symlink. `open_no_symlinks` would use openat2, for which the broker cannot return an O_PATH fd.
Fd open_subdirectory(int dir_fd, std::string_view name) {
  return Fd(openat(dir_fd, std::string(name).c_str(), O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
}

// A name in a directory that was reached through no symlink.
struct Location {
  explicit Location(const std::string& path)
      : directory(open_subdirectory(AT_FDCWD, "/")), name(get_basename(path)) {
    for (const std::string_view component : split(get_parent_directory(path), '/')) {
      if (component.empty()) continue;
      Fd child = open_subdirectory(directory.get(), component);
      check_syscall(child.get(), "open its directory");
      directory = std::move(child);
    }
  }

  Fd directory;
  std::string name;
};

void set_attributes(const Fd& directory, const char* name, const Step& step) {
  const auto status = get_file_status(name, directory.get());
  if (step.mode && (!status || (!S_ISLNK(status->st_mode) && ((status->st_mode ^ *step.mode) & 07777) != 0)))
    check_syscall(fchmodat(directory.get(), name, *step.mode & 07777, AT_SYMLINK_NOFOLLOW), "set its mode");
  if (!step.mtime_ns) return;
  constexpr int64_t kSecond = 1'000'000'000;
  const int64_t nanoseconds = (*step.mtime_ns % kSecond + kSecond) % kSecond;
  const std::array<timespec, 2> times{
      {{0, UTIME_OMIT}, {(*step.mtime_ns - nanoseconds) / kSecond, nanoseconds}}};
  check_syscall(utimensat(directory.get(), name, times.data(), AT_SYMLINK_NOFOLLOW), "set its mtime");
}

void write_content(const Fd& directory, const Fd& content) {
  struct stat status{};
  check_syscall(fstat(content.get(), &status), "read its saved version");
  const Fd file = open_no_symlinks(directory.get(), kIncompleteName, O_WRONLY | O_CREAT | O_EXCL, 0600);
  check_syscall(file.get(), "create it");
  copy_file_data(content, file, status.st_size);
  copy_extended_attributes(content, file);
}

void create_incomplete_file(const Fd& directory, Step& step) {
  if (step.action == Action::write_file) return write_content(directory, step.content.value().take());
  if (step.action == Action::create_hard_link) {
    const Location source(step.source);
    check_syscall(linkat(source.directory.get(), source.name.c_str(), directory.get(), kIncompleteName, 0),
                  "link it");
    return;
  }
  check_syscall(step.action == Action::create_symlink
                    ? symlinkat(step.source.c_str(), directory.get(), kIncompleteName)
                    : mknodat(directory.get(), kIncompleteName, (step.mode.value() & S_IFMT) | S_IRUSR, 0),
                "create it");
}

void replace_entry(const Location& target, Step& step) try {
  if (step.action != Action::write_file || step.content) {
    if (might_exist(kIncompleteName, target.directory.get()))
      unlinkat(target.directory.get(), kIncompleteName, 0);
    create_incomplete_file(target.directory, step);
    set_attributes(target.directory, kIncompleteName, step);
  }
  check_syscall(
      renameat(target.directory.get(), kIncompleteName, target.directory.get(), target.name.c_str()),
      "replace it");
  // rename(2) keeps both names if they are links to one file.
  if (step.action == Action::create_hard_link) unlinkat(target.directory.get(), kIncompleteName, 0);
} catch (const Error&) {
  unlinkat(target.directory.get(), kIncompleteName, 0);
  throw;
}

void rename_entry(const Location& source, const Location& target) {
  const ScopedDirectoryAccess source_access(source.directory.duplicate(), S_IRWXU);
  // Moving a directory updates its ".." entry.
  const ScopedDirectoryAccess own_access(open_subdirectory(source.directory.get(), source.name), S_IWUSR);
  // Not every filesystem supports RENAME_NOREPLACE.
  if (might_exist(target.name, target.directory.get())) fail("it exists again");
  check_syscall(
      renameat(source.directory.get(), source.name.c_str(), target.directory.get(), target.name.c_str()),
      "move it");
}

void perform_step(Step& step) {
  const Location target(step.path);
  const int directory = target.directory.get();
  if (step.action == Action::set_attributes)
    return set_attributes(target.directory, target.name.c_str(), step);
  const ScopedDirectoryAccess access(target.directory.duplicate(), S_IRWXU);
  if (step.action == Action::remove_file || step.action == Action::remove_directory) {
    check_syscall(
        unlinkat(directory, target.name.c_str(), step.action == Action::remove_file ? 0 : AT_REMOVEDIR),
        "remove it");
  } else if (step.action == Action::create_directory) {
    check_syscall(mkdirat(directory, target.name.c_str(), step.mode.value_or(0777)), "create it");
  } else if (step.action == Action::rename) {
    rename_entry(Location(step.source), target);
  } else {
    replace_entry(target, step);
  }
}

}  // namespace
}  // namespace cordon::undo

int main(int argc, char** argv) try {
  using namespace cordon;
  const auto fd = argc == 2 ? parse_number(argv[1]) : std::nullopt;
  if (!fd) fail("this is an internal helper that cordon starts; do not run it directly");
  const undo::ChannelToExecutor::Peer channel{Fd(static_cast<long>(*fd))};
  while (std::optional<undo::Step> step = channel.receive()) {
    if (step->action >= undo::Action::exit_complete)
      return step->action == undo::Action::exit_complete ? 0 : 1;
    undo::StepResult result;
    try {
      undo::perform_step(*step);
    } catch (const Error& error) {
      result.error = error.what();
    }
    channel.send(result);
  }
  return 1;
} catch (const std::exception& error) {
  cordon::print_error(error.what());
  return cordon::kSandboxErrorStatus;
}
