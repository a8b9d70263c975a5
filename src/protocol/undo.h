// The channel from cordon-journal, which plans an undo outside the sandbox, to cordon-undo, which performs
// each step as a confined command. No untrusted code runs in that sandbox. A command has chosen the paths.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "ipc/typed_channel.h"

namespace cordon::undo {

inline constexpr const char* kExecutorHelper = "cordon-undo";
// A file gets this name in its directory until it is complete. It starts with `kTempFilePrefix`.
inline constexpr const char* kIncompleteName = ".cordon-staged-undo";

enum class Action {
  remove_file,
  remove_directory,
  create_directory,  // With `mode`, or else as mkdir(1) does.
  rename,            // From `source`. Replaces nothing.
  // These four replace any file at `path` atomically.
  write_file,        // From `content`. Without it, the host has already put the file at `kIncompleteName`.
  create_hard_link,  // To `source`.
  create_symlink,    // With the target `source`.
  create_node,
  set_attributes,
  // The last step. The exit status, which the journal records, tells whether the undo is complete.
  exit_complete,
  exit_incomplete,
};
constexpr Action get_last_enumerator(Action) {
  return Action::exit_incomplete;
}

struct Step {
  Action action = Action::set_attributes;
  std::string path;
  std::string source;
  std::optional<uint32_t> mode;
  std::optional<int64_t> mtime_ns;
  std::optional<AttachedFd> content;
};

struct StepResult {
  std::string error;  // Empty on success.
};

using ChannelToExecutor = TypedChannel<Step, StepResult>;

}  // namespace cordon::undo
