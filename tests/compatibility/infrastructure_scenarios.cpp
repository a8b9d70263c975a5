// Compatibility scenarios for task runners, deployment tools and the clients of code hosts.
#include "compatibility/registries.h"
#include "compatibility/scenario.h"

namespace cordon::test {
namespace {

const ScenarioGroup infrastructure_scenarios(
    "Infrastructure",
    {
        {.name = "Just",
         .title = "A `just` recipe with a shebang",
         .publish = publish_npm_registry,
         .setup_script = R"sh(echo {} > package.json
           printf '%s\n' 'install:' '  #!/bin/sh' '  npm install leaf$step >&2' "  node -p \"require('leaf\$step')\"" > justfile)sh",
         .script = "just install",
         .steps = kOutsideFirst,
         .allows_service = true},
        {.name = "Gh",
         .title = "`gh --version` and `gh api`, logged in",
         .publish = publish_npm_registry,
         .setup_script =
             R"sh(mkdir -p ~/.config/gh /var/tmp/code-host/api/v3; echo 'version: "1"' > ~/.config/gh/config.yml
           echo '{"login": "tester"}' > /var/tmp/code-host/api/v3/user
           printf '%s\n' svc.test: '  user: tester' '  oauth_token: gho_s3cret' '  users:' '    tester:' \
             '      oauth_token: gho_s3cret' > ~/.config/gh/hosts.yml)sh",
         .script = "gh --version; gh api --hostname svc.test user",
         .allows_service = true,
         .unchanged_paths = {"~/.config/gh"}},
        {.name = "Ansible",
         .title = "`ansible-galaxy role install` and `ansible-playbook`",
         .is_extended = true,
         .publish = publish_npm_registry,
         .setup_script =
             R"sh(cd /var/tmp/code-host; mkdir -p role/{meta,tasks}; echo '{}' > role/meta/main.yml
           echo '[copy: {content: "{{ role_name }}", dest: "{{ playbook_dir }}/out"}]' > role/tasks/main.yml; tar czf role.tar.gz role)sh",
         .script = R"sh(ansible-galaxy role install https://svc.test/role.tar.gz,,leaf$step >&2
           echo "[{hosts: localhost, gather_facts: false, roles: [leaf$step]}]" > play.yml; ansible-playbook play.yml >&2; cat out)sh",
         .steps = {Side::inside, Side::outside, Side::inside},
         .allows_service = true,
         .unchanged_paths = {"~/.ansible"},
         .expected_report = {"`cordon allow write ~/.ansible`"},
         .remedy_options = {"--allow-write", "~/.ansible"},
         .needs_remedy_only_without_namespaces = true},
        {.name = "Mise",
         .title = "`mise use` and `mise exec`",
         .is_extended = true,
         .publish = publish_conda_channel,
         .setup_script = "mise settings disable_backends=aqua; mise settings use_versions_host=false; touch "
                         "mise.toml; mise trust",
         .script =
             R"sh(export CI=1; tool="http:leaf$step[url=https://svc.test/conda/noarch/leaf$step-1.0-0.tar.bz2]"
           mise use "$tool@1.0" >&2; mise exec -- leaf$step)sh",
         .steps = kInsideFirst,
         .allows_service = true,
         .unchanged_paths = {"~/.local/share/mise"},
         .expected_report = {"denied write ~/.local/share/mise", "cordon allow write ~/.local/share/mise"},
         .remedy_options = {"--allow-write", "~/.local/share/mise"},
         .needs_remedy_only_without_namespaces = true},
        {.name = "Lefthook",
         .title = "`git commit` with Lefthook and an unstaged change",
         .is_extended = true,
         .publish = publish_npm_registry,
         .setup_script = R"sh(git init -q; echo {} > package.json
           echo 'pre-commit: {jobs: [run: "npm install leaf$step && tail -1 file >> hook.log"]}' > lefthook.yml
           git add .; git commit -qm one; lefthook install)sh",
         .script =
             "echo staged $step >> file; git add file; echo unstaged $step >> file; git commit -qm $step",
         .check_script = "cat hook.log file; ls node_modules; git stash list",
         .steps = kInsideFirst,
         .allows_service = true},
        {.name = "Helm",
         .title = "`helm repo add`, `dependency update` and `template`",
         .is_extended = true,
         .publish = publish_helm_repository,
         .script = R"sh(helm repo add charts$step https://svc.test/charts
           echo "{apiVersion: v2, name: app, version: 1.0.0,
             dependencies: [{name: leaf$step, version: 1.0.0, repository: '@charts$step'}]}" > Chart.yaml
           helm dependency update >&2; helm template .)sh",
         .steps = kInsideFirst,
         .allows_service = true,
         .unchanged_paths = {"~/.config/helm", "~/.cache/helm"}},
        {.name = "Terraform",
         .title = "`terraform init` with a plugin cache, and `apply`",
         .is_extended = true,
         .publish = publish_terraform_mirror,
         .setup_script = "mkdir providers modules",
         .script =
             R"sh(echo "provider \"leaf$step\" {}" >> providers/main.tf; terraform -chdir=providers init >&2
           cat providers/.terraform/providers/*/*/*/*/*/terraform-provider-*; cd modules
           echo "module \"leaf$step\" { source = \"https://svc.test/terraform/leaf$step.tgz\" }" >> main.tf
           terraform init >&2; terraform apply -auto-approve >&2; terraform state list)sh",
         .steps = kInsideFirst,
         .allows_service = true,
         .unchanged_paths = {"~/.terraform.d"}},
    });

}  // namespace
}  // namespace cordon::test
