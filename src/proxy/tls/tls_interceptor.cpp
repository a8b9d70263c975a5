// Intercepts TLS: acts as the remote host towards the client, and as a strictly verifying client towards the
// remote host.
#include <openssl/x509v3.h>

#include "base/files.h"
#include "base/format.h"
#include "ipc/message_file.h"
#include "proxy/interceptor.h"
#include "proxy/io/peer_channel.h"
#include "proxy/limits.h"
#include "proxy/proxy_error.h"
#include "proxy/tls/certificate_authority.h"
#include "proxy/tls/dump_protection.h"
#include "proxy/tls/registry_secrets.h"
#include "proxy/tls/secret_store.h"
#include "proxy/tls/tls_cipher.h"
#include "proxy/tls/trust_store.h"

namespace cordon::tls {
namespace {

using namespace proxy;

constexpr size_t kMaxSessions = 1000;
constexpr std::string_view kAlpnHttp11 = "\x08http/1.1";
constexpr std::string_view kAlpnAnyHttp1 = "\x08http/1.1\x08http/1.0";
constexpr std::string_view kTlsSetupAction = "set up TLS";

OpenSslPtr<SSL_CTX> create_ssl_context(const SSL_METHOD* method) {
  OpenSslPtr<SSL_CTX> context = take_ownership(SSL_CTX_new(method), kTlsSetupAction);
  // The system's OpenSSL configuration may require a higher minimum version.
  if (SSL_CTX_get_min_proto_version(context.get()) < TLS1_2_VERSION)
    check_openssl(SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION) == 1, kTlsSetupAction);
  SSL_CTX_set_options(context.get(), SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_mode(context.get(), SSL_MODE_RELEASE_BUFFERS | SSL_MODE_NO_AUTO_CHAIN);
  return context;
}

// State that the OpenSSL callbacks fill in from a ClientHello.
struct ClientHelloState {
  CertificateAuthority& authority;
  NameCheck check;
  Host host;  // The target's host, or the client's SNI name if the target is an IP address.
  bool is_received = false;
  bool is_denied = false;  // The denial has already been reported.
  std::string error_message;
};

int handle_server_name(SSL* connection, int* alert, void*) {
  ClientHelloState& hello = *static_cast<ClientHelloState*>(SSL_get_app_data(connection));
  try {
    const char* name = SSL_get_servername(connection, TLSEXT_NAMETYPE_host_name);
    if (name != nullptr) hello.check(name, "TLS server name");
    if (const auto parsed_host = Host::parse(name != nullptr ? name : "");
        parsed_host && hello.host.address && !hello.is_received)
      hello.host = *parsed_host;
    hello.authority.use_host_certificate(connection, hello.host);
    hello.is_received = true;
    return SSL_TLSEXT_ERR_OK;
  } catch (const ProxyError&) {
    hello.is_denied = true;
  } catch (const std::exception& error) {
    hello.error_message = error.what();
  }
  *alert = SSL_AD_ACCESS_DENIED;
  return SSL_TLSEXT_ERR_ALERT_FATAL;
}

int select_alpn_protocol(SSL* connection, const unsigned char** chosen, unsigned char* size,
                         const unsigned char* offered, unsigned offered_size, void*) {
  if (SSL_select_next_proto(const_cast<unsigned char**>(chosen), size, to_unsigned_bytes(kAlpnAnyHttp1),
                            kAlpnAnyHttp1.size(), offered, offered_size) == OPENSSL_NPN_NEGOTIATED)
    return SSL_TLSEXT_ERR_OK;
  static_cast<ClientHelloState*>(SSL_get_app_data(connection))->error_message =
      "the client offers no HTTP/1 in ALPN";
  return SSL_TLSEXT_ERR_ALERT_FATAL;
}

// A TLS session is resumed only for the host name and target for which it was verified.
class TlsSessionCache {
 public:
  using Slot = std::shared_ptr<OpenSslPtr<SSL_SESSION>>;

  Slot get_slot(const Host& host, const Target& target) {
    if (slots_.size() > kMaxSessions) slots_.clear();
    Slot& slot = slots_[host.name + " " + target.to_string()];
    if (!slot) slot = std::make_shared<OpenSslPtr<SSL_SESSION>>();
    return slot;
  }

 private:
  std::map<std::string, Slot> slots_;
};

class UpstreamCipher : public TlsCipher {
 public:
  UpstreamCipher(SSL_CTX* context, const Host& host, TlsSessionCache::Slot slot)
      : TlsCipher(context), slot_(std::move(slot)) {
    SSL_set_app_data(ssl(), slot_.get());
    X509_VERIFY_PARAM* verify_params = SSL_get0_param(ssl());
    X509_VERIFY_PARAM_set_hostflags(verify_params, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    check_openssl(host.address
                      ? X509_VERIFY_PARAM_set1_ip_asc(verify_params, host.address->to_string().c_str()) == 1
                      : X509_VERIFY_PARAM_set1_host(verify_params, host.name.data(), host.name.size()) == 1 &&
                            SSL_set_tlsext_host_name(ssl(), host.name.c_str()) == 1,
                  kTlsSetupAction);
    if (*slot_) SSL_set_session(ssl(), slot_->get());
  }

  static int store_session(SSL* connection, SSL_SESSION* session) {
    static_cast<OpenSslPtr<SSL_SESSION>*>(SSL_get_app_data(connection))->reset(session);
    return 1;
  }

 private:
  TlsSessionCache::Slot slot_;
};

class TlsInterceptor : public Interceptor {
 public:
  TlsInterceptor(const InterceptionRequest& config, InterceptionArtifacts& artifacts)
      : trust_store_(config),
        authority_(config),
        secret_store_(config.masks, artifacts),
        registry_secrets_(config.registries),
        is_for_registries_only_(config.is_for_registries_only) {
    if (is_for_registries_only_ && !config.key_file.empty()) return;  // The bundles are saved with the key.
    Strings trusted = authority_.certificates();
    trusted.insert(trusted.end(), trust_store_.extra_roots().begin(), trust_store_.extra_roots().end());
    artifacts.added_roots = to_pem(trusted);
    trusted.insert(trusted.end(), trust_store_.default_roots().begin(), trust_store_.default_roots().end());
    artifacts.all_roots = to_pem(trusted);
    artifacts.java_roots = to_java_key_store(trusted);
    artifacts.overrides_java_options =
        std::ranges::any_of(config.java_trust_stores, &JavaTrustStore::is_named_by_option);
  }

  // Separate from the constructor so that it does not delay the command's start.
  void set_up_contexts() {
    sandbox_context_ = create_ssl_context(TLS_server_method());
    SSL_CTX_set_tlsext_servername_callback(sandbox_context_.get(), handle_server_name);
    SSL_CTX_set_alpn_select_cb(sandbox_context_.get(), select_alpn_protocol, nullptr);
    SSL_CTX_set_session_cache_mode(sandbox_context_.get(), SSL_SESS_CACHE_OFF);
    SSL_CTX_set_num_tickets(sandbox_context_.get(), 1);
    // Traffic to the sandbox never leaves the machine, so prefer the fastest cipher suite.
    SSL_CTX_set_options(sandbox_context_.get(), SSL_OP_CIPHER_SERVER_PREFERENCE);
    check_openssl(SSL_CTX_set_ciphersuites(
                      sandbox_context_.get(),
                      "TLS_AES_128_GCM_SHA256:TLS_AES_256_GCM_SHA384:TLS_CHACHA20_POLY1305_SHA256") == 1,
                  kTlsSetupAction);

    upstream_context_ = create_ssl_context(TLS_client_method());
    trust_store_.enable_verification(upstream_context_.get());
    check_openssl(SSL_CTX_set_alpn_protos(upstream_context_.get(), to_unsigned_bytes(kAlpnHttp11),
                                          kAlpnHttp11.size()) == 0,
                  kTlsSetupAction);
    SSL_CTX_set_session_cache_mode(upstream_context_.get(),
                                   SSL_SESS_CACHE_CLIENT | SSL_SESS_CACHE_NO_INTERNAL);
    SSL_CTX_sess_set_new_cb(upstream_context_.get(), UpstreamCipher::store_session);
  }

  // A server on a local port rarely has a verifiable certificate, so it is inspected only for a secret.
  bool should_inspect(const Target& target, bool is_selected) const override {
    return (is_selected && !target.host.is_local()) ||
           ((is_selected || is_for_registries_only_) && !get_tls_secrets(target).empty());
  }

  std::string format_exclusion_hint(const Host& host) const override {
    if (is_for_registries_only_)
      return "run `cordon allow read FILE` or `cordon allow env NAME` for the file or variable that holds "
             "its token";
    return format_text("add \"{}\" to sandbox.network.tlsTerminate.excludeDomains", host.name);
  }

  Secrets get_plain_http_secrets(const Target& target) const override {
    return registry_secrets_.get_secrets({target, true});
  }

  Task<Secrets> intercept_tls(Stream& client, Upstream& upstream, HostAuthorizer& authorizer) override {
    const Target& target = upstream.target;
    ClientHelloState hello{authority_, authorizer.make_name_check(target), target.host};
    // For a host name, both handshakes run concurrently. For an IP address, the ClientHello must first supply
    // the name to verify.
    HandshakeResult result;
    if (!target.host.address) handshake_with_server(upstream, target.host, result);
    std::exception_ptr failure;
    try {
      co_await handshake_with_client(client, hello, authorizer);
    } catch (const std::exception&) {
      failure = std::current_exception();
      upstream.stream.interrupt(ECANCELED);
    }
    if (target.host.address) handshake_with_server(upstream, hello.host, result);
    co_await result.ended.wait();
    if (failure) std::rethrow_exception(failure);
    if (!result.error_message.empty())
      authorizer.deny_access(target.to_string(), make_handshake_denial(result));
    if (hello.host == target.host) co_return get_tls_secrets(target);
    co_return is_same_recipient(hello.host, target.host) ? registry_secrets_.get_secrets({target})
                                                         : Secrets();
  }

 private:
  Secrets get_tls_secrets(const Target& target) const {
    Secrets secrets = secret_store_.get_secrets(target);
    secrets.append_range(registry_secrets_.get_secrets({target}));
    return secrets;
  }

  struct HandshakeResult {
    Event ended;
    std::string error_message;
    bool is_unverified = false;
  };

  AccessDecision make_handshake_denial(const HandshakeResult& result) const {
    if (!result.is_unverified)
      return make_built_in_denial(RuleId::tls_handshake_failed,
                                  "TLS with the server failed: " + result.error_message);
    return make_built_in_denial(
        RuleId::tls_certificate_invalid, "the server's certificate is not valid: " + result.error_message,
        format_text("if a private CA issued the certificate, list that CA in {}",
                    is_for_registries_only_ ? "the file that NODE_EXTRA_CA_CERTS names"
                                            : "sandbox.network.tlsTerminate.extraCaCertPaths"));
  }

  Task<> handshake_with_client(Stream& client, ClientHelloState& hello, HostAuthorizer& authorizer) {
    auto cipher = std::make_unique<TlsCipher>(sandbox_context_.get());
    SSL_set_app_data(cipher->ssl(), &hello);
    client.set_deadline(kHeadTimeout);
    try {
      co_await perform_handshake(client, *cipher);
    } catch (const Error& failure) {
      if (!hello.is_denied && failure.error_number() == EPROTO) {
        authorizer.send_notice(format_text("a client of {} cannot be inspected: {}; to skip inspection, {}",
                                           hello.host.name,
                                           hello.error_message.empty() ? failure.what() : hello.error_message,
                                           format_exclusion_hint(hello.host)));
      }
      throw;
    }
    client.clear_deadline();
    // Renegotiation is disabled, so no further ClientHello is read.
    SSL_set_app_data(cipher->ssl(), nullptr);
    install_cipher(client, std::move(cipher));
  }

  Detached handshake_with_server(
      Upstream& upstream, Host host,
      HandshakeResult& result) {  // NOLINT(performance-*): the coroutine frame must own `host`.
    std::unique_ptr<TlsCipher> cipher;
    try {
      cipher = std::make_unique<UpstreamCipher>(upstream_context_.get(), host,
                                                sessions_.get_slot(host, upstream.target));
      upstream.stream.set_deadline(kDialTimeout);
      co_await perform_handshake(upstream.stream, *cipher);
      // An anonymous cipher suite, if the system's configuration enabled one, would pass verification without
      // a certificate.
      if (SSL_get0_peer_certificate(cipher->ssl()) == nullptr) fail("the server presented no certificate");
      install_cipher(upstream.stream, std::move(cipher));
    } catch (const std::exception& error) {
      result.error_message = error.what();
      result.is_unverified = cipher && SSL_get_verify_result(cipher->ssl()) != X509_V_OK;
    }
    upstream.stream.clear_deadline();
    result.ended.set();
  }

  TrustStore trust_store_;
  CertificateAuthority authority_;
  SecretStore secret_store_;
  RegistrySecrets registry_secrets_;
  bool is_for_registries_only_;
  OpenSslPtr<SSL_CTX> sandbox_context_;
  OpenSslPtr<SSL_CTX> upstream_context_;
  TlsSessionCache sessions_;
};

}  // namespace
}  // namespace cordon::tls

std::unique_ptr<cordon::proxy::Interceptor> cordon::proxy::prepare_interceptor(
    const proxy_control::ProxyEnd& supervisor) {
  tls::disable_memory_dumps();
  const auto message = receive_expected<proxy_control::PrepareInterception>(supervisor);
  tls::check_openssl(OPENSSL_init_ssl(OPENSSL_INIT_LOAD_CONFIG, nullptr) == 1, tls::kTlsSetupAction);
  InterceptionArtifacts artifacts;
  auto interceptor = std::make_unique<tls::TlsInterceptor>(
      decode_from_file<InterceptionRequest>(message.request_file, "the TLS inspection settings",
                                            kMaxFileSize),
      artifacts);
  supervisor.send(proxy_control::InterceptionReady{attach_fd(encode_to_file(artifacts))});
  interceptor->set_up_contexts();
  return interceptor;
}
