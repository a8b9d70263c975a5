// Copies a regular file's data and extended attributes between fds.
#pragma once

#include <sys/types.h>

#include <map>
#include <string>

#include "base/fd.h"

namespace cordon {

// Copies the first `size` bytes into the empty file `to`, as a reflink where the filesystem can. A sparse
// file stays sparse. Changes the offsets of both fds. Throws `Error`.
void copy_file_data(const Fd& from, const Fd& to, off_t size);

std::map<std::string, std::string> read_extended_attributes(const Fd& file);

// Omits the attributes that this process may not read or set.
void copy_extended_attributes(const Fd& from, const Fd& to);

}  // namespace cordon
