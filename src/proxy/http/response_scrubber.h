// Parses responses from a host that receives secrets, and replaces each echoed secret with its placeholder.
#pragma once

#include "proxy/http/credential_injector.h"
#include "proxy/http/response_counter.h"

namespace cordon::proxy {

// Throws `Error` on an unparsable response.
class ResponseScrubber : public ResponseCounter {
 public:
  explicit ResponseScrubber(const CredentialInjector& injector) : injector_(injector) {}

  void process_input(std::string_view& input, std::string& output) override;
  uint64_t passthrough_byte_count() const override { return 0; }

 private:
  const CredentialInjector& injector_;
  std::string buffer_;
};

}  // namespace cordon::proxy
