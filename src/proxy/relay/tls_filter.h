// Checks the server name (SNI) in each cleartext ClientHello from a TLS client.
#pragma once

#include <string>

#include "proxy/filter.h"

namespace cordon::proxy {

class TlsFilter : public Filter {
 public:
  // Returns whether a TLS server could parse `bytes`, however short, as the start of a handshake.
  static bool is_handshake_prefix(std::string_view bytes);

  explicit TlsFilter(const NameCheck& check) : check_(check) {}

  void process_input(std::string_view& input, std::string& output) override;
  uint64_t passthrough_byte_count() const override { return is_encrypted_ ? kUnlimitedBytes : 0; }
  bool has_buffered_input() const override { return !record_.empty() || !buffered_records_.empty(); }
  std::string format_error_reply(int error, std::string_view message) const override;

 private:
  void read_record(char type, std::string_view content);
  void read_hello(std::string_view hello);

  const NameCheck& check_;
  std::string record_;            // The incomplete current record.
  std::string buffered_records_;  // Complete records of an incomplete ClientHello.
  std::string message_;           // The concatenated payloads of those records.
  int hello_count_ = 0;
  bool has_early_data_ = false;
  bool has_changed_cipher_ = false;
  bool is_encrypted_ = false;
};

}  // namespace cordon::proxy
