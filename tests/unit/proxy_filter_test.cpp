// Tests which client data the proxy forwards on a connection to a.test.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "base/byte_reader.h"
#include "base/format.h"
#include "base/text.h"
#include "proxy/http/response_counter.h"
#include "proxy/proxy_error.h"
#include "proxy/relay/name_filter.h"

namespace cordon::proxy {
namespace {

using namespace std::string_literals;
using ::testing::HasSubstr;
using ::testing::Not;

struct FilterOutcome {
  std::string forwarded;
  int error = 0;
};

FilterOutcome run_filter(std::string_view bytes, size_t chunk_size) {
  NameFilter filter([](std::string_view host, std::string_view) {
    if (host != "a.test") throw ProxyError("another host", EACCES);
  });
  FilterOutcome outcome;
  try {
    for (size_t offset = 0; offset < bytes.size(); offset += chunk_size) {
      std::string_view chunk = bytes.substr(offset, chunk_size);
      filter.feed_input(chunk, outcome.forwarded);
    }
  } catch (const ProxyError& rejection) {
    outcome.error = rejection.error_number();
  }
  return outcome;
}

constexpr std::array<size_t, 5> kChunkSizes{1, 2, 7, 100, 1 << 20};

void expect_forwarded(const std::string& bytes) {
  for (const size_t size : kChunkSizes) {
    const FilterOutcome outcome = run_filter(bytes, size);
    EXPECT_EQ(outcome.error, 0) << escape_unprintable(bytes);
    EXPECT_EQ(outcome.forwarded, bytes) << size;
  }
}

// The server must never receive the complete rejected input.
void expect_rejected(const std::string& bytes, int error) {
  for (const size_t size : kChunkSizes) {
    const FilterOutcome outcome = run_filter(bytes, size);
    EXPECT_EQ(outcome.error, error) << escape_unprintable(bytes.substr(0, 200));
    EXPECT_LT(outcome.forwarded.size(), bytes.size());
  }
}

std::string encode_length_prefixed(const std::string& bytes, size_t width) {
  return to_big_endian(bytes.size(), width) + bytes;
}

std::string make_client_hello(const Strings& names) {
  std::string extensions = to_big_endian(21, 2) + encode_length_prefixed(std::string(300, '\0'), 2);
  for (const std::string& name : names)
    extensions +=
        to_big_endian(0, 2) +
        encode_length_prefixed(encode_length_prefixed('\0' + encode_length_prefixed(name, 2), 2), 2);
  return '\1' +
         encode_length_prefixed("\3\3" + std::string(32, 'r') + '\0' + encode_length_prefixed("\x13\1", 2) +
                                    "\1\0"s + encode_length_prefixed(extensions, 2),
                                3);
}

std::string make_tls_records(const std::string& content, size_t size = 1 << 14, char type = 22) {
  std::string bytes;
  for (size_t offset = 0; offset < content.size(); offset += size)
    bytes += type + "\3\1"s + encode_length_prefixed(content.substr(offset, size), 2);
  return bytes;
}

std::string make_get(const std::string& host, const std::string& extra_headers = "") {
  return "GET / HTTP/1.1\r\nHost: " + host + "\r\n" + extra_headers + "\r\n";
}

std::string make_http2_request(const std::string& host) {
  const std::string fields = "\x82\x86\x84\x41" + encode_length_prefixed(host, 1);
  const auto frame = [](char type, char flags, const std::string& content) {
    return to_big_endian(content.size(), 3) + type + flags + to_big_endian(1, 4) + content;
  };
  return frame(1, 0, fields.substr(0, 7)) + frame(9, 4, fields.substr(7)) + frame(0, 1, "b.test");
}

const std::string kHttp2Preface = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n";

TEST(NameFilter, ChecksTheTlsServerNameUnderAnyFragmentation) {
  for (const size_t size : {1, 3, 50, 1 << 14}) {
    expect_forwarded(make_tls_records(make_client_hello({"a.test"}), size) +
                     make_tls_records("b.test", 100, 23));
    expect_rejected(make_tls_records(make_client_hello({"b.test"}), size), EACCES);
  }
  expect_forwarded(make_tls_records(make_client_hello({})));
  expect_rejected(make_tls_records(make_client_hello({"a.test", "b.test"})), EACCES);
  expect_rejected(make_tls_records("\1\x5a", 2, 21) + make_tls_records(make_client_hello({"b.test"})),
                  EACCES);
}

TEST(NameFilter, ChecksASecondClientHello) {
  const std::string first = make_tls_records(make_client_hello({"a.test"}));
  for (const std::string& between : {""s, make_tls_records("\1", 1, 20)}) {
    expect_forwarded(first + between + first);
    expect_rejected(first + between + make_tls_records(make_client_hello({"b.test"})), EACCES);
  }
  expect_forwarded(first + make_tls_records("\1", 1, 20) +
                   make_tls_records("\1 an encrypted Finished message"));
}

TEST(NameFilter, RejectsMalformedTls) {
  expect_rejected("\x16\3\1\xff\xff....", EPROTO);
  expect_rejected(make_tls_records("\1\0\0\4abcd"s), EPROTO);
  expect_rejected(make_tls_records("\1\xff\xff\xff"), EMSGSIZE);
  expect_rejected(make_tls_records(make_client_hello({"a.test"}) + make_client_hello({"b.test"})), EPROTO);
}

TEST(NameFilter, ChecksEveryRequestOfAConnection) {
  const std::string request_like_body = make_get("b.test");
  for (const std::string& first :
       {make_get("a.test:8080"),
        make_get("a.test", format_text("Content-Length: {}\r\n", request_like_body.size())) +
            request_like_body,
        make_get("a.test", "Transfer-Encoding: chunked\r\n") +
            format_text("{:x};x=y\r\n{}\r\n0\r\nA: b\r\n\r\n", request_like_body.size(), request_like_body),
        make_get("a.test", "Connection: upgrade\r\nUpgrade: websocket\r\n"), "GET / HTTP/1.0\r\n\r\n"s}) {
    expect_forwarded(first + make_get("a.test"));
    expect_rejected(first + make_get("b.test"), EACCES);
  }
}

TEST(NameFilter, DropsABlankLineBetweenRequests) {
  EXPECT_EQ(run_filter(make_get("a.test") + "\r\n" + make_get("a.test"), 7).forwarded,
            make_get("a.test") + make_get("a.test"));
  expect_rejected(make_get("a.test") + "\r\n" + make_get("b.test"), EACCES);
}

TEST(NameFilter, FindsTheHostWhereverARequestNamesIt) {
  for (const std::string& request :
       {"\r\n" + make_get("b.test"), make_get("a.test", "hOsT:b.test\r\n"), make_get("a.test@b.test"),
        "GET http://b.test/ HTTP/1.1\r\nHost: a.test\r\n\r\n"s, "CONNECT b.test:443 HTTP/1.1\r\n\r\n"s,
        "whatever / HTTP/1.1\r\nHost: b.test\r\n\r\n"s}) {
    expect_rejected(request, EACCES);
  }
}

TEST(NameFilter, RejectsAmbiguousRequests) {
  const std::string chunked = make_get("a.test", "Transfer-Encoding: chunked\r\n");
  for (const std::string& request :
       {"GET / HTTP/1.1\nHost: b.test\n\n"s, "GET\t/\tHTTP/1.1\r\nHost: b.test\r\n\r\n"s,
        "GET http://b.test/\r\n"s, make_get("a.test", "Host : b.test\r\n"),
        make_get("a.test", "X: y\r\n Host: b.test\r\n"), make_get("a.test", "X: y\rHost: b.test\r\n"),
        make_get("a.test", "Content-Length: 1\r\nContent-Length: 2\r\n"),
        make_get("a.test", "Content-Length: 1\r\nTransfer-Encoding: chunked\r\n"),
        make_get("a.test", "Transfer-Encoding: gzip\r\n"), chunked + "0\n\n", chunked + "-1\r\n",
        chunked + "ffffffffffffffff0\r\n", chunked + "1\r\nab\r\n", chunked + "0\r\nHost: b.test\r\n\r\n"}) {
    expect_rejected(request, EPROTO);
  }
}

TEST(NameFilter, LimitsTheSizeOfAHeader) {
  expect_forwarded(make_get("a.test", "Cookie: " + std::string(60000, 'c') + "\r\n"));
  expect_rejected(make_get("a.test", "Cookie: " + std::string(66000, 'c') + "\r\n"), EMSGSIZE);
  expect_rejected("GET /" + std::string(66000, 'c') + " HTTP/1.1\r\nHost: b.test\r\n\r\n", EMSGSIZE);
}

TEST(NameFilter, ChecksUnencryptedHttp2) {
  const std::string start = kHttp2Preface + make_http2_request("a.test");
  expect_forwarded(start + make_http2_request("a.test"));
  expect_rejected(start + make_http2_request("b.test"), EACCES);
  expect_rejected(make_get("a.test", "Upgrade: h2c\r\n") + kHttp2Preface + make_http2_request("b.test"),
                  EACCES);
}

TEST(NameFilter, ForwardsOtherProtocolsWithoutBuffering) {
  for (const std::string& bytes :
       {"SSH-2.0-OpenSSH\r\n" + make_get("b.test"), "half a line"s, "\0\0\0\x08\x04\xd2\x16\x2f"s,
        std::string(200000, 'a'), "get http://key\r\n"s,
        make_get("a.test", "Upgrade: websocket\r\n") + "\x81\x85maskhello"}) {
    expect_forwarded(bytes);
  }
  const std::string length_like_tls = "\x16\3\0\0\x29\x43\0\0"s + std::string(782, 'm');
  EXPECT_EQ(run_filter(length_like_tls, 1000).forwarded, length_like_tls);
}

TEST(NameFilter, OutputIsAlwaysAPrefixOfTheInput) {
  const Strings seeds{
      make_tls_records(make_client_hello({"a.test"}), 40), kHttp2Preface + make_http2_request("a.test"),
      make_get("a.test", "Transfer-Encoding: chunked\r\n") + "2\r\nab\r\n0\r\n\r\n" + make_get("a.test")};
  std::mt19937 random(1);
  int rejected_count = 0;
  for (int iteration = 0; iteration < 20000; ++iteration) {
    std::string bytes = seeds[iteration % seeds.size()];
    for (size_t count = 1 + random() % 3; count > 0; --count)
      bytes[random() % bytes.size()] = static_cast<char>(random());
    const FilterOutcome outcome = run_filter(bytes, 1 + random() % 64);
    ASSERT_TRUE(bytes.starts_with(outcome.forwarded)) << escape_unprintable(bytes);
    rejected_count += outcome.error != 0 ? 1 : 0;
  }
  EXPECT_GT(rejected_count, 1000);
}

TEST(ResponseCounter, DetectsTheEndOfEachKindOfResponse) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"GET", "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nab"},
      {"HEAD", "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n"},
      {"GET", "HTTP/1.1 304 Not Modified\r\nContent-Length: 2\r\n\r\n"},
      {"PUT", "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 204 No Content\r\n\r\n"},
      {"GET", "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n0\r\n\r\n"},
  };
  ResponseCounter counter;
  for (const auto& [method, response] : cases) {
    counter.expect_response_to({"", method});
    std::string output;
    for (const char byte : response) {
      ASSERT_FALSE(counter.is_idle()) << response;
      std::string_view input(&byte, 1);
      counter.feed_input(input, output);
    }
    EXPECT_TRUE(counter.is_idle()) << response;
    EXPECT_EQ(output, response);
    counter.clear_progress();
  }
}

TEST(ResponseCounter, ForwardsUnparsableResponses) {
  ResponseCounter counter;
  counter.expect_response_to({"", "GET"});
  const std::string response = "ICY 200 OK\nname: radio\n\nmusic";
  std::string output;
  for (std::string_view input = response; !input.empty(); counter.clear_progress())
    counter.feed_input(input, output);
  EXPECT_EQ(output, response);
  EXPECT_FALSE(counter.is_idle());
}

TEST(HttpMessage, StripsProxyCredentials) {
  const HttpHead request =
      HttpHead::parse(make_get("a.test", "Proxy-Authorization: secret\r\nX: y\r\n"), HttpSide::request);
  EXPECT_EQ(rewrite_request(request, "/p", ""), "GET /p HTTP/1.1\r\nHost: a.test\r\nX: y\r\n\r\n");
  EXPECT_THAT(format_error_response(EACCES, "a\r\nX: y"), Not(HasSubstr("\r\nX: y")));
}

}  // namespace
}  // namespace cordon::proxy
