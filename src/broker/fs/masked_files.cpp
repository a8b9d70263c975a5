#include "broker/fs/masked_files.h"

#include <algorithm>

#include "base/error.h"
#include "base/files.h"

namespace cordon::broker {

Fd open_masked_file(const InterceptionArtifacts* artifacts, std::string_view path) {
  if (artifacts == nullptr) return {};
  const auto found =
      std::ranges::find(artifacts->files, path, &InterceptionArtifacts::StringPairs::value_type::first);
  if (found == artifacts->files.end()) return {};
  Fd file = create_memory_file(found->second);
  // Some clients reject a credential file that other users can read.
  check_syscall(fchmod(file.get(), 0600), "mask", path);
  return file;
}

}  // namespace cordon::broker
