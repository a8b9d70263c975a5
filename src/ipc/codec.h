// The wire format of every message between cordon's processes, derived from the message's type.
// Only the .cpp file of a protocol includes this header, and instantiates it for that protocol's types.
//
// An integer or enum is its native bytes, since both ends run on one machine. A string or vector is a 32-bit
// count and its elements. An optional is a bool and its value. A variant is a one-byte index and its value. A
// struct or array is its members in order. An `AttachedFd` takes no bytes: it is the next fd of the message.
#pragma once

#include <array>
#include <boost/pfr/core.hpp>
#include <cstdint>
#include <span>
#include <type_traits>

#include "base/error.h"
#include "ipc/message.h"

namespace cordon {
namespace codec {

template <typename T, template <typename...> class Template>
inline constexpr bool kIsInstance = false;
template <template <typename...> class Template, typename... Arguments>
inline constexpr bool kIsInstance<Template<Arguments...>, Template> = true;

template <typename T>
inline constexpr bool kIsArray = false;
template <typename Element, size_t kSize>
inline constexpr bool kIsArray<std::array<Element, kSize>> = true;

template <typename T>
void encode(const T& value, EncodedMessage& message) {
  if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
    message.bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  } else if constexpr (std::is_same_v<T, AttachedFd>) {
    message.fds.push_back(value.get());
  } else if constexpr (std::is_same_v<T, std::string>) {
    encode(static_cast<uint32_t>(value.size()), message);
    message.bytes += value;
  } else if constexpr (kIsInstance<T, std::vector>) {
    encode(static_cast<uint32_t>(value.size()), message);
    for (const auto& element : value) encode(element, message);
  } else if constexpr (kIsArray<T>) {
    for (const auto& element : value) encode(element, message);
  } else if constexpr (kIsInstance<T, std::optional>) {
    encode(value.has_value(), message);
    if (value) encode(*value, message);
  } else if constexpr (kIsInstance<T, std::pair>) {
    encode(value.first, message);
    encode(value.second, message);
  } else if constexpr (kIsInstance<T, std::variant>) {
    encode(static_cast<uint8_t>(value.index()), message);
    std::visit([&](const auto& alternative) { encode(alternative, message); }, value);
  } else if constexpr (std::is_empty_v<T>) {
    encode(uint8_t{0}, message);
  } else {
    boost::pfr::for_each_field(value, [&](const auto& field) { encode(field, message); });
  }
}

// Treats its input as hostile: throws an `Error` with EPROTO for anything that `encode` cannot have produced.
class Decoder {
 public:
  Decoder(std::string_view bytes, std::span<Fd> fds) : bytes_(bytes), fds_(fds) {}

  template <typename T>
  void decode(T& value) {
    if constexpr (std::is_same_v<T, bool>) {
      const auto byte = read<uint8_t>();
      require(byte <= 1, "a bool is neither 0 nor 1");
      value = byte == 1;
    } else if constexpr (std::is_integral_v<T>) {
      take_bytes(sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
    } else if constexpr (std::is_enum_v<T>) {
      using Number = std::make_unsigned_t<std::underlying_type_t<T>>;
      const auto number = read<Number>();
      require(number <= static_cast<Number>(get_last_enumerator(T{})), "an enum value is out of range");
      value = static_cast<T>(number);
    } else if constexpr (std::is_same_v<T, AttachedFd>) {
      require(!fds_.empty(), "an fd is missing");
      value = AttachedFd::adopt(std::move(fds_.front()));
      fds_ = fds_.subspan(1);
    } else if constexpr (std::is_same_v<T, std::string>) {
      value = take_bytes(read<uint32_t>());
    } else if constexpr (kIsInstance<T, std::vector>) {
      // Each element consumes input, so a false count cannot allocate more than the message's size allows.
      value.clear();
      for (auto count = read<uint32_t>(); count > 0; --count) decode(value.emplace_back());
    } else if constexpr (kIsArray<T>) {
      for (auto& element : value) decode(element);
    } else if constexpr (kIsInstance<T, std::optional>) {
      value.reset();
      if (read<bool>()) value = read<typename T::value_type>();
    } else if constexpr (kIsInstance<T, std::pair>) {
      decode(value.first);
      decode(value.second);
    } else if constexpr (kIsInstance<T, std::variant>) {
      const auto index = read<uint8_t>();
      require(index < std::variant_size_v<T>, "the message type is unknown");
      [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
        ((kIndex == index ? decode(value.template emplace<kIndex>()) : void()), ...);
      }(std::make_index_sequence<std::variant_size_v<T>>());
    } else if constexpr (std::is_empty_v<T>) {
      require(read<uint8_t>() == 0, "an empty struct is not 0");
    } else {
      boost::pfr::for_each_field(value, [this](auto& field) { this->decode(field); });
    }
  }

  void require_end() const { require(bytes_.empty() && fds_.empty(), "bytes or fds follow the last field"); }

 private:
  static void require(bool condition, const char* violation) {
    if (!condition) throw Error(std::string("malformed IPC message: ") + violation, EPROTO);
  }

  std::string_view take_bytes(size_t count) {
    require(count <= bytes_.size(), "a field is truncated");
    return std::exchange(bytes_, bytes_.substr(count)).substr(0, count);
  }

  template <typename T>
  T read() {
    T value{};
    decode(value);
    return value;
  }

  std::string_view bytes_;
  std::span<Fd> fds_;
};

}  // namespace codec

template <typename T>
EncodedMessage Codec<T>::encode(const T& value) {
  EncodedMessage message;
  codec::encode(value, message);
  return message;
}

template <typename T>
T Codec<T>::decode(std::string_view bytes, std::vector<Fd> fds) {
  codec::Decoder decoder(bytes, fds);
  T value{};
  decoder.decode(value);
  decoder.require_end();
  return value;
}

}  // namespace cordon
