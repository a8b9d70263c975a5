#include "agent/hook/stored_call.h"

#include <sys/random.h>

#include <array>
#include <cstdint>

#include "base/error.h"
#include "base/files.h"
#include "base/format.h"
#include "base/paths.h"
#include "ipc/codec.h"

namespace cordon::hook {
namespace {

struct StoredCall {
  Strings arguments;
};

std::string get_calls_directory(const BaseDirectories& directories) {
  return join_path(directories.state, "hook-calls");
}

}  // namespace

std::string store_call(const BaseDirectories& directories, const std::string& session,
                       const Strings& arguments) {
  std::array<uint64_t, 2> random{};
  check_syscall(getentropy(random.data(), sizeof random), "get random bytes");
  std::string id = format_text("{}/{:016x}{:016x}", session, random[0], random[1]);
  const std::string path = join_path(get_calls_directory(directories), id);
  create_directories(std::string(get_parent_directory(path)), 0700);
  replace_file(path, Codec<StoredCall>::encode({arguments}).bytes, 0600);
  return id;
}

Strings take_stored_call(const BaseDirectories& directories, const std::string& id) {
  // An `id` that escaped the directory could name a file that a sandboxed command has written.
  const bool is_valid = !id.starts_with('/') && !id.contains('.');
  const std::string path = join_path(get_calls_directory(directories), id);
  const auto bytes = is_valid ? read_file(path) : std::nullopt;
  if (!bytes) fail("--call {} names no call that the hook has stored; each runs once", id);
  check_syscall(unlink(path.c_str()), "remove", path);
  return Codec<StoredCall>::decode(*bytes).arguments;
}

void remove_stored_calls(const BaseDirectories& directories, const std::string& session) {
  remove_tree(join_path(get_calls_directory(directories), session));
}

}  // namespace cordon::hook
