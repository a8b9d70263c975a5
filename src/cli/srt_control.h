// srt's --control-fd: a descriptor on which the caller sends new settings, one JSON object per line.
#pragma once

#include <string>

#include "base/fd.h"
#include "supervisor/host_list_updates.h"

namespace cordon {

class SrtControl : public HostListUpdates {
 public:
  // Throws unless `fd_text` is the number of a readable descriptor, 3 or higher.
  SrtControl(const std::string& fd_text, BaseDirectories directories);

  int fd() const override { return input_.get(); }
  std::optional<Settings> take_update() override;

 private:
  Settings deny_all_hosts(std::string_view cause) const;
  Settings parse_update(std::string_view line) const;

  Fd input_;
  BaseDirectories directories_;
  std::string pending_;
  bool has_delivered_ = false;
};

}  // namespace cordon
