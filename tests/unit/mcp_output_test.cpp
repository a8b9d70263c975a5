// Tests how a command's output is truncated for the model.
#include <gtest/gtest.h>

#include "agent/mcp/output.h"
#include "base/format.h"

namespace cordon::mcp {
namespace {

constexpr size_t kKeptBytes = OutputBuffer::kMaxBytesPerEnd;

TEST(McpOutput, NoByteIsLostOrCountedTwiceForAnyChunkSize) {
  for (const size_t size : {size_t{0}, kKeptBytes, 2 * kKeptBytes, 2 * kKeptBytes + 1, 9 * kKeptBytes}) {
    std::string input;
    for (size_t offset = 0; offset < size; ++offset) input += static_cast<char>('a' + offset % 23);
    for (const size_t chunk_size : {size_t{997}, kKeptBytes, 10 * kKeptBytes}) {
      OutputBuffer output;
      for (size_t offset = 0; offset < size; offset += chunk_size)
        output.append_bytes(input.substr(offset, chunk_size));
      const std::string text = output.take_text(true);
      if (size <= 2 * kKeptBytes) {
        EXPECT_EQ(text, input);
      } else {
        EXPECT_TRUE(text.starts_with(input.substr(0, kKeptBytes) +
                                     format_text("\n[... {} bytes cut", size - 2 * kKeptBytes)));
        EXPECT_TRUE(text.ends_with("]\n" + input.substr(size - kKeptBytes)));
      }
      EXPECT_EQ(output.take_text(true), "");
    }
  }
}

TEST(McpOutput, TruncatesAtCharacterBoundaries) {
  const std::string character = "\U0001F600";
  for (size_t shift = 0; shift < character.size(); ++shift) {
    OutputBuffer output;
    output.append_bytes(std::string(shift, 'a'));
    for (size_t count = 0; count < kKeptBytes; ++count) output.append_bytes(character);
    output.append_bytes(std::string(shift, 'a'));
    const std::string text = output.take_text(true);
    EXPECT_NE(text.find(character + "\n["), std::string::npos) << shift;
    EXPECT_NE(text.find("]\n" + character), std::string::npos) << shift;
  }
}

}  // namespace
}  // namespace cordon::mcp
