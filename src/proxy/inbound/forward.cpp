#include "proxy/inbound/forward.h"

#include "base/format.h"
#include "proxy/http/request_validation.h"
#include "proxy/http/response_scrubber.h"
#include "proxy/interceptor.h"
#include "proxy/proxy_error.h"
#include "proxy/relay/name_filter.h"
#include "proxy/relay/relay.h"
#include "proxy/relay/tls_filter.h"

namespace cordon::proxy {
namespace {

constexpr size_t kMaxPipelinedRequests = 1000;
constexpr uint16_t kHttpsPort = 443;

void validate_injection_request(const HttpHead& request, const Target& target) {
  // An HTTP/1.0 response may have no framing, so an echoed secret could not be buffered until complete.
  if (request.version < 11) reject_malformed("a host with a masked credential requires HTTP/1.1");
  // Stricter than the usual name check, which lets a local port or an IP address serve other host names.
  check_request(request, [&](std::string_view host_name, std::string_view) {
    const std::optional<Host> host = Host::parse(host_name);
    if (!host || !is_same_recipient(*host, target.host))
      reject_malformed("a request to a host with a masked credential must use that host's name");
  });
}

Secrets get_plain_http_secrets(const Dialer& dialer, const Target& target) {
  return dialer.interceptor != nullptr ? dialer.interceptor->get_plain_http_secrets(target) : Secrets();
}

// Sends requests to one upstream at a time, while a second coroutine relays the responses.
class Forwarder {
 public:
  Forwarder(Stream& client, HttpScanner& scanner, Dialer& dialer)
      : client_(client), scanner_(scanner), dialer_(dialer) {}

  // Binds the client to `upstream`, so requests need no absolute URL.
  void set_fixed_upstream(Upstream upstream, Secrets tls_secrets) {
    fixed_target_ = upstream.target;
    open_connection(std::move(upstream), std::move(tls_secrets));
  }

  Task<> forward_all_requests(std::optional<HttpHead> request) {
    std::string error_reply;
    try {
      if (!request) request = co_await read_head(client_, scanner_);
      while (request) {
        const bool should_continue = co_await forward_request(std::move(*request));
        if (!should_continue) break;
        request = co_await read_head(client_, scanner_);
      }
      if (connection_) co_await connection_->upstream.stream.propagate_eof(client_);
    } catch (const ProxyError& proxy_error) {
      error_reply = format_error_response(proxy_error.error_number(), proxy_error.what());
      if (client_.cipher && fixed_target_ && proxy_error.error_number() != EACCES) {
        dialer_.authorizer().send_notice(
            format_text("a request to {} was rejected: {}; if the client does not support HTTP/1, {}",
                        fixed_target_->to_string(), proxy_error.what(),
                        dialer_.interceptor->format_exclusion_hint(fixed_target_->host)));
      }
    } catch (const Error& failure) {
      if (connection_ && failure.error_number() != EPIPE) connection_->upstream.stream.abort();
    }
    // Send the error reply after the pending responses, unless the error interrupted a partly sent request.
    if (!error_reply.empty() && !is_sending_) co_await wait_for_pending_responses(0);
    if (connection_ && !error_reply.empty()) connection_->upstream.stream.interrupt(ECANCELED);
    if (connection_) co_await connection_->ended.wait();
    if (!error_reply.empty()) co_await client_.send_and_close(error_reply);
  }

 private:
  struct UpstreamConnection {
    explicit UpstreamConnection(Upstream connected_upstream) : upstream(std::move(connected_upstream)) {}
    Upstream upstream;
    std::optional<CredentialInjector> injector;
    std::unique_ptr<ResponseCounter> responses;
    Event* on_progress = nullptr;
    Event ended;
    bool is_open = true;
  };

  void open_connection(Upstream upstream, Secrets tls_secrets = {}) {
    Secrets secrets =
        client_.cipher ? std::move(tls_secrets) : get_plain_http_secrets(dialer_, upstream.target);
    connection_ = std::make_unique<UpstreamConnection>(std::move(upstream));
    std::optional<CredentialInjector>& injector = connection_->injector;
    if (!secrets.empty()) injector.emplace(std::move(secrets));
    connection_->responses =
        injector ? std::make_unique<ResponseScrubber>(*injector) : std::make_unique<ResponseCounter>();
    relay_responses(*connection_, client_);
  }

  static Detached relay_responses(UpstreamConnection& connection, Stream& client) {
    try {
      while (connection.is_open) {
        connection.is_open =
            co_await relay_bytes(connection.upstream.stream, client, connection.responses.get());
        connection.responses->clear_progress();
        if (connection.on_progress != nullptr) connection.on_progress->set();
      }
      co_await client.propagate_eof(connection.upstream.stream);
    } catch (const Error& failure) {
      if (failure.error_number() != ECANCELED) {
        connection.is_open = false;
        connection.upstream.stream.abort();
        client.abort();
      }
    }
    if (connection.on_progress != nullptr) connection.on_progress->set();
    connection.ended.set();
  }

  // Waits until at most `max_pending` responses are outstanding, or until responses can no longer be counted.
  Task<> wait_for_pending_responses(size_t max_pending) {
    while (connection_ && !connection_->ended.is_set() && !connection_->responses->is_desynchronized() &&
           connection_->responses->pending_count() > max_pending) {
      Event progress;
      connection_->on_progress = &progress;
      co_await progress.wait();
      connection_->on_progress = nullptr;
    }
  }

  // Connects to `target` or reuses the connection. Returns false if the client must open a new connection
  // instead.
  Task<bool> ensure_connection(const Target& target) {
    if (connection_ && connection_->upstream.target == target) {
      co_await wait_for_pending_responses(kMaxPipelinedRequests);
      co_return connection_->is_open;
    }
    if (connection_) {
      co_await wait_for_pending_responses(0);
      if (!connection_->responses->is_idle()) co_return false;
      connection_->upstream.stream.interrupt(ECANCELED);
      co_await connection_->ended.wait();
      if (!connection_->is_open) co_return false;
      connection_.reset();
    }
    open_connection(co_await dialer_.dial(target, TrafficType::http_request));
    co_return true;
  }

  // Returns the target of `request`, and its path including the query.
  std::pair<Target, std::string> parse_destination(const HttpHead& request) const {
    const auto url = split_url(request.target);
    const std::string_view rest = url ? url->rest : request.target;
    std::string path = (rest.starts_with('/') || rest == "*" ? "" : "/") + std::string(rest);
    if (fixed_target_) return {*fixed_target_, path};
    if (url && url->scheme != "http") {
      dialer_.authorizer().send_notice(
          "a client asked the proxy to fetch an https:// or ftp:// URL for it, as older versions of axios "
          "do; run the client with no_proxy='*' NO_PROXY='*' so that it connects directly");
    }
    if (!url || url->scheme != "http") reject_malformed("a proxy request must use an http:// URL or CONNECT");
    const auto target = Target::parse(url->authority, kHttpPort);
    if (!target) reject_malformed("the request's URL has no valid host and port");
    return {*target, path};
  }

  Task<> apply_request_rules(const HttpHead& request, const Target& target, const std::string& authority,
                             std::string_view path) {
    const std::string query(path.substr(std::min(path.find('?'), path.size())));
    path.remove_suffix(query.size());
    co_await dialer_.authorizer().authorize_target(target);
    const Request rule_request{target, path, is_write_request(request)};
    const std::string url = format_text("{}://{}{}", client_.cipher ? "https" : "http", authority, path);
    co_await dialer_.authorizer().authorize_request(rule_request, request.method, url, query);
  }

  // Returns whether another request may follow on this connection.
  Task<bool> forward_request(HttpHead request) {
    const auto destination = parse_destination(request);
    const Target& target = destination.first;
    if (request.method == "CONNECT") reject_malformed("CONNECT must be a connection's first request");
    const NameCheck check = dialer_.authorizer().make_name_check(target);
    check_request(request, check);
    const bool has_secrets =
        client_.cipher ? connection_->injector.has_value() : !get_plain_http_secrets(dialer_, target).empty();
    if (has_secrets) validate_injection_request(request, target);
    const std::string authority =
        target.port == (client_.cipher ? kHttpsPort : kHttpPort) ? target.host.name : target.to_string();
    const bool has_request_rules = dialer_.authorizer().rules().requests().has_rules_for(target);
    const bool needs_validation = has_request_rules || has_secrets || client_.cipher;
    if (needs_validation) validate_request(request, has_request_rules);
    if (has_request_rules) co_await apply_request_rules(request, target, authority, destination.second);
    const bool is_connected = co_await ensure_connection(target);
    if (!is_connected && has_request_rules)
      dialer_.authorizer().send_notice(format_text(
          "{} closed the connection before a request was sent, possibly during a prompt; retry the request",
          target.to_string()));
    if (!is_connected) co_return false;

    if (connection_->injector) connection_->injector->inject_secrets(request);
    Stream& server = connection_->upstream.stream;
    const ParentProxy* parent = connection_->upstream.http_proxy;
    if (!request.has_field("Host")) request.fields.emplace_back("Host", authority);
    const std::string head = parent != nullptr
                                 ? rewrite_request(request, "http://" + authority + destination.second,
                                                   parent->format_authorization())
                                 : rewrite_request(request, destination.second, "");
    connection_->responses->expect_response_to(request);
    is_sending_ = true;
    co_await server.write(head);
    const bool is_complete = co_await relay_bytes(client_, server, &scanner_);
    is_sending_ = false;
    if (!is_complete || !request.has_field("Upgrade")) co_return is_complete;

    co_await wait_for_pending_responses(0);
    // A validated connection stops being parsed only after a real protocol switch, not after an unparsable
    // response.
    if (needs_validation ? !connection_->responses->has_switched_protocol()
                         : !connection_->responses->is_desynchronized())
      co_return true;
    NameFilter filter(check);
    co_await relay_bytes(client_, server, &filter);
    co_return false;
  }

  Stream& client_;
  HttpScanner& scanner_;
  Dialer& dialer_;
  std::optional<Target> fixed_target_;
  std::unique_ptr<UpstreamConnection> connection_;
  bool is_sending_ = false;
};

Task<> forward_as_requests(Stream& client, Upstream& upstream, Dialer& dialer, Secrets secrets = {}) {
  HttpScanner scanner(HttpSide::request);
  Forwarder forwarder(client, scanner, dialer);
  forwarder.set_fixed_upstream(std::move(upstream), std::move(secrets));
  co_await forwarder.forward_all_requests(std::nullopt);
}

Task<> forward_as_tunnel(Stream& client, Upstream& upstream, Dialer& dialer) {
  // A port on the host's loopback is granted for all host names, so it needs no filter.
  NameFilter filter(dialer.authorizer().make_name_check(upstream.target));
  Filter* active_filter = upstream.target.host.is_local() ? nullptr : &filter;
  co_await run_tunnel(client, upstream.stream, active_filter);
}

// Returns whether `bytes` could start an HTTP request. Methods are upper case; other protocols soon send a
// different character.
bool is_request_prefix(std::string_view bytes) {
  const size_t end = bytes.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ");
  return end == std::string_view::npos || (end > 0 && bytes[end] == ' ');
}

Task<> forward_with_inspection(Stream& client, Upstream& upstream, Dialer& dialer) {
  Secrets secrets;
  std::string error_reply;
  try {
    secrets = co_await dialer.interceptor->intercept_tls(client, upstream, dialer.authorizer());
  } catch (const ProxyError& proxy_error) {
    error_reply = format_error_response(proxy_error.error_number(), proxy_error.what());
  }
  if (!error_reply.empty()) co_return co_await client.send_and_close(error_reply);
  co_await forward_as_requests(client, upstream, dialer, std::move(secrets));
}

bool should_inspect_tls(const Target& target, Dialer& dialer) {
  const RequestRules& rules = dialer.authorizer().rules().requests();
  const bool is_selected = rules.should_inspect(target);
  return dialer.interceptor != nullptr && ((is_selected && rules.has_rules_for(target)) ||
                                           dialer.interceptor->should_inspect(target, is_selected));
}

// In TLS and HTTP the client sends first, so its first bytes show whether there are requests to parse.
Task<> forward_by_detected_protocol(Stream& client, Upstream& upstream, Dialer& dialer) {
  const bool is_client_first = co_await wait_for_first_readable(client, upstream.stream);
  Stream& first_sender = is_client_first ? client : upstream.stream;
  if (first_sender.read_buffer.empty()) co_await first_sender.read_more();

  const RequestRules& rules = dialer.authorizer().rules().requests();
  const bool is_tls = !client.read_buffer.empty() && TlsFilter::is_handshake_prefix(client.read_buffer);
  const std::optional<AccessDecision> tunnel_denial = rules.find_tunnel_denial(upstream.target);
  const bool is_request = !client.read_buffer.empty() && is_request_prefix(client.read_buffer);
  if (is_tls && upstream.stream.read_buffer.empty() && should_inspect_tls(upstream.target, dialer)) {
    co_await forward_with_inspection(client, upstream, dialer);
  } else if (is_request && (tunnel_denial || !get_plain_http_secrets(dialer, upstream.target).empty())) {
    co_await forward_as_requests(client, upstream, dialer);
  } else if (!tunnel_denial) {
    co_await forward_as_tunnel(client, upstream, dialer);
  } else if (!first_sender.read_buffer.empty()) {
    dialer.authorizer().deny_access(upstream.target.to_string(), *tunnel_denial);
  }
}

}  // namespace

Task<> forward_connection(Stream& client, Upstream& upstream, Dialer& dialer) {
  if (upstream.http_proxy != nullptr) return forward_as_requests(client, upstream, dialer);
  const Target& target = upstream.target;
  const bool needs_protocol = should_inspect_tls(target, dialer) ||
                              !get_plain_http_secrets(dialer, target).empty() ||
                              dialer.authorizer().rules().requests().has_rules_for(target);
  return needs_protocol ? forward_by_detected_protocol(client, upstream, dialer)
                        : forward_as_tunnel(client, upstream, dialer);
}

Task<> forward_requests(Stream& client, HttpScanner& scanner, HttpHead first_request, Dialer& dialer) {
  Forwarder forwarder(client, scanner, dialer);
  co_await forwarder.forward_all_requests(std::move(first_request));
}

}  // namespace cordon::proxy
