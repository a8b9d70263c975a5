// The SSH agent filter: one process per connection from a sandboxed command to its agent socket. Lists keys
// and forwards two kinds of signature request, git signatures and logins. No other request from the command
// reaches an agent, except session binding.
#include <algorithm>
#include <csignal>

#include "base/error.h"
#include "base/files.h"
#include "base/paths.h"
#include "base/spawn.h"
#include "base/word_list.h"
#include "policy/net/ssh_key_use.h"
#include "protocol/ssh_filter.h"
#include "ssh/agents.h"
#include "ssh/known_hosts.h"
#include "ssh/messages.h"

namespace cordon::ssh {
namespace {

constexpr size_t kMaxCommentLength = 60;
constexpr size_t kMaxUnfilteredKeyCount = 4;
constexpr std::string_view kDefaultKeys = "id_rsa id_ecdsa id_ecdsa_sk id_ed25519 id_ed25519_sk";

std::optional<PublicKey> read_public_key(const std::string& key_file) try {
  return PublicKey::parse(read_file(key_file + ".pub").value_or(""));
} catch (const Error&) {
  return std::nullopt;
}

class AgentFilter {
 public:
  AgentFilter(const FilterEnd& supervisor, FilterConfig config)
      : supervisor_(supervisor), config_(std::move(config)), agent_(connect_to_agent(config_.agent_path)) {}

  std::string handle_message(const std::string& message) try {
    if (message[0] == kRequestIdentities) return handle_list_request();
    if (message[0] == kSignRequest) return handle_sign_request(message);
    if (message[0] == kExtension) return handle_session_bind(message);
    return deny_request("a change to your SSH agent", RuleId::ssh_agent_request,
                        "only key listing and signing requests are forwarded",
                        "start a separate agent inside the sandbox, with eval $(ssh-agent)");
  } catch (const Error& failure) {
    return deny_request("a signature with your SSH key", RuleId::ssh_agent_failed, failure.what(),
                        "add the key to your agent, outside the sandbox");
  }

 private:
  struct OfferedKey {
    PublicKey key;
    std::string file;  // Empty for a key in the user's agent.
  };

  template <typename Reply>
  Reply query_supervisor(const ToSupervisor& request) const {
    std::optional<ToFilter> reply = supervisor_.send(request) ? supervisor_.receive() : std::nullopt;
    if (!reply) fail("the supervisor closed the channel");
    if (!std::holds_alternative<Reply>(*reply)) fail("the supervisor's reply does not match the request");
    return std::get<Reply>(std::move(*reply));
  }

  std::string deny_request(const char* target, RuleId id, const char* rule, const char* remedy = "") const {
    supervisor_.send(Denial{Access::create, target, make_built_in_denial(id, rule, remedy)});
    return {kFailure};
  }

  // Limits the keys offered for a login, because ssh tries all agent keys before its identity files and
  // servers allow few attempts.
  Strings select_key_files() const {
    Strings files = config_.hidden_key_files;
    if (binding_message_.empty() || files.size() <= kMaxUnfilteredKeyCount) return files;
    const std::string ssh_config =
        read_file(join_path(get_parent_directory(files[0]), "config")).value_or("");
    std::erase_if(files, [&](const std::string& file) {
      return !has_word(kDefaultKeys, get_basename(file)) &&
             !ssh_config.contains("/" + std::string(get_basename(file)));
    });
    return files;
  }

  // Omits key files that the command can read and that have no passphrase: ssh would not fall back to the
  // file after the agent denies a signature.
  std::vector<OfferedKey> collect_offered_keys() const {
    std::vector<OfferedKey> keys;
    Strings seen_blobs;
    for (const std::string& file : agent_ ? config_.readable_key_files : Strings()) {
      if (run_openssh_tool({"ssh-keygen", "-yP", "", "-f", file}))
        seen_blobs.push_back(read_public_key(file).value_or(PublicKey()).blob);
    }
    const auto add_key = [&](PublicKey key, const std::string& file) {
      if (key.blob.empty() || std::ranges::contains(seen_blobs, key.blob)) return;
      seen_blobs.push_back(key.blob);
      keys.push_back({std::move(key), file});
    };
    for (PublicKey& key : parse_key_list(query_agent(agent_, std::string{kRequestIdentities})))
      add_key(std::move(key), "");
    for (const std::string& file : select_key_files())
      add_key(read_public_key(file).value_or(PublicKey()), file);
    return keys;
  }

  std::string handle_list_request() const {
    std::vector<PublicKey> keys;
    for (OfferedKey& offered_key : collect_offered_keys()) keys.push_back(std::move(offered_key.key));
    return encode_key_list(keys);
  }

  std::string handle_session_bind(const std::string& message) {
    const std::optional<SessionBinding> binding = parse_session_binding(message);
    if (!binding) return {kFailure};
    is_forwarded_ |= binding->is_forwarded;
    binding_message_ = message;
    query_agent(agent_, message);  // The agent may hold destination-constrained keys.
    return {kSuccess};
  }

  // The user's agent might accept any binding, so a private OpenSSH agent verifies the server's signature.
  std::optional<std::string> find_session_host(const std::string& session) const {
    const auto binding = binding_message_.empty() ? std::nullopt : parse_session_binding(binding_message_);
    if (!binding || binding->session_id != session) return std::nullopt;
    auto host = find_host_by_key(binding->host_key,
                                 query_supervisor<ConnectedTargets>(ListConnectedTargets{}).targets,
                                 config_.known_hosts_files);
    if (host && PrivateAgent(config_.state_directory).send_request(binding_message_) != std::string{kSuccess})
      host.reset();
    return host;
  }

  std::string handle_sign_request(const std::string& message) const {
    using enum SignRequest::Purpose;
    const SignRequest request = parse_sign_request(message);
    const std::vector<OfferedKey> keys = collect_offered_keys();
    const auto selected_key = std::ranges::find_if(
        keys, [&](const OfferedKey& offered_key) { return offered_key.key.blob == request.key; });
    if (selected_key == keys.end()) return {kFailure};
    if (request.purpose == other || is_forwarded_)
      return deny_request("a signature with your SSH key", RuleId::ssh_signature_purpose,
                          "only git signatures and logins from this machine are forwarded");
    const auto host = request.purpose == git ? std::string() : find_session_host(request.session_id);
    if (!host) {
      return deny_request("a login with your SSH key", RuleId::ssh_unknown_server,
                          "the server is not an approved host whose key is in known_hosts",
                          "connect to it once outside the sandbox, and use OpenSSH 8.9 or later");
    }
    const KeyUse use{*host, compute_fingerprint(selected_key->key),
                     escape_unprintable(selected_key->key.comment.substr(0, kMaxCommentLength))};
    if (!query_supervisor<KeyUseDecision>(AuthorizeKeyUse{use}).is_allowed) return {kFailure};
    std::string reply = selected_key->file.empty()
                            ? query_agent(agent_, message)
                            : PrivateAgent(config_.state_directory, selected_key->file).send_request(message);
    return reply.starts_with(kSignResponse) ? reply : std::string{kFailure};
  }

  const FilterEnd& supervisor_;
  FilterConfig config_;
  Fd agent_;
  std::string binding_message_;
  bool is_forwarded_ = false;
};

void run_agent_filter() {
  const FilterEnd supervisor{Fd(kFirstPassedFd)};
  std::optional<ToFilter> first_message = supervisor.receive();
  Serve* serve = first_message ? std::get_if<Serve>(&*first_message) : nullptr;
  if (serve == nullptr) fail("this program is an internal helper of cordon and cannot be run directly");
  const Fd client = serve->client.take();
  AgentFilter filter(supervisor, std::move(serve->config));
  while (const auto message = read_message(client)) {
    if (!write_message(client, filter.handle_message(*message))) return;
  }
}

}  // namespace
}  // namespace cordon::ssh

int main() try {
  signal(SIGPIPE, SIG_IGN);
  umask(077);
  cordon::ssh::run_agent_filter();
  return 0;
} catch (const std::exception& error) {
  cordon::print_error(error.what());
  return cordon::kSandboxErrorStatus;
}
