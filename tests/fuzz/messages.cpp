// Fuzz targets for the messages between cordon's processes, JSON, and the text that cordon stores or
// displays.
#include <fcntl.h>

#include "agent/mcp/request_id_scanner.h"
#include "base/json.h"
#include "base/string_record.h"
#include "fuzz_target.h"
#include "policy/net/ssh_key_use.h"
#include "protocol/provenance.h"
#include "protocol/provenance_worker.h"
#include "protocol/proxy_control.h"

namespace cordon::test {
namespace {

// Each value has exactly one encoding, so an accepted message must encode to the same bytes and fds.
template <typename Variant>
void check_canonical_encoding(std::string_view bytes, size_t fd_count) {
  std::vector<Fd> fds;
  std::vector<int> fd_numbers;
  while (fds.size() < fd_count) {
    fds.emplace_back(check_syscall(open("/dev/null", O_RDONLY | O_CLOEXEC), "open /dev/null"));
    fd_numbers.push_back(fds.back().get());
  }
  try {
    const EncodedMessage encoded = Codec<Variant>::encode(Codec<Variant>::decode(bytes, std::move(fds)));
    require(encoded.bytes == bytes && encoded.fds == fd_numbers);
  } catch (const Error& error) {
    require(error.error_number() == EPROTO);
  }
  for (const int fd : fd_numbers)
    require(fcntl(fd, F_GETFD) < 0);  // A peer cannot make the receiver leak fds.
}

// The first byte selects the number of attached fds.
void fuzz_ipc(std::string_view bytes) {
  if (bytes.empty()) return;
  const size_t fd_count = static_cast<uint8_t>(bytes[0]) % 8;
  check_canonical_encoding<proxy_control::ToSupervisor>(bytes.substr(1), fd_count);
  check_canonical_encoding<provenance::WorkerReply>(bytes.substr(1), fd_count);
  check_canonical_encoding<provenance::BrokerRequest>(bytes.substr(1), fd_count);
}

template <typename Variant>
std::string make_ipc_seed(const Variant& message) {
  const EncodedMessage encoded = Codec<Variant>::encode(message);
  return static_cast<char>(encoded.fds.size()) + encoded.bytes;
}

void fuzz_json(std::string_view bytes) {
  mcp::RequestIdScanner raw_scanner;
  raw_scanner.scan(bytes);
  const Json::Type id_type = raw_scanner.get_id().type;
  require(id_type == Json::Type::null || id_type == Json::Type::string || id_type == Json::Type::number);

  std::string text;
  ignore_parse_error([&] { text = to_json(parse_json(bytes, "file")); });
  if (text.empty()) return;
  const Json document = parse_json(text, "file");
  require(to_json(document) == text);

  // On a well-formed request, the scanner agrees with the parser.
  constexpr size_t kMaxIdSize = 100;
  if (document.type != Json::Type::object || document.find("method") == nullptr) return;
  const Json* id = document.find("id");
  if (id == nullptr || id->type != Json::Type::string || id->text.size() > kMaxIdSize) return;
  mcp::RequestIdScanner scanner;
  scanner.scan(text);
  require(scanner.get_id().text == id->text);
}

void fuzz_text(std::string_view bytes) {
  if (const auto use = KeyUse::parse(bytes))
    require(KeyUse::parse(use->to_string()).value_or(KeyUse{"?"}).includes(*use));
  require(escape_unprintable(bytes).find_first_of("\x1b\r\n\0"s) == std::string::npos);
  if (const auto fields = decode_string_record(bytes)) require(encode_string_record(*fields) == bytes);
}

}  // namespace

std::vector<FuzzTarget> get_message_targets() {
  return {
      {"ipc",
       fuzz_ipc,
       {make_ipc_seed<proxy_control::ToSupervisor>(Denial{Access::connect, "a.test:443"}),
        make_ipc_seed<proxy_control::ToSupervisor>(proxy_control::PromptForHttpRequest{}),
        make_ipc_seed<provenance::WorkerReply>(provenance::NewCommits{Strings{"a", "b"}}),
        make_ipc_seed<provenance::BrokerRequest>(provenance::CheckVersion{.new_content = AttachedFd()})}},
      {"json",
       fuzz_json,
       {R"({"params": {"id": [1.5e3, null, true]}, "id": "a\"\u00fc", "method": "b"} // c)"}},
      {"text",
       fuzz_text,
       {encode_string_record({"a", encode_string_record({"", "b"})}), "login a.test SHA256:x me"}},
  };
}

}  // namespace cordon::test
