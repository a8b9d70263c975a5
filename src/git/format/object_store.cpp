#include "git/format/object_store.h"

#include <sha1.h>

#include <algorithm>
#include <array>

#include "base/byte_reader.h"
#include "base/files.h"
#include "base/paths.h"

namespace cordon {
namespace {

constexpr std::string_view kPackIndexHeader{"\xfftOc\0\0\0\2", 8};
constexpr size_t kFanOutSize = size_t{256} * 4;
constexpr int kMaxAlternateDepth = 5;  // As in git.
constexpr size_t kMaxObjectDirectories = 100;

std::string read_at(const Fd& file, size_t offset, size_t size) {
  std::string bytes(size, '\0');
  bytes.resize(std::max<ssize_t>(pread(file.get(), bytes.data(), size, static_cast<off_t>(offset)), 0));
  return bytes;
}

bool is_in_pack_index(const Fd& pack_index, const std::string& raw_id) {
  const std::string head = read_at(pack_index, 0, kPackIndexHeader.size() + kFanOutSize);
  if (head.size() != kPackIndexHeader.size() + kFanOutSize || !head.starts_with(kPackIndexHeader))
    return false;
  // Entry N of the fan-out table counts the ids whose first byte is at most N.
  const auto read_count = [&](size_t index) -> size_t {
    return BasicByteReader<Error>(std::string_view(head).substr(kPackIndexHeader.size() + 4 * index), "index")
        .read_uint(4);
  };
  const auto first_byte = static_cast<uint8_t>(raw_id[0]);
  for (size_t begin = first_byte == 0 ? 0 : read_count(first_byte - 1), end = read_count(first_byte);
       begin < end;) {
    const size_t middle = begin + (end - begin) / 2;
    const std::string id = read_at(pack_index, head.size() + middle * raw_id.size(), raw_id.size());
    if (id == raw_id) return true;
    id < raw_id ? begin = middle + 1 : end = middle;
  }
  return false;
}

}  // namespace

ObjectStore::ObjectStore(const std::string& object_directory) {
  add_directory(object_directory, 0);
}

void ObjectStore::add_directory(const std::string& directory, int depth) try {
  if (depth > kMaxAlternateDepth || directories_.size() >= kMaxObjectDirectories) return;
  directories_.push_back(directory);
  for (const DirectoryEntry& entry : list_directory(directory + "/pack")) {
    if (entry.type != S_IFREG || !entry.name.ends_with(".idx")) continue;
    add_pack_index(Fd(open(join_path(directory + "/pack", entry.name).c_str(),
                           O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC)));
  }
  const std::string alternates = read_file(directory + "/info/alternates").value_or("");
  for (const std::string_view line : split(alternates, '\n')) {
    if (!line.starts_with('#')) add_directory(join_path(directory, line), depth + 1);
  }
} catch (const Error&) {
  return;
}

bool ObjectStore::has_object(std::string_view id) const {
  std::string raw_id;
  for (size_t index = 0; index + 1 < id.size(); index += 2)
    raw_id += static_cast<char>(parse_number(id.substr(index, 2), 16).value_or(0));
  const auto has_loose_object = [&](const std::string& directory) {
    return access(join_path(directory, get_loose_object_path(id)).c_str(), F_OK) == 0;
  };
  return !raw_id.empty() &&
         (std::ranges::any_of(directories_, has_loose_object) ||
          std::ranges::any_of(pack_indexes_, [&](const Fd& file) { return is_in_pack_index(file, raw_id); }));
}

std::string get_loose_object_path(std::string_view id) {
  return format_text("{}/{}", id.substr(0, 2), id.substr(2));
}

std::string compute_blob_id(std::string_view bytes) {
  const std::string object = format_text("blob {}{}{}", bytes.size(), '\0', bytes);
  std::array<char, SHA1_DIGEST_STRING_LENGTH> id{};
  return SHA1Data(reinterpret_cast<const uint8_t*>(object.data()), object.size(), id.data());
}

}  // namespace cordon
