#include "protocol/sandbox.h"

#include "ipc/codec.h"

namespace cordon {

template struct Codec<message::ToSupervisor>;
template struct Codec<message::ToSandbox>;

namespace message {

std::optional<Failure> catch_failure(const std::function<void()>& body) {
  try {
    body();
    return std::nullopt;
  } catch (const NamespacesUnavailable& error) {
    return Failure{Failure::Kind::namespaces_unavailable, error.what()};
  } catch (const HostUnsupported& error) {
    return Failure{Failure::Kind::host_unsupported, error.what()};
  } catch (const std::exception& error) {
    return Failure{Failure::Kind::error, error.what()};
  }
}

void throw_failure(const Failure& failure) {
  if (failure.kind == Failure::Kind::namespaces_unavailable) throw NamespacesUnavailable(failure.text);
  if (failure.kind == Failure::Kind::host_unsupported) throw HostUnsupported(failure.text);
  throw Error(failure.text);
}

void fail_out_of_sequence(size_t message_index) {
  throw Error("an IPC message of type " + std::to_string(message_index) + " arrived out of sequence", EPROTO);
}

}  // namespace message
}  // namespace cordon
