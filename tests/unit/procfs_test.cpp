#include "base/linux/procfs.h"

#include <gtest/gtest.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/system.h"

namespace cordon {
namespace {

// The fields after comm, up to and including the separator after rss.
constexpr std::string_view kStatFields =
    " S 7 8 9 34816 -1 4194304 100 0 0 0 1 2 0 0 20 -5 3 0 12345 18446744073709551615 456 ";
constexpr ProcessStat kExpectedStat{'S', 7, 8, 9, 34816, -1, 3, 456};

std::string make_stat_text(std::string_view comm) {
  return "42 (" + std::string(comm) + ")" + std::string(kStatFields);
}

TEST(Procfs, AProcessNameCannotShiftTheStatFields) {
  for (const char* comm : {"sh", "", "a b  c", "(a) (b)", ") R 1 1 1 1 1 ", "a\nb", "))("}) {
    EXPECT_EQ(parse_process_stat(make_stat_text(comm) + "0 0\n"), kExpectedStat) << comm;
  }
}

TEST(Procfs, TruncatedStatTextIsRejected) {
  const std::string text = make_stat_text("a) R 1 (b");
  ASSERT_EQ(parse_process_stat(text), kExpectedStat);
  for (size_t size = 0; size < text.size(); ++size)
    EXPECT_EQ(parse_process_stat(std::string_view(text).substr(0, size)), std::nullopt) << size;
}

TEST(Procfs, MalformedStatTextIsRejected) {
  EXPECT_EQ(parse_process_stat(kStatFields), std::nullopt);
  for (const char* parent : {"x", "7x", "", "99999999999"}) {
    std::string text = make_stat_text("sh");
    text.replace(text.find('7'), 1, parent);
    EXPECT_EQ(parse_process_stat(text), std::nullopt) << parent;
  }
}

TEST(Procfs, TheStatOfThisProcessMatchesItsSyscalls) {
  const std::optional<ProcessStat> self = read_process_stat(AT_FDCWD, "/proc/self/stat");
  ASSERT_TRUE(self);
  EXPECT_EQ(self->parent, getppid());
  EXPECT_EQ(self->process_group, getpgrp());
  EXPECT_EQ(self->session, getsid(0));
  EXPECT_GT(self->resident_page_count, 0U);
  EXPECT_EQ(read_process_stat(AT_FDCWD, "/proc/0/stat"), std::nullopt);
}

TEST(Procfs, AStatusFieldMatchesOnlyAWholeNameAtTheStartOfALine) {
  constexpr std::string_view kStatus = "Name:\tPid:\t1\nPPid:\t2\nPidX:\t3\nPid:\t4\nState:\tT (stopped)";
  EXPECT_EQ(find_status_field(kStatus, "Name"), "Pid:\t1");
  EXPECT_EQ(find_status_field(kStatus, "Pid"), "4");
  EXPECT_EQ(find_status_field(kStatus, "State"), "T (stopped)");
  EXPECT_EQ(find_status_field(kStatus, "Umask"), "");
  EXPECT_EQ(find_status_field("Pid", "Pid"), "");
}

TEST(Procfs, ReadUmaskReturnsTheMaskInOctal) {
  const mode_t original_mask = umask(027);
  EXPECT_EQ(read_umask(), "0027");
  umask(original_mask);
}

}  // namespace
}  // namespace cordon
