// Classifies the program that a calling thread runs. A command controls its programs' names, so the result
// only selects among outcomes that are all safe: it prevents accidents without blocking intended operations.
#pragma once

#include "broker/transport/calling_thread.h"
#include "policy/fs/file_rules.h"

namespace cordon::broker {

enum class ProgramKind {
  git,           // Git itself, one of its helpers such as git-lfs, or cordon-undo.
  file_utility,  // A shell, or a tool such as rm that is unaware of file formats.
  interpreter,   // An interpreter whose git libraries all follow git's locking protocol.
  other,
};

ProgramKind classify_program(const CallingThread& caller, const FileRules& rules);

// Returns true if `caller` extracts whole third-party trees, as git, tar and package managers do. cp and
// rsync are excluded: their source may be the user's own work, and may be removed next.
bool is_unpacker(const CallingThread& caller);

}  // namespace cordon::broker
