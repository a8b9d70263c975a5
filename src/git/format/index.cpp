#include "git/format/index.h"

#include <sha1.h>
#include <sha2.h>

#include <array>
#include <cstdint>
#include <stdexcept>
#include <utility>
#include <vector>

#include "base/files.h"
#include "git/format/config.h"
#include "git/format/layout.h"

namespace cordon {
namespace {

constexpr size_t kHeaderSize = 12;
constexpr size_t kVersionByteOffset = 7;
constexpr size_t kStatSize = 40;
constexpr size_t kModeOffset = 24;
constexpr uint32_t kExtendedFlag = 0x4000;
constexpr uint32_t kStageMask = 0x3000;
constexpr uint32_t kNameLengthMask = 0x0fff;
constexpr uint32_t kSkipWorktreeFlag = 0x4000;  // A bit of the extended flags.
constexpr uint32_t kPrefixCompressedVersion = 4;
constexpr size_t kMaxNameLength = 1 << 16;

void require_valid_index(bool condition) {
  if (!condition) throw std::out_of_range("the git index is malformed or has an unsupported format");
}

std::string_view consume_bytes(std::string_view& remaining, size_t size) {
  require_valid_index(size <= remaining.size());
  const std::string_view consumed = remaining.substr(0, size);
  remaining.remove_prefix(size);
  return consumed;
}

uint32_t consume_integer(std::string_view& remaining, size_t size) {
  uint32_t number = 0;
  for (const char byte : consume_bytes(remaining, size)) number = number << 8 | static_cast<uint8_t>(byte);
  return number;
}

void append_flags(std::string& output, uint32_t flags) {
  output += static_cast<char>(flags >> 8);
  output += static_cast<char>(flags);
}

size_t get_padding_size(size_t entry_size) {
  return (8 - entry_size % 8) % 8;
}

// Updates `name` from the previous entry's path to this entry's path. Returns the encoded bytes consumed from
// `remaining`.
std::string_view consume_name(std::string_view& remaining, uint32_t version, std::string& name) {
  const std::string_view start = remaining;
  size_t strip_length = name.size();
  if (version == kPrefixCompressedVersion) {
    uint32_t byte = consume_integer(remaining, 1);
    for (strip_length = byte & 0x7f; byte > 0x7f && strip_length <= kMaxNameLength;
         strip_length = (strip_length + 1) << 7 | (byte & 0x7f))
      byte = consume_integer(remaining, 1);
  }
  require_valid_index(strip_length <= name.size());
  name.resize(name.size() - strip_length);
  name += consume_bytes(remaining, remaining.find('\0'));
  consume_bytes(remaining, 1);
  require_valid_index(name.size() <= kMaxNameLength);
  return start.substr(0, start.size() - remaining.size());
}

void copy_extensions(std::string_view remaining, std::string& output) {
  while (!remaining.empty()) {
    const std::string_view start = remaining;
    const std::string_view signature = consume_bytes(remaining, 4);
    consume_bytes(remaining, consume_integer(remaining, 4));

    require_valid_index(signature != "link");
    // EOIE and IEOT are optional and contain offsets that the edit invalidates.
    if (signature != "EOIE" && signature != "IEOT")
      output += start.substr(0, start.size() - remaining.size());
  }
}

void append_checksum(std::string& output, size_t id_size) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(output.data());
  std::array<uint8_t, SHA256_DIGEST_LENGTH> digest{};
  if (id_size == SHA1_DIGEST_LENGTH) {
    SHA1_CTX context;
    SHA1Init(&context);
    SHA1Update(&context, bytes, output.size());
    SHA1Final(digest.data(), &context);
  } else {
    SHA2_CTX context;
    SHA256Init(&context);
    SHA256Update(&context, bytes, output.size());
    SHA256Final(digest.data(), &context);
  }
  output.append(digest.begin(), digest.begin() + static_cast<long>(id_size));
}

// Each field is truncated to 32 bits.
std::string encode_stat_data(const struct stat& status, uint32_t mode) {
  std::string bytes;
  const auto append = [&](auto... fields) {
    for (const uint32_t field : {static_cast<uint32_t>(fields)...}) {
      append_flags(bytes, field >> 16);
      append_flags(bytes, field);
    }
  };
  append(status.st_ctim.tv_sec, status.st_ctim.tv_nsec, status.st_mtim.tv_sec, status.st_mtim.tv_nsec,
         status.st_dev, status.st_ino, mode, status.st_uid, status.st_gid, status.st_size);
  return bytes;
}

struct IndexEntry {
  std::string_view stat_and_id;
  uint32_t flags = 0;
  uint32_t extended = 0;
  std::string_view encoded_name;
  std::string name;
};

struct IndexBody {
  uint32_t version;
  std::string_view extensions;
};

IndexBody for_each_entry(std::string_view index, size_t id_size,
                         const std::function<void(const IndexEntry&, uint32_t version)>& visit) {
  std::string_view remaining = consume_bytes(index, index.size() - id_size);
  require_valid_index(consume_bytes(remaining, 4) == "DIRC");
  const uint32_t version = consume_integer(remaining, 4);
  require_valid_index(version >= 2 && version <= kPrefixCompressedVersion);
  IndexEntry entry;
  for (uint32_t remaining_count = consume_integer(remaining, 4); remaining_count > 0; --remaining_count) {
    const size_t start = remaining.size();
    entry.stat_and_id = consume_bytes(remaining, kStatSize + id_size);
    entry.flags = consume_integer(remaining, 2);
    entry.extended = (entry.flags & kExtendedFlag) != 0 ? consume_integer(remaining, 2) : 0;
    entry.encoded_name = consume_name(remaining, version, entry.name);
    require_valid_index((entry.flags & kNameLengthMask) ==
                        std::min<size_t>(entry.name.size(), kNameLengthMask));
    if (version != kPrefixCompressedVersion)
      consume_bytes(remaining, get_padding_size(start - remaining.size()));
    visit(entry, version);
  }
  return {version, remaining};
}

std::optional<std::string> rewrite_entries(std::string_view index, size_t id_size,
                                           const std::function<void(EditableIndexEntry&)>& edit) {
  std::string output(index.substr(0, kHeaderSize));
  bool has_changed = false;
  bool has_extended = false;
  const IndexBody body = for_each_entry(index, id_size, [&](const IndexEntry& entry, uint32_t version) {
    const size_t start = output.size();
    const bool was_skipped = (entry.extended & kSkipWorktreeFlag) != 0;
    std::string_view mode = entry.stat_and_id.substr(kModeOffset);
    EditableIndexEntry edited{entry.name, entry.stat_and_id.substr(kStatSize), consume_integer(mode, 4),
                              (entry.flags & kStageMask) != 0, was_skipped};
    edit(edited);
    const bool toggles_skip_flag = !edited.is_conflicted && edited.is_skipped != was_skipped;
    const uint32_t extended = entry.extended ^ (toggles_skip_flag ? kSkipWorktreeFlag : 0);
    output += entry.stat_and_id;
    if (!edited.is_conflicted && edited.new_status)
      output.replace(start, kStatSize, encode_stat_data(*edited.new_status, edited.mode));
    has_changed |= toggles_skip_flag || std::string_view(output).substr(start) != entry.stat_and_id;
    append_flags(output, extended != 0 ? entry.flags | kExtendedFlag : entry.flags & ~kExtendedFlag);
    if (extended != 0) append_flags(output, extended);
    has_extended |= extended != 0;
    output += entry.encoded_name;
    if (version != kPrefixCompressedVersion) output.append(get_padding_size(output.size() - start), '\0');
  });
  copy_extensions(body.extensions, output);
  if (!has_changed) return std::nullopt;
  if (body.version != kPrefixCompressedVersion) output[kVersionByteOffset] = has_extended ? 3 : 2;
  append_checksum(output, id_size);
  return output;
}

// Git reads blocks of entries at the offsets in the IEOT extension, so a wrong offset could point at entries
// that were not validated.
void validate_entry_offsets(std::string_view extensions, const std::vector<size_t>& entry_offsets) {
  while (!extensions.empty()) {
    const bool is_offset_table = consume_bytes(extensions, 4) == "IEOT";
    std::string_view data = consume_bytes(extensions, consume_integer(extensions, 4));
    if (!is_offset_table) continue;
    consume_bytes(data, 4);
    size_t entry_count = 0;
    while (!data.empty()) {
      const size_t offset = consume_integer(data, 4);
      require_valid_index(offset != 0 && offset == entry_offsets.at(entry_count));
      entry_count += consume_integer(data, 4);
    }
    require_valid_index(entry_count == entry_offsets.size());
  }
}

bool is_safe_worktree_path(std::string_view path) {
  if (path.starts_with('/')) return false;
  for (size_t position = 0; position < path.size();) {
    const std::string_view name = path.substr(position, path.find('/', position) - position);
    if (name == ".." || is_dot_git(name)) return false;
    position += name.size() + 1;
  }
  return true;
}

}  // namespace

bool is_safe_index(std::string_view index, size_t id_size) try {
  constexpr size_t kMarkerSize = 32;
  std::string_view marker =
      index.substr(index.size() - id_size - std::min(kMarkerSize, index.size() - id_size));
  const bool has_offsets = marker.starts_with("EOIE");
  std::vector<size_t> entry_offsets;  // 0 for an entry whose path depends on the previous entry.
  const IndexBody body = for_each_entry(index, id_size, [&](const IndexEntry& entry, uint32_t version) {
    require_valid_index(is_safe_worktree_path(entry.name));
    if (!has_offsets) return;
    std::string_view name_suffix = entry.encoded_name;
    while (version == kPrefixCompressedVersion && consume_integer(name_suffix, 1) > 0x7f) continue;
    entry_offsets.push_back(
        name_suffix.size() == entry.name.size() + 1 ? entry.stat_and_id.data() - index.data() : 0);
  });
  if (!has_offsets) return true;
  consume_bytes(marker, 8);
  require_valid_index(std::cmp_equal(consume_integer(marker, 4), body.extensions.data() - index.data()));
  validate_entry_offsets(body.extensions, entry_offsets);
  return true;
} catch (const std::out_of_range&) {
  return false;
}

std::optional<std::unordered_set<std::string>> parse_index_names(std::string_view index) try {
  std::unordered_set<std::string> names;
  rewrite_entries(index, SHA1_DIGEST_LENGTH, [&](EditableIndexEntry& entry) { names.emplace(entry.name); });
  return names;
} catch (const std::out_of_range&) {
  return std::nullopt;
}

std::optional<std::string> digest_index_entries(std::string_view index) {
  for (const size_t id_size : {SHA1_DIGEST_LENGTH, SHA256_DIGEST_LENGTH}) {
    try {
      uint64_t hash = 0xcbf29ce484222325;  // FNV-1a.
      const auto add_bytes = [&](std::string_view bytes) {
        for (const char byte : bytes) hash = (hash ^ static_cast<uint8_t>(byte)) * 0x100000001b3;
      };
      std::string bytes;
      const IndexBody body = for_each_entry(index, id_size, [&](const IndexEntry& entry, uint32_t) {
        bytes.assign(entry.stat_and_id.substr(kModeOffset, 4)).append(entry.stat_and_id.substr(kStatSize));
        append_flags(bytes, entry.flags & ~kExtendedFlag);
        append_flags(bytes, entry.extended);
        add_bytes(bytes);
        add_bytes(entry.name);
      });
      copy_extensions(body.extensions, bytes);  // Throws for a split index.
      return std::to_string(hash);
    } catch (const std::out_of_range&) {
      continue;
    }
  }
  return std::nullopt;
}

size_t get_object_id_size(std::string_view config_text) {
  size_t size = SHA1_DIGEST_LENGTH;
  for (const GitSetting& setting : parse_git_config(config_text).settings) {
    if (setting.key() == "extensions.objectformat")
      size = setting.value == "sha256" ? SHA256_DIGEST_LENGTH : SHA1_DIGEST_LENGTH;
  }
  return size;
}

std::string read_repository_config(const Fd& git_directory) {
  const bool is_linked_worktree = get_file_status("commondir", git_directory.get()).has_value();
  return read_file(is_linked_worktree ? "../../config" : "config", git_directory.get()).value_or("");
}

size_t read_object_id_size(const Fd& git_directory) {
  return get_object_id_size(read_repository_config(git_directory));
}

std::optional<std::string> edit_index(std::string_view index, size_t id_size,
                                      const std::function<void(EditableIndexEntry&)>& edit) try {
  return rewrite_entries(index, id_size, edit);
} catch (const std::out_of_range&) {
  return std::nullopt;
}

std::optional<std::string> set_skip_worktree_flags(
    std::string_view index, const std::function<bool(std::string_view name, bool is_skipped)>& should_skip) {
  return edit_index(index, SHA1_DIGEST_LENGTH, [&](EditableIndexEntry& entry) {
    entry.is_skipped = should_skip(entry.name, entry.is_skipped);
  });
}

}  // namespace cordon
