// Records which grants in a project's files the user has accepted. The record is stored outside the project.
#pragma once

#include <functional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "settings/settings.h"

namespace cordon {

std::string get_trust_record_path(const BaseDirectories& directories);

// Returns one line with the resolved target of `grant` and its origin.
std::string describe_grant(const Entry& grant);

class TrustRecord {
 public:
  static TrustRecord load(const BaseDirectories& directories);

  // Grants are compared by their resolved value, so retargeting a symlink creates a new grant.
  bool is_accepted(const Entry& grant) const;
  bool was_declined(const Entry& grant) const;

  // These functions preserve the rest of the record, even if another cordon process writes concurrently.
  static void accept(const BaseDirectories& directories, const std::vector<Entry>& grants);
  static void decline(const BaseDirectories& directories, const std::vector<Entry>& grants);
  // Returns whether `grant` was accepted.
  static bool withdraw(const BaseDirectories& directories, const Entry& grant);

  static void revoke(const BaseDirectories& directories);

 private:
  using Grants = std::set<std::pair<std::string, std::string>>;
  static void update_record(const BaseDirectories& directories,
                            const std::function<void(TrustRecord&)>& change);

  Grants accepted_;
  Grants declined_;
};

}  // namespace cordon
