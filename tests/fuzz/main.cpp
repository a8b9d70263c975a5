// libFuzzer's entry points. CORDON_FUZZ selects the target, whose seed corpus is written to the directory
// CORDON_SEEDS. With neither variable set, the program lists the targets.
#include <print>

#include "base/files.h"
#include "base/format.h"
#include "fuzz_target.h"

namespace cordon::test {
namespace {

const std::vector<FuzzTarget>& get_targets() {
  static const std::vector<FuzzTarget> kTargets = [] {
    std::vector<FuzzTarget> targets;
    for (const auto get_group :
         {get_parser_targets, get_git_targets, get_http_targets, get_message_targets}) {
      for (FuzzTarget& target : get_group()) targets.push_back(std::move(target));
    }
    return targets;
  }();
  return kTargets;
}

const FuzzTarget* selected_target = nullptr;

}  // namespace
}  // namespace cordon::test

// NOLINTBEGIN(readability-identifier-naming): libFuzzer defines these names.
extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*arguments*/) {
  using namespace cordon::test;
  const char* name = getenv("CORDON_FUZZ");
  const char* seeds = getenv("CORDON_SEEDS");
  for (const FuzzTarget& target : get_targets()) {
    if (name == nullptr) std::print("{}\n", target.name);
    if (name != nullptr && target.name == name) selected_target = &target;
  }
  if (selected_target == nullptr || seeds == nullptr) exit(name == nullptr ? 0 : 2);
  for (size_t index = 0; index < selected_target->seeds.size(); ++index)
    cordon::replace_file(cordon::format_text("{}/seed-{}", seeds, index), selected_target->seeds[index],
                         0644);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, size_t size) {
  cordon::test::selected_target->parse({bytes, size});
  return 0;
}
// NOLINTEND(readability-identifier-naming)
