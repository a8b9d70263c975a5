// Passes a value that may exceed the size limit of a message in a memory file, which the message attaches.
#pragma once

#include "base/files.h"
#include "ipc/message.h"

namespace cordon {

template <typename T>
Fd encode_to_file(const T& value) {
  return create_memory_file(Codec<T>::encode(value).bytes);
}

// Throws an `Error` unless `file` holds exactly one `T` of at most `max_size` bytes.
template <typename T>
T decode_from_file(const AttachedFd& file, std::string_view description, size_t max_size) {
  return Codec<T>::decode(read_all(file.get(), description, max_size));
}

}  // namespace cordon
