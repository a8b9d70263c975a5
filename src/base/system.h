// Small operations that differ between Linux and macOS. Each platform has its own system.cpp.
#pragma once

#include <spawn.h>
#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>

#include "base/fd.h"

namespace cordon {

enum class Blocking { yes, no };

// Both functions return a close-on-exec socket, or an invalid Fd with errno set.
Fd create_cloexec_socket(int family, int type, Blocking blocking);
Fd accept_socket(int listener, Blocking blocking);

// Returns an fd that becomes readable when `child` exits.
Fd open_exit_watcher(pid_t child);

// Makes the spawned program inherit only the fds below `fd_limit`. Call after all other `file_actions`.
// Returns flags for posix_spawnattr_setflags.
short restrict_inherited_fds(int fd_limit, posix_spawn_file_actions_t& file_actions);

// Returns an fd for the controlling terminal on which poll works.
Fd open_controlling_terminal(int flags);

// Calls `visit` with the name and the DT_* type of each entry of the open `directory`. Returns false, with
// errno set, on failure.
bool visit_directory_entries(const Fd& directory,
                             const std::function<void(const char*, unsigned char)>& visit);

// Rewrites the real path `path` to its on-disk form. A macOS filesystem also accepts other forms, such as
// another case, but Seatbelt matches only this form.
void canonicalize_path_case(std::string& path);

std::string find_executable_path();  // Returns a real path.
std::string read_umask();            // Returns octal digits.

// Returns the home directory from the user database, ignoring HOME.
std::optional<std::string> get_account_home();

const char* get_managed_settings_directory();

}  // namespace cordon
