#include "proxy/http/http_message.h"

#include <algorithm>
#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/status.hpp>

#include "base/base64.h"
#include "base/format.h"
#include "base/text.h"
#include "net/host_name.h"
#include "proxy/limits.h"
#include "proxy/proxy_error.h"

namespace cordon::proxy {
namespace {

namespace http = boost::beast::http;
using BeastErrorCode = boost::beast::error_code;
using BeastStringView = boost::beast::string_view;

template <bool kIsRequest>
class HeadParser : public http::basic_parser<kIsRequest> {
 public:
  explicit HeadParser(HttpHead& head) : head_(head) {}

  void parse_head() {
    this->header_limit(kMaxHeadBytes);
    this->body_limit(boost::none);
    BeastErrorCode error;
    this->put(boost::asio::buffer(head_.raw), error);
    if (error) reject_malformed("malformed HTTP header: " + error.message());
    head_.is_chunked = this->chunked();
    if (const auto length = this->content_length()) head_.content_length = *length;
  }

 private:
  void on_request_impl(http::verb, BeastStringView method, BeastStringView target, int version,
                       BeastErrorCode&) override {
    head_.method = method;
    head_.target = target;
    head_.version = version;
  }
  void on_response_impl(int status, BeastStringView, int, BeastErrorCode&) override { head_.status = status; }
  void on_field_impl(http::field, BeastStringView name, BeastStringView value, BeastErrorCode&) override {
    head_.fields.emplace_back(name, value);
  }
  void on_header_impl(BeastErrorCode&) override {}
  void on_body_init_impl(const boost::optional<uint64_t>&, BeastErrorCode&) override {}
  size_t on_body_impl(BeastStringView, BeastErrorCode&) override { return 0; }
  void on_chunk_header_impl(uint64_t, BeastStringView, BeastErrorCode&) override {}
  size_t on_chunk_body_impl(uint64_t, BeastStringView, BeastErrorCode&) override { return 0; }
  void on_finish_impl(BeastErrorCode&) override {}

  HttpHead& head_;
};

http::status errno_to_http_status(int error) {
  switch (error) {
    case EACCES:
      return http::status::forbidden;
    case EPROTO:
      return http::status::bad_request;
    case EMSGSIZE:
      return http::status::request_header_fields_too_large;
    case ETIME:
      return http::status::request_timeout;
    case EMFILE:
      return http::status::service_unavailable;
    case ETIMEDOUT:
      return http::status::gateway_timeout;
    default:
      return http::status::bad_gateway;
  }
}

}  // namespace

HttpHead HttpHead::parse(std::string raw, HttpSide side) {
  HttpHead head{std::move(raw)};
  if (side == HttpSide::response) {
    HeadParser<false>(head).parse_head();
    return head;
  }
  if (head.raw.contains("\n ") || head.raw.contains("\n\t")) {
    reject_malformed("malformed HTTP header: a folded line");
  }
  HeadParser<true>(head).parse_head();
  if (head.has_field("Transfer-Encoding") &&
      (!head.is_chunked || head.has_field("Content-Length") || head.version < 11)) {
    reject_malformed("malformed HTTP header: the body's length is ambiguous");
  }
  return head;
}

bool HttpHead::has_field(std::string_view field) const {
  return std::any_of(fields.begin(), fields.end(),
                     [&](const auto& entry) { return equals_ignoring_case(entry.first, field); });
}

std::optional<UrlParts> split_url(std::string_view url) {
  const size_t colon = url.find_first_of(":/?#@");
  if (colon == std::string_view::npos || !url.substr(colon).starts_with("://")) return std::nullopt;
  const std::string_view after_scheme = url.substr(colon + 3);
  const size_t end = std::min(after_scheme.find_first_of("/?#"), after_scheme.size());
  return UrlParts{to_ascii_lower(url.substr(0, colon)), after_scheme.substr(0, end),
                  after_scheme.substr(end)};
}

void check_authority(std::string_view authority, std::string_view where, const NameCheck& check) {
  const auto parts = split_port(authority);
  check(parts ? parts->host : authority, where);
}

void check_request(const HttpHead& request, const NameCheck& check) {
  if (request.method == "CONNECT") {
    check_authority(request.target, "CONNECT request", check);
  } else if (const auto url = split_url(request.target)) {
    check_authority(url->authority, "request's URL", check);
  } else if (!request.target.starts_with('/') && request.target != "*") {
    reject_malformed("malformed HTTP request target");
  }
  for (const auto& [name, value] : request.fields) {
    if (equals_ignoring_case(name, "Host")) check_authority(value, "Host header", check);
  }
}

std::string rewrite_request(const HttpHead& request, std::string_view target,
                            std::string_view authorization) {
  std::string text = format_text("{} {} HTTP/1.{}\r\n", request.method, target, request.version % 10);
  for (const auto& [name, value] : request.fields) {
    if (equals_ignoring_case(name, "Proxy-Connection") || equals_ignoring_case(name, "Proxy-Authorization")) {
      continue;
    }
    text.append(name).append(": ").append(value).append("\r\n");
  }
  if (!authorization.empty()) text += format_text("Proxy-Authorization: {}\r\n", authorization);
  return text + "\r\n";
}

std::string format_error_response(int error, std::string_view message) {
  const http::status status = errno_to_http_status(error);
  const std::string body = format_text("cordon: {}\n", escape_unprintable(message));
  return format_text(
      "HTTP/1.1 {} {}\r\nContent-Type: text/plain; charset=utf-8\r\nContent-Length: {}\r\n{}"
      "Connection: close\r\n\r\n{}",
      static_cast<int>(status), std::string_view(obsolete_reason(status)), body.size(),
      error == EACCES ? "X-Proxy-Error: blocked-by-cordon\r\n" : "", body);
}

std::string format_basic_credentials(std::string_view user, std::string_view password) {
  return "Basic " + to_base64(format_text("{}:{}", user, password));
}

}  // namespace cordon::proxy
