// Rule ids are public names, so each is documented.
#include <set>

#include "policy/rule_id.h"
#include "support/testing.h"

namespace cordon::test {
namespace {

TEST(RuleIds, TheManualListsEachIdExactlyOnce) {
  constexpr std::string_view kRowPrefix = "| `";
  const std::string page = read_text(kInstall + "/share/doc/cordon/docs/rules.md");
  std::multiset<std::string_view> documented_names;
  for (std::string_view line : split(page, '\n')) {
    if (!line.starts_with(kRowPrefix)) continue;
    line.remove_prefix(kRowPrefix.size());
    documented_names.insert(line.substr(0, line.find('`')));
  }
  std::set<std::string_view> names;
  for (int index = 0; index <= static_cast<int>(get_last_enumerator(RuleId{})); ++index) {
    const std::string_view name = get_rule_name(static_cast<RuleId>(index));
    EXPECT_TRUE(names.insert(name).second) << "duplicate name: " << name;
  }
  EXPECT_THAT(documented_names, testing::ElementsAreArray(names));
}

}  // namespace
}  // namespace cordon::test
