// After a command, reports the files whose update was rejected although git assumes that it wrote them, and
// offers to install the updates.
#pragma once

#include <vector>

#include "policy/events.h"
#include "protocol/provenance.h"

namespace cordon {

class RejectedUpdateReport {
 public:
  explicit RejectedUpdateReport(std::vector<RejectedFileUpdate> files) : files_(std::move(files)) {}

  // Returns the unescaped lines of a prompt that shows each diff. Empty if no update can be offered.
  Strings format_prompt() const;

  Strings list_prompted_paths() const;

  // Installs the versions shown in the prompt. An update that cannot be installed remains rejected.
  void install_updates();

  // These methods cover only the updates that remain rejected.
  std::vector<Denial> get_denials() const;
  Strings format_notices() const;
  bool has_rejected_updates() const { return !files_.empty(); }

 private:
  std::vector<const RejectedFileUpdate*> select_for_prompt() const;

  std::vector<RejectedFileUpdate> files_;
};

}  // namespace cordon
