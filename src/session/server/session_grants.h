// The grants of `cordon allow --scope session`. They exist only in the server's memory, so they end with it.
#pragma once

#include <string>
#include <vector>

#include "protocol/session.h"

namespace cordon {

class SessionGrants {
 public:
  // Throws, and adds nothing, if the grants would no longer fit in one message.
  void add_grants(const std::vector<session::Grant>& grants);
  void remove_grants(const std::vector<session::Grant>& grants);

  // Returns a client's `encoded_settings` with the grants that those settings do not lock.
  std::string apply_to_settings(const std::string& encoded_settings) const;

  const std::vector<session::Grant>& grants() const { return grants_; }

 private:
  std::vector<session::Grant> grants_;
};

}  // namespace cordon
