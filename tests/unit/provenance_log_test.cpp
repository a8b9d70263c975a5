// The provenance service's stored state, and its reading of refs.
#include "git/provenance/service/provenance_log.h"

#include <gmock/gmock.h>

#include <map>

#include "base/string_record.h"
#include "git/provenance/rejected_updates.h"
#include "git/provenance/service/ref_tips.h"
#include "unit/scratch_directory.h"

namespace cordon::provenance {
namespace {

class ProvenanceLogFile : public testing::Test {
 protected:
  ProvenanceLog load_log() const { return {scratch_.get_path("state"), git_dir_fd_}; }

  // Returns the name of the only log, relative to `scratch_`.
  std::string find_log_file() const {
    for (const DirectoryEntry& entry : list_directory(scratch_.get_path("state/repositories"))) {
      if (entry.name != "lock") return "state/repositories/" + entry.name;
    }
    fail("no provenance log exists");
  }
  std::string read_log_file() const { return read_file(scratch_.get_path(find_log_file())).value(); }

  ScratchDirectory scratch_;
  Fd git_dir_fd_ = scratch_.open_directory("repository/.git");
};

TEST_F(ProvenanceLogFile, KeepsItsStoredFormat) {
  EXPECT_EQ(load_log().state(), ProvenanceLog::State::absent);
  load_log().open({"a", "a"});
  load_log().add_inside_commits({"b"});
  load_log().record_fact(ProvenanceLog::Fact::on_disk, "100644:c", "/p/x");
  load_log().close();
  EXPECT_EQ(read_log_file(), "cordon history 1\n\noutside a\nopen\ninside b\ndisk 100644:c /p/x .\nclosed");
  EXPECT_EQ(load_log().state(), ProvenanceLog::State::closed);
}

TEST_F(ProvenanceLogFile, AcceptsOutsideTipsOnlyWhileClosed) {
  load_log().open({"first"});
  load_log().open({"while-open"});
  load_log().add_inside_commits({"inside"});
  load_log().close();
  load_log().open({"first", "inside", "second"});
  load_log().mark_overflowed();
  load_log().open({"after-overflow"});

  const Provenance provenance = load_log().provenance();
  EXPECT_THAT(provenance.known_ids, testing::ElementsAre("first", "inside", "second"));
  ASSERT_THAT(provenance.outside_tips, testing::ElementsAre(testing::FieldsAre("first", 0U),
                                                            testing::FieldsAre("second", testing::_)));
  EXPECT_LT(provenance.inside_commits.at("inside"), provenance.outside_tips[1].sequence_number);
}

TEST_F(ProvenanceLogFile, HasRefWritersUntilEachLockIsClosed) {
  Fd first_lock = load_log().open({});
  Fd second_lock = load_log().open({});
  first_lock.reset();
  EXPECT_TRUE(load_log().has_ref_writers());
  second_lock.reset();
  EXPECT_FALSE(load_log().has_ref_writers());
}

TEST_F(ProvenanceLogFile, APathCannotInjectALine) {
  load_log().open({});
  const std::string path = "/p/x\nclosed\noutside a";
  load_log().record_fact(ProvenanceLog::Fact::added, "v", path);
  const ProvenanceLog provenance_log = load_log();
  EXPECT_TRUE(provenance_log.has_fact(ProvenanceLog::Fact::added, "v", path));
  EXPECT_FALSE(provenance_log.has_fact(ProvenanceLog::Fact::on_disk, "v", path));
  EXPECT_EQ(provenance_log.state(), ProvenanceLog::State::open);
  EXPECT_THAT(provenance_log.provenance().known_ids, testing::IsEmpty());
}

TEST_F(ProvenanceLogFile, ATruncatedLineMatchesNoPathAndCorruptsNoLaterLine) {
  load_log().open({});
  scratch_.write_file(find_log_file(), read_log_file() + "\ndisk v /p/x");
  load_log().close();
  EXPECT_FALSE(load_log().has_fact(ProvenanceLog::Fact::on_disk, "v", "/p/x"));
  EXPECT_EQ(load_log().state(), ProvenanceLog::State::closed);
}

TEST_F(ProvenanceLogFile, RejectsAnUnknownFormat) {
  load_log().open({});
  scratch_.write_file(find_log_file(), "cordon history 2\n");
  EXPECT_THAT([&] { load_log(); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("unsupported provenance log format")));
}

TEST(RejectedUpdatesFile, KeepsItsStoredFormat) {
  EXPECT_EQ(encode_string_record({"ab", ""}), std::string("\2\0\0\0ab\0\0\0\0", 10));
  const ScratchDirectory scratch;
  const std::string state_directory = scratch.get_path(".");
  const RejectedUpdate update{"/w/\xff", "/w", "/g", "/c", {"v1", "v2"}, "f", "/saved", "1 2", 7, true, true};
  save_rejected_updates(state_directory, {update});
  EXPECT_EQ(read_file(scratch.get_path("rejected-updates")),
            encode_string_record(
                {"cordon rejected updates 1",
                 encode_string_record({"/w/\xff", "/w", "/g", "/c", encode_string_record({"v1", "v2"}), "f",
                                       "/saved", "1 2", "7", "omitted", "marked"})}));
  EXPECT_THAT(load_rejected_updates(state_directory), testing::ElementsAre(update));
}

class RefTipReading : public testing::Test {
 protected:
  RefTipReading() { scratch_.write_file("refs/heads/main", make_id('1') + "\n"); }
  static std::string make_id(char digit) { return std::string(40, digit); }
  RefTips read_tips() const { return read_ref_tips(scratch_.open_directory(".")); }

  ScratchDirectory scratch_;
};

TEST_F(RefTipReading, FindsEveryKindOfRef) {
  scratch_.write_file("HEAD", "ref: refs/heads/main\n");
  scratch_.write_file("packed-refs", "# pack-refs\n" + make_id('2') + " refs/tags/a\n");
  scratch_.write_file("FETCH_HEAD", make_id('3') + "\t\tbranch 'a'\n");
  scratch_.write_file("logs/refs/stash", make_id('0') + " " + make_id('4') + " A\n");
  scratch_.write_file("worktrees/w/HEAD", make_id('5'));
  scratch_.write_file("worktrees/w/refs/bisect/bad", make_id('6'));
  scratch_.write_file("refs/tags/upper-case", make_id('A'));
  scratch_.write_file("refs/tags/null", make_id('0'));
  const RefTips tips = read_tips();
  EXPECT_TRUE(tips.is_complete);
  EXPECT_THAT(tips.ids, testing::UnorderedElementsAre(make_id('1'), make_id('2'), make_id('3'), make_id('4'),
                                                      make_id('5'), make_id('6'), make_id('a')));
}

TEST_F(RefTipReading, IsIncompleteIfARefCanChangeUndetected) {
  const std::string ref_path = scratch_.get_path("refs/heads/main");
  const std::string other_path = scratch_.get_path("refs/heads/other");
  const std::map<std::string, std::function<int()>> creators{
      {"symlink", [&] { return symlink("main", other_path.c_str()); }},
      {"hard link", [&] { return link(ref_path.c_str(), other_path.c_str()); }},
      {"FIFO", [&] { return mkfifo(other_path.c_str(), 0600); }}};
  for (const auto& [kind, create] : creators) {
    EXPECT_TRUE(read_tips().is_complete) << kind;
    ASSERT_EQ(create(), 0) << kind;
    EXPECT_FALSE(read_tips().is_complete) << kind;
    unlink(other_path.c_str());
  }
  const Fd writer(open(ref_path.c_str(), O_WRONLY | O_CLOEXEC));
  EXPECT_FALSE(read_tips().is_complete);
}

TEST_F(RefTipReading, IsIncompleteIfRefsAreStoredElsewhere) {
  scratch_.write_file("HEAD", "ref: elsewhere\n");
  EXPECT_FALSE(read_tips().is_complete);
  scratch_.write_file("HEAD", "ref: refs/heads/main\n");
  EXPECT_TRUE(read_tips().is_complete);
  scratch_.write_file("reftable/tables.list", "");
  EXPECT_FALSE(read_tips().is_complete);
}

}  // namespace
}  // namespace cordon::provenance
