#include "protocol/settings_encoding.h"

#include "ipc/codec.h"

namespace cordon {

template struct Codec<Settings>;

std::string encode_settings(const Settings& settings) {
  return Codec<Settings>::encode(
             {.directories = settings.directories, .entries = settings.entries, .files = settings.files})
      .bytes;
}

Settings decode_settings(std::string_view bytes) {
  return Codec<Settings>::decode(bytes);
}

}  // namespace cordon
