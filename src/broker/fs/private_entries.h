// Makes the private home directory and /tmp behave as the host's would, where a mount or a symlink alone does
// not, and reports what commands keep in them.
#pragma once

#include <optional>
#include <set>
#include <string>

#include "broker/core/broker_context.h"
#include "broker/transport/syscall.h"

namespace cordon::broker {

class PrivateEntries {
 public:
  PrivateEntries(const BrokerContext& context, const ChannelToInit& init, const Fd& host_root)
      : context_(context), init_(init), host_root_(host_root) {}

  // For an entry that a syscall on `original_path` may create, remove or rename. Removes a marker that is in
  // the way. If a write grant names the entry, and its directory is not mounted, gives `resolved` the host's
  // directory. Returns the canonical path that the syscall must use instead, or "".
  std::string prepare_entry(ResolvedPath& resolved, std::string_view original_path, bool is_open);

  // Without namespaces, returns the host's path if `resolved` is the symlink that stands for it in a store,
  // or "".
  std::string follow_store_symlink(const ResolvedPath& resolved) const;

  // For an absolute `path` whose directory is missing. If that is because of a marker, the program may count
  // on the host's directory, so this replaces the marker with an empty directory and returns true.
  bool create_marked_directory(const std::string& path);

  // Lets a private file replace a granted one, which is how programs save it.
  void prepare_rename(ResolvedPath& from, const ResolvedPath& to) const;

  // Call after each syscall, before its reply.
  void finish_syscall();

  // Package managers link an empty file between the project and their store, to find out whether both are on
  // one filesystem, and else move the store. Returns true for such a link, for which a new empty file will
  // do.
  bool is_link_probe(const ResolvedPath& from, const ResolvedPath& to) const;

  // Returns true for an emptied cache, whose removal a tool may take as done.
  bool is_empty_mount_point(const ResolvedPath& resolved) const;

  // Returns the host's socket at `path`, which a private directory leaves out or shows as another inode.
  std::optional<ResolvedPath> find_host_socket(const std::string& path) const;

  // Without namespaces, opens a copy of a shared configuration file that has placeholders for its secrets.
  std::optional<Reply> try_open_masked(const ResolvedPath& resolved, uint64_t flags) const;

 private:
  const Policy& policy() const { return context_.launch.policy; }
  // Returns the path that the host has for `path`, which is in a store, or "".
  std::string find_host_path(std::string_view path) const;
  bool is_granted_entry(std::string_view path) const;
  Fd open_host_directory(std::string_view directory);
  std::string find_marker(const ResolvedPath& resolved, std::string_view original_path, bool is_open) const;
  void report_new_entry(const std::string& path);

  const BrokerContext& context_;
  const ChannelToInit& init_;
  const Fd& host_root_;
  bool has_changed_host_entry_ = false;
  // The host's directories that were created for the current syscall, each as its parent and its name.
  std::vector<std::pair<Fd, std::string>> new_host_directories_;
  std::string new_entry_;  // A private path that the current syscall may create.
  std::set<std::pair<CommandId, std::string_view>> reported_installs_;
};

}  // namespace cordon::broker
