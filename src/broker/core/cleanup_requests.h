// Tells init which directories need cleanup when the current command ends. Each method throws if init cannot
// be told, or if the fd is empty.
#pragma once

#include <string_view>

#include "broker/core/current_caller.h"
#include "policy/fs/file_rules.h"
#include "protocol/init.h"

namespace cordon::broker {

class CleanupRequests {
 public:
  CleanupRequests(const ChannelToInit& init, const CurrentCaller& current_caller, const FileRules& rules)
      : init_(init), current_caller_(current_caller), is_disabled_(rules.is_disabled()) {}

  // These two ask for the git state in `directory` to be sanitized.
  void register_rebase_directory(const Fd& directory) const;
  void register_git_directory(const Fd& directory) const;
  // Asks for the empty files and directories at `name` in `parent` to be removed.
  void register_placeholders(const Fd& parent, std::string_view name) const;

 private:
  void send_registration(const Fd& directory, const message::ToInit& registration) const;

  const ChannelToInit& init_;
  const CurrentCaller& current_caller_;
  bool is_disabled_;
};

}  // namespace cordon::broker
