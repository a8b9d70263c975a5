// Finds out whether a repository has an object, without reading any: by a loose object's path, and by a
// binary search in each pack index (see gitformat-pack(5)).
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/fd.h"

namespace cordon {

// Object ids are lowercase hexadecimal, in SHA-1 or SHA-256.
class ObjectStore {
 public:
  // Includes the alternates of `object_directory`. An unreadable file counts as empty.
  explicit ObjectStore(const std::string& object_directory);

  void add_pack_index(Fd pack_index) { pack_indexes_.push_back(std::move(pack_index)); }
  bool has_object(std::string_view id) const;

 private:
  void add_directory(const std::string& directory, int depth);

  std::vector<std::string> directories_;
  std::vector<Fd> pack_indexes_;
};

// Returns the path of the loose object `id`, relative to the object directory.
std::string get_loose_object_path(std::string_view id);

// Returns the SHA-1 id of a blob that contains `bytes`.
std::string compute_blob_id(std::string_view bytes);

}  // namespace cordon
