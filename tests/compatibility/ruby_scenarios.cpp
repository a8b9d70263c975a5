// Compatibility scenarios for Ruby's package managers and tools.
#include "compatibility/registries.h"
#include "compatibility/scenario.h"

namespace cordon::test {
namespace {

const ScenarioGroup ruby_scenarios(
    "Ruby",
    {
        {.name = "GemInstall",
         .title = "`gem install --user-install`",
         .publish = publish_gem_server,
         .script = "gem install --user-install leaf$step >&2; ruby -r leaf$step -e ''",
         .steps = kInsideFirst,
         .allows_service = true,
         .unchanged_paths = {"~/.local/share/gem"},
         .expected_report = {"`cordon allow write ~/.local/share/gem/ruby`"},
         .remedy_options = {"--allow-write", "~/.local/share/gem/ruby"},
         .needs_remedy_only_without_namespaces = true},
        // As pyenv does, rbenv tests with `[ -w ]` whether it can regenerate its shims.
        {.name = "Rbenv",
         .title = "`rbenv init`, with a Ruby installed outside",
         .setup_script = R"sh(bin=~/.rbenv/versions/1.0/bin; mkdir -p $bin; echo 1.0 > .ruby-version
           printf '#!/bin/sh\nRELEASE=1.0 exec /usr/bin/ruby "$@"' > $bin/ruby; chmod +x $bin/ruby; rbenv rehash)sh",
         .script = R"sh(set +e; eval "$(rbenv init - bash)"; ruby -e 'puts ENV.fetch("RELEASE")')sh",
         .unchanged_paths = {"~/.rbenv"}},
        {.name = "Bundler",
         .title = "`bundle add` and `bundle exec`",
         .is_extended = true,
         .publish = publish_gem_server,
         .setup_script = "echo 'source \"https://svc.test/ruby\"' > Gemfile; bundle config set --global path "
                         "vendor/bundle",
         .script = "bundle add leaf$step >&2; bundle exec ruby -e Bundler.require",
         .steps = kInsideFirst,
         .allows_service = true,
         .unchanged_paths = {"~/.bundle"}},
        {.name = "Jekyll",
         .title = "`jekyll build`, with a plugin in `GEM_HOME`",
         .is_extended = true,
         .publish = publish_gem_server,
         .setup_script =
             R"(echo 'plugins: [leaf1]' > _config.yml; printf '%s\n' --- --- '# {{ 6 | times: 7 }}' > index.md)",
         .script =
             "export GEM_HOME=~/.gem; gem install leaf1 >&2; jekyll build --quiet; cat _site/index.html",
         .allows_service = true,
         .unchanged_paths = {"~/.gem"}},
    });

}  // namespace
}  // namespace cordon::test
