#include "broker/core/program_kind.h"

#include <ctime>

#include "base/files.h"
#include "base/paths.h"
#include "base/word_list.h"

namespace cordon::broker {
namespace {

constexpr std::string_view kFileUtilities =
    "sh bash dash zsh ksh mksh fish busybox toybox coreutils rm rmdir unlink mv cp ln install mkdir touch "
    "truncate "
    "shred dd tee cat find fd fdfind sed awk gawk mawk rsync tar unzip trash gio";
constexpr std::string_view kInterpreters = "python pypy perl ruby php";
constexpr std::string_view kUnpackers =
    "git tar gtar bsdtar unzip cpio 7z 7za 7zz dpkg-deb npm npx pnpm yarn bun pip pip3 uv cargo go";

const time_t kStartTime = time(nullptr);

// A copy of rm that a command has named git must not be classified as git.
bool is_preinstalled_executable(const std::string& executable, const FileRules& rules) {
  if (rules.find_writable_root(executable) == nullptr) return true;
  const auto status = get_file_status(executable);
  return status && status->st_ctime < kStartTime;
}

}  // namespace

ProgramKind classify_program(const CallingThread& caller, const FileRules& rules) {
  const std::string executable = caller.get_executable();
  std::string_view name = get_basename(executable);
  if (name.starts_with('.')) name.remove_prefix(1);  // Nix wraps a program as .NAME-wrapped.
  if (name == "git" || name.starts_with("git-") || name == "cordon-undo")
    return is_preinstalled_executable(executable, rules) ? ProgramKind::git : ProgramKind::file_utility;
  if (has_word(kFileUtilities, name)) return ProgramKind::file_utility;
  return has_word(kInterpreters, name.substr(0, name.find_first_of("0123456789"))) ? ProgramKind::interpreter
                                                                                   : ProgramKind::other;
}

bool is_unpacker(const CallingThread& caller) {
  // npm sets its title to "npm install", and a script's threads are named after the script.
  const std::string title = caller.get_name();
  return has_word(kUnpackers, get_basename(caller.get_executable())) ||
         has_word(kUnpackers, title.substr(0, title.find(' ')));
}

}  // namespace cordon::broker
