#include "proxy/dns/dns_message.h"

#include "base/byte_reader.h"
#include "proxy/proxy_error.h"

namespace cordon::proxy {
namespace {

constexpr size_t kHeaderSize = 12;
constexpr size_t kMaxLabelLength = 63;
constexpr size_t kMaxDnsNameLength = 254;
constexpr uint32_t kResponseFlag = 0x8000;
constexpr uint32_t kOpcodeMask = 0x7800;
constexpr uint32_t kRecursionDesired = 0x100;
constexpr uint32_t kRecursionAvailable = 0x80;
constexpr uint32_t kInternetClass = 1;
constexpr uint32_t kPointerToQuestion = 0xc000 | kHeaderSize;
constexpr uint32_t kTtlSeconds = 60;

uint32_t get_header_field(std::string_view header, size_t index) {
  return ByteReader(header.substr(2 * index), "DNS header").read_uint(2);
}

}  // namespace

std::optional<DnsQuery> DnsQuery::parse(std::string_view packet) {
  if (packet.size() < kHeaderSize || (get_header_field(packet, 1) & kResponseFlag) != 0) return std::nullopt;
  DnsQuery query{std::string(packet.substr(0, kHeaderSize))};
  if ((get_header_field(packet, 1) & kOpcodeMask) != 0 || get_header_field(packet, 2) != 1) return query;
  packet.remove_prefix(kHeaderSize);
  try {
    ByteReader reader(packet, "DNS question");
    for (std::string_view label = reader.read_length_prefixed(1); !label.empty();
         label = reader.read_length_prefixed(1)) {
      query.name.append(label).append(".");
      const bool is_within_limits = label.size() <= kMaxLabelLength && query.name.size() <= kMaxDnsNameLength;
      if (!is_within_limits || label.contains('.')) return query;
    }
    query.type = reader.read_uint(2);
    if (reader.read_uint(2) == kInternetClass)
      query.question = packet.substr(0, packet.size() - reader.remaining().size());
  } catch (const ProxyError&) {
    query.question.clear();
  }
  return query;
}

std::string DnsQuery::format_reply(DnsResponseCode code, const std::optional<Address>& address) const {
  const uint32_t flags = kResponseFlag | (get_header_field(header, 1) & (kOpcodeMask | kRecursionDesired)) |
                         kRecursionAvailable | static_cast<uint32_t>(code);
  std::string packet = header.substr(0, 2) + to_big_endian(flags, 2) +
                       to_big_endian(question.empty() ? 0 : 1, 2) + to_big_endian(address ? 1 : 0, 2) +
                       to_big_endian(0, 4) + question;
  if (address) {
    const size_t size = type == kTypeA ? 4 : 16;
    packet += to_big_endian(kPointerToQuestion, 2) + to_big_endian(type, 2) +
              to_big_endian(kInternetClass, 2) + to_big_endian(kTtlSeconds, 4) + to_big_endian(size, 2);
    packet.append(address->bytes.end() - size, address->bytes.end());
  }
  return packet;
}

}  // namespace cordon::proxy
