#include "supervisor/tls_proxy_process.h"

#include <algorithm>

#include "base/error.h"
#include "base/file_state.h"
#include "base/format.h"
#include "ipc/message_file.h"
#include "supervisor/registry_plan.h"
#include "supervisor/saved_authority.h"

namespace cordon {
namespace {

constexpr std::string_view kTlsProxyName = "cordon-inspect";
constexpr size_t kMaxReplyBytes = 64 << 20;

// A hash suffices to detect a change, and keeps no additional copy of a secret.
size_t compute_mask_fingerprint(const std::vector<Mask>& masks) {
  size_t sum = 0;
  for (const Mask& mask : masks)
    sum += std::hash<std::string>()(mask.subject + '\0' +
                                    (mask.is_file ? get_file_fingerprint(mask.subject) : mask.value));
  return sum;
}

InterceptionArtifacts prepare_interception(const ProxyProcess& process, const InterceptionRequest& request) {
  const proxy_control::SupervisorEnd& channel = process.channel();
  channel.send(proxy_control::PrepareInterception{attach_fd(encode_to_file(request))});
  const std::optional<proxy_control::ToSupervisor> reply = channel.receive();
  if (!reply) fail("{} did not start; it needs OpenSSL 3", get_helper_path(kTlsProxyName));
  if (const auto* error = std::get_if<Notice>(&*reply)) throw Error(error->text);
  const auto* ready = std::get_if<proxy_control::InterceptionReady>(&*reply);
  if (ready == nullptr) fail("{} sent an unexpected reply to PrepareInterception", kTlsProxyName);
  return decode_from_file<InterceptionArtifacts>(ready->artifacts_file, "the CA bundles and placeholders",
                                                 kMaxReplyBytes);
}

bool can_reach_registry(const Policy& policy, const RegistryPlan& plan,
                        const std::function<bool()>& can_prompt) {
  bool needs_prompt = false;
  for (const Target& target : plan.targets) {
    const HostAccessDecision decision = policy.hosts.check_target(target);
    if (decision.allowed) return true;
    needs_prompt |= decision.can_prompt;
  }
  return needs_prompt && policy.config().permissions.explain_disabled_prompts().empty() && can_prompt();
}

}  // namespace

TlsProxyProcess::TlsProxyProcess(const Policy& policy, const Strings& environment,
                                 const std::function<bool()>& can_prompt)
    : policy_(policy) {
  const RegistryPlan plan = make_registry_plan(policy, environment);
  registry_fingerprint_ = plan.fingerprint;
  const bool terminates_tls = policy.config().network.terminates_tls();
  const bool has_registry = can_reach_registry(policy, plan, can_prompt);
  if (terminates_tls || has_registry) {
    InterceptionRequest request = InterceptionRequest::from_settings(policy.config(), environment);
    if (has_registry) {
      request.registries = plan.sources;
      request.extra_roots_files.append_range(plan.ca_files);
      request.java_trust_stores = plan.java_trust_stores;
    }
    mask_fingerprint_ = compute_mask_fingerprint(request.masks);
    if (terminates_tls)
      artifacts_ = prepare_interception(process_.emplace(kTlsProxyName), request);
    else
      set_up_registry_inspection(std::move(request));
  }
  if (plan.variables.empty()) return;
  if (!artifacts_) artifacts_.emplace();
  artifacts_->variables.append_range(plan.variables);
}

// The user has not asked for inspection, so its failure must not stop a command that needs no registry.
void TlsProxyProcess::set_up_registry_inspection(InterceptionRequest request) {
  request.is_for_registries_only = true;
  // A command that could add a root could make a later run's proxy trust an impersonated registry.
  const auto is_replaceable = [&](const std::string& path) { return can_command_replace(policy_, path); };
  if (!request.roots_file.empty() && is_replaceable(request.roots_file)) request.roots_file.clear();
  std::erase_if(request.extra_roots_files, is_replaceable);
  try {
    artifacts_ = load_saved_authority(policy_, request, [](const InterceptionRequest& generation_request) {
      return prepare_interception(ProxyProcess(kTlsProxyName), generation_request);
    });
    if (artifacts_)
      deferred_request_ = std::move(request);
    else
      artifacts_ = prepare_interception(process_.emplace(kTlsProxyName), request);
  } catch (const Error& error) {
    process_.reset();
    artifacts_.emplace().warnings.push_back(format_text("private registries get no token: {}", error.what()));
  }
}

std::optional<ProxyProcess> TlsProxyProcess::start_deferred_process() const {
  if (!deferred_request_) return std::nullopt;
  ProxyProcess process(kTlsProxyName);
  prepare_interception(process, *deferred_request_);
  return process;
}

bool TlsProxyProcess::is_current(const Strings& environment) const {
  const Config config = policy_.config();
  return make_registry_plan(policy_, environment).fingerprint == registry_fingerprint_ &&
         (!config.network.terminates_tls() ||
          compute_mask_fingerprint(get_effective_masks(config, environment)) == mask_fingerprint_);
}

}  // namespace cordon
