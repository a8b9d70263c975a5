#include "broker/explain_write.h"

#include "base/error.h"
#include "base/files.h"
#include "base/paths.h"
#include "broker/fs/case_folding_check.h"
#include "broker/git/new_repository.h"

namespace cordon::broker {

std::optional<AccessDecision> predict_write_denial(const Policy& policy, const std::string& path) try {
  AccessChecker checker(policy);
  if (auto denial = CaseFoldingCheck(checker).check_path(path)) return denial;
  const ResolvedPath resolved = resolve_canonical_path(path);
  if (!resolved.dir_fd || !resolved.check_absent(EEXIST)) return std::nullopt;
  return predict_new_repository_denial(checker, resolved);
} catch (const Error& error) {
  // The broker fails a syscall whose check throws.
  return make_protected_decision(RuleId::check_failed, error.what());
}

}  // namespace cordon::broker
