// Serializes the brokers of one user's sandboxes. A broker resolves a directory, checks a name in it against
// the policy, and then acts. Only another broker could move the directory in between, and this lock prevents
// that race.
#pragma once

#include <string>

#include "base/fd.h"

namespace cordon {

class BrokerLock {
 public:
  // Opens the lock file. Call on the host; no sandboxed command can open the file.
  static Fd open_file(const std::string& state_directory);

  enum class Mode { shared, exclusive };
  BrokerLock(const Fd& file, Mode mode);
  ~BrokerLock();
  BrokerLock(const BrokerLock&) = delete;
  BrokerLock& operator=(const BrokerLock&) = delete;

 private:
  int file_;
};

}  // namespace cordon
