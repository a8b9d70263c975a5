// Compatibility scenarios for PHP's package manager and test runner.
#include "compatibility/registries.h"
#include "compatibility/scenario.h"

namespace cordon::test {
namespace {

const ScenarioGroup php_scenarios(
    "Php",
    {
        {.name = "Composer",
         .title = "`composer require`",
         .is_extended = true,
         .publish = publish_composer_repository,
         .script = R"sh(composer require -n --no-audit demo/leaf$step
           php -r "require 'vendor/autoload.php'; echo $(seq -s, -f 'leaf%g()' $step);")sh",
         .steps = kInsideFirst,
         .allows_service = true,
         .unchanged_paths = {"~/.cache/composer", "~/.config/composer"}},
        {.name = "Phpunit",
         .title = "PHPUnit, with a process for each test",
         .is_extended = true,
         .publish = publish_composer_repository,
         .setup_script = R"sh(echo '<?php class LeafTest extends PHPUnit\Framework\TestCase {
           function testName() { $this->assertSame("leaf1", leaf1()); } }' > LeafTest.php)sh",
         .script = "composer require -n --no-audit demo/leaf1\n"
                   "phpunit --process-isolation --bootstrap vendor/autoload.php LeafTest.php | grep ^OK",
         .allows_service = true},
    });

}  // namespace
}  // namespace cordon::test
