#include "supervisor/saved_authority.h"

#include <sys/mman.h>

#include <cstdio>
#include <ctime>
#include <memory>

#include "base/error.h"
#include "base/file_state.h"
#include "base/files.h"
#include "base/format.h"
#include "base/installation.h"
#include "base/paths.h"
#include "ipc/message.h"
#include "protocol/root_certificates.h"

namespace cordon {
namespace {

constexpr time_t kAuthorityRotationSeconds = 30L * 24 * 60 * 60;
// A session may start its proxy long after its launch.
constexpr time_t kAuthorityRetentionSeconds = 3 * kAuthorityRotationSeconds;
constexpr std::string_view kSavedBundlesName = "bundles";

// A saved directory never changes, so its name covers everything that its contents depend on.
std::string compute_authority_name(const InterceptionRequest& request) {
  std::string inputs = format_text("{} {}", time(nullptr) / kAuthorityRotationSeconds,
                                   get_file_fingerprint(get_cordon_path()));
  const auto add_file = [&](const std::string& path) {
    const std::string fingerprint = get_file_fingerprint(resolve_path(path).real_path);
    inputs += format_text("\n{} {}", path, fingerprint);
    return !fingerprint.empty();
  };
  if (!request.roots_file.empty()) add_file(request.roots_file);
  for (const std::string_view path : split(request.roots_file.empty() ? kSystemBundles : "", ' ')) {
    if (add_file(std::string(path))) break;
  }
  for (const std::string& path : request.extra_roots_files) add_file(path);
  for (const JavaTrustStore& store : request.java_trust_stores) {
    add_file(store.path);
    inputs += format_text(" {} {}", store.password, store.is_named_by_option);
  }
  return format_text("{:016x}", std::hash<std::string>()(inputs));
}

// Mapping the file avoids the copies of `read_file`, whose page faults would delay every launch.
InterceptionArtifacts load_saved_bundles(const std::string& path) {
  const Fd file(check_syscall(open(path.c_str(), O_RDONLY | O_CLOEXEC), "read", path));
  const auto size = static_cast<size_t>(check_syscall(lseek(file.get(), 0, SEEK_END), "read", path));
  void* const address = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (address == MAP_FAILED) fail_errno("map", path);
  const auto unmap_file = [size](char* bytes) { munmap(bytes, size); };
  const std::unique_ptr<char, decltype(unmap_file)> mapping(static_cast<char*>(address), unmap_file);
  return Codec<InterceptionArtifacts>::decode({mapping.get(), size});
}

void remove_expired_authorities(const std::string& store) {
  for (const DirectoryEntry& entry : list_directory(store)) {
    const std::string path = join_path(store, entry.name);
    if (const auto status = get_file_status(path);
        status && time(nullptr) - status->st_mtime > kAuthorityRetentionSeconds)
      remove_tree(path);
  }
}

// Of two concurrent runs, the one whose rename fails uses the other's CA.
void save_new_authority(const std::string& directory, InterceptionRequest request,
                        const ArtifactsGenerator& generate) {
  const std::string store(get_parent_directory(directory));
  create_directories(store, 0700);
  remove_expired_authorities(store);
  request.output_directory = directory + ".XXXXXX";
  if (mkdtemp(request.output_directory.data()) == nullptr) fail_errno("create", request.output_directory);
  try {
    request.registries = {};
    replace_file(join_path(request.output_directory, kSavedBundlesName),
                 Codec<InterceptionArtifacts>::encode(generate(request)).bytes, 0600);
    check_syscall(rename(request.output_directory.c_str(), directory.c_str()), "create", directory);
  } catch (const Error&) {
    remove_tree(request.output_directory);
    if (!might_exist(directory)) throw;
  }
}

}  // namespace

std::optional<InterceptionArtifacts> load_saved_authority(const Policy& policy, InterceptionRequest& request,
                                                          const ArtifactsGenerator& generate) {
  const std::string directory =
      format_text("{}/registry-ca/{}", policy.settings.directories.state, compute_authority_name(request));
  const std::string key_file = join_path(directory, kSavedKeyName);
  if (policy.files.check_read(key_file).allowed) return std::nullopt;
  try {
    if (!might_exist(key_file)) {
      if (might_exist(directory)) remove_tree(directory);
      save_new_authority(directory, request, generate);
    }
    InterceptionArtifacts artifacts = load_saved_bundles(join_path(directory, kSavedBundlesName));
    request.certificate_file = join_path(directory, kSavedCertificateName);
    request.key_file = key_file;
    return artifacts;
  } catch (const Error&) {
    return std::nullopt;  // The state directory is read-only or full, or a saved file is damaged.
  }
}

}  // namespace cordon
