// Fuzz targets for URL paths, HTTP responses, and the replacement of placeholders with credentials.
#include <algorithm>

#include "base/base64.h"
#include "base/format.h"
#include "base/paths.h"
#include "base/word_list.h"
#include "fuzz_target.h"
#include "net/url_path.h"
#include "proxy/http/response_scrubber.h"

namespace cordon::test {
namespace {

const proxy::Secret kSecret{"REAL-SECRET-0123456789", "placeholder-abcdefghij"};

void fuzz_url_path(std::string_view bytes) {
  const Strings interpretations = get_path_interpretations(bytes);
  // Request rules compare prefixes, which is sound only for paths without dot segments or empty segments.
  for (const std::string& path : interpretations)
    require(normalize_path(path) == path && to_ascii_lower(path) == path && escape_unprintable(path) == path);
  if (!interpretations.empty())
    require(std::ranges::contains(interpretations, normalize_path(to_ascii_lower(percent_decode(bytes)))));
  for (const char* traversal : {"/../a", "/%2e%2E/a", "/%252e%252e/a", "/..;b/a", "%5c..%5ca"})
    require(get_path_interpretations(std::string(bytes) + traversal).empty());
}

// Passes `bytes` to `filter` in chunks of `chunk_size`, as the responses to a GET, a HEAD and a GET. Returns
// the filter's output.
std::string relay_responses(proxy::ResponseCounter& filter, std::string_view bytes, size_t chunk_size) {
  for (const char* method : {"GET", "HEAD", "GET"}) filter.expect_response_to({.method = method});
  std::string output;
  for (size_t offset = 0; offset < bytes.size(); offset += chunk_size) {
    for (std::string_view input = bytes.substr(offset, chunk_size); !input.empty(); filter.clear_progress())
      filter.feed_input(input, output);
  }
  return output;
}

// The message boundaries must not depend on how the server splits its bytes into packets.
void fuzz_http_response(std::string_view bytes) {
  proxy::ResponseCounter whole;
  proxy::ResponseCounter bytewise;
  require(relay_responses(whole, bytes, bytes.size()) == bytes &&
          relay_responses(bytewise, bytes, 1) == bytes);
  require(whole.pending_count() == bytewise.pending_count() &&
          whole.is_desynchronized() == bytewise.is_desynchronized());

  // The scrubber must fail on a response that it cannot parse.
  const proxy::CredentialInjector injector({kSecret});
  proxy::ResponseScrubber scrubber(injector);
  ignore_parse_error([&] {
    relay_responses(scrubber, bytes, bytes.size());
    require(!whole.is_desynchronized() || whole.has_switched_protocol());
  });
}

// The first byte selects the chunk size. The rest is a body, in which each "$" stands for the secret.
void fuzz_response_scrubbing(std::string_view bytes) {
  if (bytes.empty()) return;
  std::string body(bytes.substr(1));
  proxy::replace_all(body, "$", kSecret.real);
  const std::string head = "HTTP/1.1 200 OK\r\nX-Echo: " + kSecret.real + "\r\n";
  for (const std::string& response :
       {format_text("{}Content-Length: {}\r\n\r\n{}", head, body.size(), body),
        format_text("{}Transfer-Encoding: chunked\r\n\r\n{:x}\r\n.{}\r\n0\r\n\r\n", head, body.size() + 1,
                    body)}) {
    std::string expected = response;
    proxy::replace_all(expected, kSecret.real, kSecret.placeholder);
    const proxy::CredentialInjector injector({kSecret});
    proxy::ResponseScrubber scrubber(injector);
    require(relay_responses(scrubber, response, static_cast<uint8_t>(bytes[0]) + 1U) == expected);
  }
}

bool reveals_secret(std::string_view field_value) {
  constexpr size_t kSchemeSize = std::string_view("Basic ").size();
  return field_value.contains(kSecret.real) ||
         from_base64(trim(field_value.substr(std::min(kSchemeSize, field_value.size()))))
             .contains(kSecret.real);
}

void fuzz_credential_injection(std::string_view bytes) {
  std::optional<proxy::HttpHead> original;
  ignore_parse_error([&] { original = proxy::HttpScanner(proxy::HttpSide::request).scan_head(bytes); });
  if (!original) return;
  proxy::HttpHead request = *original;
  proxy::CredentialInjector injector({kSecret});
  try {
    injector.inject_secrets(request);
  } catch (const Error&) {
    return;
  }
  require(!equals_ignoring_case(request.method, "TRACE") && request.target == original->target &&
          request.fields.size() == original->fields.size());
  for (size_t index = 0; index < request.fields.size(); ++index) {
    auto [name, value] = request.fields[index];
    const std::string& original_value = original->fields[index].second;
    if (has_word("host origin referer user-agent content-type", to_ascii_lower(name)))
      require(value == original_value);
    if (equals_ignoring_case(name, "Authorization")) require(!value.contains(kSecret.placeholder));
    // A server that echoes the field must not reveal the secret.
    injector.scrub_header_lines(value);
    require(!reveals_secret(value) || reveals_secret(original_value));
  }
}

}  // namespace

std::vector<FuzzTarget> get_http_targets() {
  return {
      {"url-path", fuzz_url_path, {"/A/%62;c=d/e. /%2541", "/a%5Cb//c%3F/%c3%bc", "/.a/b../"}},
      {"http-response",
       fuzz_http_response,
       {"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\nTransfer-Encoding: "
        "chunked\r\n\r\n1;a\r\nx\r\n0\r\nA: b\r\n\r\n"
        "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nHTTP/1.0 200 OK\r\n\r\nx",
        "HTTP/1.1 200 OK\r\nContent-Length: 1\r\n\r\nxHTTP/1.1 101 Switching Protocols\r\n\r\nx"}},
      {"response-scrubbing", fuzz_response_scrubbing, {"\0a$$REAL-\r\n$"s, "\x10{\"token\": \"$\"}"}},
      {"credential-injection",
       fuzz_credential_injection,
       {format_text("GET /{0} HTTP/1.1\r\nHost: a\r\nReferer: {0}\r\nAuthorization: Bearer {0}\r\n\r\n",
                    kSecret.placeholder),
        "TRACE / HTTP/1.1\r\nHost: a\r\n\r\n",
        "PUT / HTTP/1.1\r\nAuthorization: basic " + to_base64("a:" + kSecret.placeholder) + "\r\n\r\n"}},
  };
}

}  // namespace cordon::test
