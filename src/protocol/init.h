// The channels among init, the broker and the command's process before exec, on Linux.
//
// No end is ever open in untrusted code, so each receiver trusts its sender. The command controls the
// contents of every directory that a message refers to.
#pragma once

#include <ctime>

#include "protocol/ipc_kind.h"
#include "protocol/sandbox.h"

namespace cordon {

// The mtime that distinguishes a placeholder from a real empty file.
inline constexpr time_t kPlaceholderMtime = 499;

namespace message {

// From the command's process, without namespaces. The broker is then its parent, and sends its
// `CommandStatus`.
struct CommandStarted {
  pid_t pid;
  AttachedFd listener;  // The seccomp listener.
};

// Without an IPC namespace, init removes the System V objects that remain at exit.
struct IpcObjectCreated {
  IpcKind kind;
  int id;
};
struct IpcObjectRemoved {
  IpcKind kind;
  int id;
};

// `command` is about to change state that must be sanitized when it ends.
struct RebaseDirectoryChanged {
  CommandId command;
  AttachedFd directory;
};
struct GitDirectoryChanged {
  CommandId command;
  AttachedFd directory;
};

// `name` in `parent` is the root of a tree of placeholders, to be removed when `command` ends.
struct PlaceholdersCreated {
  CommandId command;
  AttachedFd parent;
  std::string name;
};

// The broker has deferred work from now on, so init must flush it whenever a command ends.
struct FlushChannelOpened {
  AttachedFd channel;  // A `FlushChannel`.
};

// Init replies with `Ready`.
struct MountCacheRequest {
  size_t layer_index;  // An index into the launch plan's cache layers.
};

// The broker has changed a granted entry on the host, in a directory that is private inside. Init replies
// with `Ready`.
struct HostEntryChanged {};

// `notice` is due if `path` still exists when its command ends.
struct PrivateEntryCreated {
  std::string path;
  Notice notice;
};

// From the command's process to the broker.
struct FilterInstalled {
  AttachedFd listener;
};

using ToInit = std::variant<CommandStarted, CommandStatus, IpcObjectCreated, IpcObjectRemoved,
                            RebaseDirectoryChanged, GitDirectoryChanged, PlaceholdersCreated,
                            FlushChannelOpened, MountCacheRequest, HostEntryChanged, PrivateEntryCreated>;
using FromCommandSetup = std::variant<Ready, FilterInstalled>;

}  // namespace message

// The broker shares this end with the command's process, which consumes init's first `Ready`: init's part of
// the setup is complete.
using ChannelToInit = TypedChannel<message::ToInit, message::Ready>;

// Init's end of a channel to the broker's background thread.
using FlushChannel = TypedChannel<message::FlushRequest, message::FlushReply>;

// The command's end of a channel to the broker. If the broker traces the command, they exchange `Ready`
// around PTRACE_SEIZE, and another `Ready` replaces `FilterInstalled`.
using CommandSetupChannel = TypedChannel<message::FromCommandSetup, message::Ready>;

}  // namespace cordon
