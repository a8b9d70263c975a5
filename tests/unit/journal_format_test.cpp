// Journals that users have stored in format 1 must stay readable, so these bytes must never change.
#include <gtest/gtest.h>

#include "base/base64.h"
#include "base/files.h"
#include "journal/records.h"

namespace cordon::journal {
namespace {

const FileState kExampleState{0100644, 2, 3, 4, 5, "detail"};

template <typename Record>
void expect_stored_as(const std::vector<Record>& records, const std::string& base64) {
  const auto encode_records = [](const std::vector<Record>& list) {
    std::string bytes;
    for (const Record& record : list) bytes += encode_record(record);
    return to_base64(bytes);
  };
  EXPECT_EQ(encode_records(records), base64);
  const std::string bytes = from_base64(base64);
  EXPECT_EQ(encode_records(read_records<Record>(create_memory_file(bytes))), base64);
  // A crash can cut the last record short.
  EXPECT_EQ(read_records<Record>(create_memory_file(bytes.substr(0, bytes.size() - 1))).size(),
            records.size() - 1);
}

TEST(JournalFormat1, OperationLog) {
  expect_stored_as<Operation>(
      {PathTouched{"/p/a", kExampleState, 6, 7, Category::git_state, true}, ContentReplaced{6, "error"},
       PathRenamed{"/p/a", "/p/b", 5, true}, RenameFailed{}, Heartbeat{}},
      "AAAARgAEAAAAL3AvYQGkgQAAAgAAAAAAAAADAAAAAAAAAAQAAAAAAAAABQAAAAAAAAAGAAAAZGV0YWlsBgAAAAcAAAAAAAAA"
      "AgEAAAAOAQYAAAAFAAAAZXJyb3IAAAAaAgQAAAAvcC9hBAAAAC9wL2IFAAAAAAAAAAEAAAACAwAAAAACBAA=");
}

TEST(JournalFormat1, ChangeList) {
  expect_stored_as<Changes>(
      {{{Version{"/p/a", kExampleState}, Version{"/p/b", kExampleState}, 6, 7, Category::regenerable, true,
         false, true, false, 8},
        {.before = Version{"/p/c"},
         .category = Category::git_object,
         .has_new_content = true,
         .is_moved = true}}},
      "AAAA0AIAAAABBAAAAC9wL2GkgQAAAgAAAAAAAAADAAAAAAAAAAQAAAAAAAAABQAAAAAAAAAGAAAAZGV0YWlsAQQAAAAvcC9i"
      "pIEAAAIAAAAAAAAAAwAAAAAAAAAEAAAAAAAAAAUAAAAAAAAABgAAAGRldGFpbAYAAAAHAAAAAAAAAAEBAAEAAQgAAAAAAAAA"
      "AQQAAAAvcC9jAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAADAAEBAAA=");
}

TEST(JournalFormat1, EntryFile) {
  expect_stored_as<EntryRecord>(
      {CommandStarted{1, "command", "/p", UndoTarget{2, true, {"/p/a"}}, true}, HostReached{"a.test:443"},
       AccessDenied{"write", "/p/a", "tool-path"}, ChangesRecorded{4, 5, 6, {"/p/a"}}, CommandFinished{7, 8}},
      "AAAAMQABAAAAAAAAAAcAAABjb21tYW5kAgAAAC9wAQIAAAAAAAAAAQEAAAAEAAAAL3AvYQEAAAAPAQoAAABhLnRlc3Q6NDQz"
      "AAAAHwIFAAAAd3JpdGUEAAAAL3AvYQkAAAB0b29sLXBhdGgAAAAlAwQAAAAAAAAABQAAAAAAAAAGAAAAAAAAAAEAAAAEAAAA"
      "L3AvYQAAAA0EBwAAAAAAAAAIAAAA");
}

}  // namespace
}  // namespace cordon::journal
