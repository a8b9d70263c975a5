// Distinguishes a misspelt or misplaced key from another program's key.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"

namespace cordon {

class KeySuggester {
 public:
  // `section` is the dotted name of the object that holds the unknown members, or "" for the top level.
  explicit KeySuggester(const std::string& section);

  // Returns the dotted name of the key or section that `member` was probably meant to be, or "".
  std::string_view suggest_key(const Json& member) const;

 private:
  struct Candidate {
    std::string_view dotted_name;
    std::string normalized_name;
    uint64_t character_set;
    bool needs_exact_match;
  };

  std::vector<Candidate> candidates_;
};

}  // namespace cordon
