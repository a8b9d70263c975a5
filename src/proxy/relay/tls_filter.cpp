#include "proxy/relay/tls_filter.h"

#include <utility>

#include "base/byte_reader.h"
#include "base/format.h"
#include "proxy/limits.h"
#include "proxy/proxy_error.h"

namespace cordon::proxy {
namespace {

// From RFC 8446.
constexpr size_t kRecordHeaderSize = 5;
constexpr size_t kMaxRecordLength = (1 << 14) + 2048;
constexpr size_t kHandshakeHeaderSize = 4;
constexpr char kChangeCipherRecord = 20;
constexpr char kAlertRecord = 21;
constexpr char kHandshakeRecord = 22;
constexpr char kDataRecord = 23;
constexpr char kClientHello = 1;
constexpr uint32_t kServerNameExtension = 0;
constexpr uint32_t kEarlyDataExtension = 42;
constexpr char kAccessDeniedAlert = 49;
constexpr char kDecodeErrorAlert = 50;

// After ChangeCipherSpec, a handshake record is either TLS 1.3's second ClientHello or TLS 1.2's encrypted
// Finished, whose random bytes pass this test with a probability of 1 in 16 million.
bool is_probable_client_hello(std::string_view content) {
  return content[0] == kClientHello &&
         (content.size() <= kHandshakeHeaderSize || (content[1] == 0 && content[4] == 3));
}

}  // namespace

// Servers tolerate unusual versions, empty records and leading warning alerts. But the same first bytes can
// be a message length in another protocol, such as MongoDB's, so the rest of the header must match too.
bool TlsFilter::is_handshake_prefix(std::string_view bytes) {
  if (bytes[0] != kHandshakeRecord && bytes[0] != kAlertRecord) return false;
  if (bytes.size() <= kRecordHeaderSize) return bytes.size() == 1 || bytes[1] == 3;
  const bool has_standard_version = bytes[1] == 3 && bytes[2] >= 1 && bytes[2] <= 4;
  const bool is_empty = bytes[3] == 0 && bytes[4] == 0;
  return has_standard_version ||
         (static_cast<uint8_t>(bytes[1]) < 16 && (is_empty ? bytes[1] == 3 : bytes[5] == kClientHello));
}

void TlsFilter::process_input(std::string_view& input, std::string& output) {
  if (!fill_buffer(record_, kRecordHeaderSize, input)) return;
  ByteReader header(record_, "TLS record");
  const char type = header.read_bytes(1)[0];
  const uint32_t major_version = header.read_uint(2) >> 8;
  const size_t length = header.read_uint(2);
  if (major_version != 3 || length == 0 || length > kMaxRecordLength)
    reject_malformed("malformed TLS record");
  if (!fill_buffer(record_, kRecordHeaderSize + length, input)) return;

  read_record(type, std::string_view(record_).substr(kRecordHeaderSize));
  buffered_records_ += std::exchange(record_, {});
  if (message_.empty()) output += std::exchange(buffered_records_, {});
  if (buffered_records_.size() > 2 * kMaxHeadBytes)
    throw ProxyError("a TLS ClientHello is split into too many records", EMSGSIZE);
}

// A server may request a second ClientHello, so checking continues after the first.
void TlsFilter::read_record(char type, std::string_view content) {
  if (type != kHandshakeRecord) {
    if (!message_.empty()) reject_malformed("malformed TLS ClientHello");
    has_changed_cipher_ |= type == kChangeCipherRecord;
    is_encrypted_ = type == kDataRecord && hello_count_ > 0 && !has_early_data_;
    return;
  }
  if (message_.empty() &&
      (has_changed_cipher_ ? !is_probable_client_hello(content) : content[0] != kClientHello)) {
    if (hello_count_ == 0) reject_malformed("malformed TLS: it does not start with a ClientHello");
    is_encrypted_ = true;
    return;
  }
  message_ += content;
  if (message_.size() < kHandshakeHeaderSize) return;
  const size_t length = ByteReader(std::string_view(message_).substr(1), "TLS ClientHello").read_uint(3);
  if (length > kMaxHeadBytes) {
    throw ProxyError(format_text("a TLS ClientHello exceeds {} KiB", kMaxHeadBytes >> 10), EMSGSIZE);
  }
  if (message_.size() < kHandshakeHeaderSize + length) return;
  if (message_.size() > kHandshakeHeaderSize + length) reject_malformed("malformed TLS ClientHello");
  read_hello(std::string_view(std::exchange(message_, {})).substr(kHandshakeHeaderSize));
  is_encrypted_ = ++hello_count_ == 2;
}

void TlsFilter::read_hello(std::string_view hello) {
  ByteReader reader(hello, "TLS ClientHello");
  reader.read_bytes(2 + 32);       // legacy_version and random
  reader.read_length_prefixed(1);  // legacy_session_id
  reader.read_length_prefixed(2);  // cipher_suites
  reader.read_length_prefixed(1);  // legacy_compression_methods
  if (reader.empty()) return;
  ByteReader extensions = reader.read_section(2);
  if (!reader.empty()) reject_malformed("malformed TLS ClientHello");
  while (!extensions.empty()) {
    const uint32_t type = extensions.read_uint(2);
    ByteReader extension = extensions.read_section(2);
    has_early_data_ |= type == kEarlyDataExtension;
    if (type != kServerNameExtension) continue;
    for (ByteReader names = extension.read_section(2); !names.empty();) {
      names.read_bytes(1);  // name_type
      check_(names.read_length_prefixed(2), "TLS server name");
    }
    if (!extension.empty()) reject_malformed("malformed TLS server name");
  }
}

std::string TlsFilter::format_error_reply(int error, std::string_view) const {
  constexpr char kFatal = 2;
  return {kAlertRecord, 3, 3, 0, 2, kFatal, error == EACCES ? kAccessDeniedAlert : kDecodeErrorAlert};
}

}  // namespace cordon::proxy
