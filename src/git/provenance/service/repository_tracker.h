// Maintains the provenance logs of the repositories whose refs this sandbox changes.
#pragma once

#include <map>
#include <vector>

#include "base/fd.h"
#include "base/text.h"

namespace cordon::provenance {

class RepositoryTracker {
 public:
  explicit RepositoryTracker(std::string state_directory) : state_directory_(std::move(state_directory)) {}

  // Logs the tips that the host has added so far. Returns the lock fd that keeps the log open.
  Fd open(Fd common_directory, bool is_new);

  // Logs the commits added since `open` as made inside the sandbox. A log that cannot be completed stays
  // open.
  void flush();
  // Returns the error that kept the log of `common_directory` open in the latest `flush`, or an empty string.
  std::string get_flush_error(const std::string& common_directory) const;

 private:
  struct ModifiedRepository {
    Fd directory;
    bool is_new;
  };

  void flush(const Fd& directory) const;

  std::string state_directory_;
  std::vector<ModifiedRepository> modified_repositories_;
  std::map<std::string, std::string> flush_errors_;  // Keyed by common directory.
};

}  // namespace cordon::provenance
