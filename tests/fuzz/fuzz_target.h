// The interface between the fuzz targets and libFuzzer's entry points.
#pragma once

#include <cstdlib>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/text.h"

namespace cordon::test {

using namespace std::string_literals;

struct FuzzTarget {
  std::string_view name;
  void (*parse)(std::string_view);
  Strings seeds;
};

std::vector<FuzzTarget> get_git_targets();
std::vector<FuzzTarget> get_http_targets();
std::vector<FuzzTarget> get_message_targets();
std::vector<FuzzTarget> get_parser_targets();

inline void require(bool condition) {
  if (!condition) abort();
}

// Rejecting the input with `Error` is correct behavior. Any other exception is a bug.
template <typename Parse>
void ignore_parse_error(Parse parse) try {
  parse();
} catch (const Error&) {
  return;
}

}  // namespace cordon::test
