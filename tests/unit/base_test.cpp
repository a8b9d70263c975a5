#include <gmock/gmock.h>

#include "base/error.h"
#include "base/json.h"
#include "base/paths.h"
#include "base/string_record.h"
#include "base/text.h"

namespace cordon {
namespace {

TEST(Printable, EscapesControlCharactersAndKeepsValidUtf8) {
  EXPECT_EQ(escape_unprintable("caf\xc3\xa9 \xe6\x97\xa5"), "caf\xc3\xa9 \xe6\x97\xa5");
  EXPECT_EQ(escape_unprintable("a\n\x1b[2J"), "a\\x0a\\x1b[2J");
  EXPECT_EQ(escape_unprintable("\xc2\x9b"), "\\xc2\\x9b");
  EXPECT_EQ(escape_unprintable("\xe2\x80\xae"), "\\xe2\\x80\\xae");
  EXPECT_EQ(escape_unprintable("\xff\xc3"), "\\xff\\xc3");
}

TEST(Paths, ContainmentComparesWholeComponents) {
  EXPECT_TRUE(is_within("/a/b", "/a"));
  EXPECT_TRUE(is_within("/a", "/"));
  EXPECT_FALSE(is_within("/ab", "/a"));
  EXPECT_FALSE(is_below("/a", "/a"));
  EXPECT_EQ(normalize_path("/a/./b//../../../c/"), "/c");
}

TEST(StringList, RoundTripsAnyBytesAndRejectsTruncation) {
  const Strings fields{"kind", "", std::string("a\0b", 3)};
  const std::string bytes = encode_string_record(fields);
  EXPECT_EQ(decode_string_record(bytes), fields);
  EXPECT_EQ(decode_string_record(bytes.substr(0, bytes.size() - 1)), std::nullopt);
}

TEST(Json, RecordsTheLineOfEachValue) {
  const Json root = parse_json("\xef\xbb\xbf// note\r\n{\"a\": 1\r\n,\"b\": [\r\ntrue]}", "f");
  EXPECT_EQ(root.find("a")->line, 2);
  EXPECT_EQ(root.find("b")->items[0].line, 4);
}

TEST(Json, RejectsNestingPastTheLimit) {
  const auto make_nested_arrays = [](size_t depth) {
    return std::string(depth, '[') + std::string(depth, ']');
  };
  EXPECT_NO_THROW(parse_json(make_nested_arrays(64), "f"));
  EXPECT_THROW(parse_json(make_nested_arrays(65), "f"), Error);
}

}  // namespace
}  // namespace cordon
