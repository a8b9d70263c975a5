// Tests the wording of the denial report, which agents read.
#include "report/report.h"

#include "unit/example_policy.h"

namespace cordon::example {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

Denial make_denial(std::string_view path, std::string rule = "a rule", bool is_routine = false) {
  return {Access::write,
          expand_path(path),
          {RuleId::deny_write, false, std::move(rule), "a.json:1", "do this", is_routine}};
}

Strings format_report(const std::vector<Denial>& denials, bool has_failed = true,
                      const std::string& advice = "") {
  Report report(make_settings(), {}, advice);
  for (const Denial& denial : denials) report.add_denial(denial);
  return report.format_lines(has_failed);
}

TEST(ReportLines, ADenialIsOneLineAndSubsumesDenialsBelowItsPath) {
  EXPECT_THAT(format_report({make_denial("~/a/b/c"), make_denial("~/a"), make_denial("~/a")}),
              ElementsAre("denied write ~/a: a rule (a.json:1); to allow it, do this"));
}

TEST(ReportLines, DenialsInOneDirectoryDoNotDisplaceOneInAnother) {
  const Strings lines = format_report({make_denial("~/a/1"), make_denial("~/a/2"), make_denial("~/a/3"),
                                       make_denial("~/a/4"), make_denial("~/b/1")});
  ASSERT_EQ(lines.size(), 4);
  EXPECT_TRUE(lines[1].starts_with("denied write ~/b/1:")) << lines[1];
}

TEST(ReportLines, ManyDenialsByOneRuleAreCountedWithTheirCommonDirectory) {
  const Strings lines = format_report({make_denial("~/a/b/1"), make_denial("~/a/b/2"), make_denial("~/a/3"),
                                       make_denial("~/a/4"), make_denial("~/a/bb/5")});
  ASSERT_EQ(lines.size(), 4);
  EXPECT_EQ(lines.back(), "  and 2 more by that rule, all in ~/a");
}

TEST(ReportLines, RoutineDenialsComeLastAndOnlyAfterAFailure) {
  const std::vector<Denial> denials = {make_denial("~/probe", "routine", true), make_denial("~/meant")};
  EXPECT_THAT(format_report(denials), ElementsAre(HasSubstr("meant"), HasSubstr("probe")));
  EXPECT_THAT(format_report(denials, false), ElementsAre(HasSubstr("meant")));
}

TEST(ReportLines, SizeIsBoundedWithManyRulesAndLongPaths) {
  std::vector<Denial> denials(100);
  for (size_t i = 0; i < denials.size(); ++i)
    denials[i] = make_denial(std::string(4000, 'a'), std::to_string(i));
  const Strings lines = format_report(denials);
  EXPECT_LT(join(lines, "\n").size(), 4000);
  EXPECT_THAT(lines.back(), StartsWith("and denials by 92 more rules"));
}

TEST(ReportLines, AdviceFollowsOnlyAFailureWithADenial) {
  const std::string advice = "advice";
  EXPECT_THAT(format_report({make_denial("a")}, true, advice), ElementsAre(StartsWith("denied"), "advice"));
  EXPECT_THAT(format_report({make_denial("a")}, false, advice), ElementsAre(StartsWith("denied")));
  EXPECT_THAT(format_report({}, true, advice), ElementsAre());
}

}  // namespace
}  // namespace cordon::example
