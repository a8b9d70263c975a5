// The subset of the DNS message format (RFC 1035) that is needed to serve a stub resolver.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "net/address.h"

namespace cordon::proxy {

enum class DnsResponseCode : uint8_t { ok = 0, malformed = 1, server_failure = 2, no_such_name = 3 };

struct DnsQuery {
  static constexpr uint16_t kTypeA = 1;
  static constexpr uint16_t kTypeAaaa = 28;

  std::string header;
  std::string question;  // The raw question section; empty if it was malformed.
  std::string name;
  uint16_t type = 0;

  // Returns nullopt if `packet` must not be answered: it is shorter than a header, or is a response.
  static std::optional<DnsQuery> parse(std::string_view packet);

  std::string format_reply(DnsResponseCode code, const std::optional<Address>& address = std::nullopt) const;
};

}  // namespace cordon::proxy
