// The reason that the proxy rejects a connection, in a form that each protocol can translate to an error
// reply.
#pragma once

#include <cerrno>
#include <string>

#include "base/byte_reader.h"
#include "base/error.h"

namespace cordon::proxy {

// The errno classifies the error: EACCES for a policy denial, EPROTO for malformed input, EMSGSIZE for
// oversized input, ETIME for a client timeout, EMFILE for overload. Any other value comes from connecting to
// the remote host.
class ProxyError : public Error {
 public:
  using Error::Error;
};

using ByteReader = BasicByteReader<ProxyError>;

[[noreturn]] inline void reject_malformed(const std::string& message) {
  throw ProxyError(message, EPROTO);
}

}  // namespace cordon::proxy
