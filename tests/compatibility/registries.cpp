#include "compatibility/registries.h"

#include <cstdlib>

#include "base/format.h"
#include "compatibility/scenario.h"
#include "support/code_host.h"
#include "support/disk.h"

namespace cordon::test {
namespace {

constexpr const char* kSystemCaBundle = "/etc/ssl/certs/ca-certificates.crt";

Strings list_package_names() {
  Strings names;
  for (int step = 1; step <= kMaxStepCount; ++step) names.push_back(format_text("leaf{}", step));
  return names;
}

// Runs `script` in the CodeHost's document root, with the package names in $names.
void run_publisher(const std::string& script) {
  run_setup(script, {.cwd = CodeHost::kDirectory, .env = {"names=" + join(list_package_names(), " ")}});
}

// Many tools have their own list of root certificates, which only these variables replace.
void trust_code_host() {
  for (const char* name : {"SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS", "DENO_CERT"})
    setenv(name, kSystemCaBundle, 1);
}

}  // namespace

void publish_npm_registry() {
  trust_code_host();
  for (const std::string& name : list_package_names()) {
    CodeHost::publish_npm_package(name,
                                  format_text(R"(echo 'module.exports = "{}"' > index.js
          echo 'declare const name: string; export = name' > index.d.ts)",
                                              name),
                                  R"(, "main": "index.js")");
  }
}

void publish_python_index() {
  trust_code_host();
  for (const std::string& name : list_package_names()) {
    write_text(format_text("{}/{}-1.0.dist-info/entry_points.txt", CodeHost::kDirectory, name),
               format_text("[console_scripts]\n{0} = {0}:main\n", name));
    CodeHost::publish_wheel(name);
  }
  write_text("~/.config/uv/uv.toml", "index-url = 'https://svc.test/simple'\n");
}

void publish_conda_channel() {
  trust_code_host();
  run_publisher(R"sh(subdir=linux-$(uname -m | sed s/x86_//); mkdir -p conda/{noarch,$subdir} info bin
    for name in $names; do
      archive=conda/noarch/$name-1.0-0.tar.bz2
      fields='"name": "'$name'", "version": "1.0", "build": "0", "build_number": 0, "depends": [],
        "noarch": "generic", "subdir": "noarch"'
      printf '#!/bin/sh\necho %s\n' $name > bin/$name; chmod +x bin/$name
      echo "{$fields}" > info/index.json; echo bin/$name > info/files; tar cjf $archive info/* bin/$name
      printf '"%s": {%s, "size": %d, "sha256": "%.64s"}\n' ${archive##*/} "$fields" $(stat -c %s $archive) \
        "$(sha256sum $archive)" | paste -s >> records
    done
    echo '{"info": {"subdir": "noarch"}, "packages": {'"$(paste -sd, records)}}" > conda/noarch/repodata.json
    echo '{"info": {"subdir": "'$subdir'"}, "packages": {}}' > conda/$subdir/repodata.json
    printf '%s\n' 'channels: [https://svc.test/conda]' "ssl_verify: $SSL_CERT_FILE" > ~/.condarc)sh");
}

void publish_gem_server() {
  trust_code_host();
  run_publisher(R"sh(mkdir -p ruby/gems lib bin
    for name in $names; do echo "puts '$name'" > lib/$name.rb; echo "require '$name'" > bin/$name; done
    ruby -rrubygems/package -rrubygems/indexer -e 'ARGV.each do |name|
        specification = Gem::Specification.new(name, "1.0") { _1.files = ["lib/#{name}.rb"]; _1.executables = [name] }
        Gem::Package.build(specification, true, false, "ruby/gems/#{name}-1.0.gem")
      end
      Gem::Indexer.new("ruby").generate_index' $names
    printf '%s\n' ':sources: [https://svc.test/ruby/]' 'gem: --no-document' > ~/.gemrc)sh");
}

void publish_nuget_feed() {
  trust_code_host();
  run_publisher(R"sh(for name in $names; do
      mkdir -p nuget/$name/1.0.0 $name/contentFiles/cs/any; echo '{"versions": ["1.0.0"]}' > nuget/$name/index.json
      echo "static class ${name^} { public const string Name = \"$name\"; }" > $name/contentFiles/cs/any/Leaf.cs
      echo "<package><metadata><id>$name</id><version>1.0.0</version><authors>a</authors><description>d</description>
        </metadata></package>" > $name/$name.nuspec
      (cd $name; python3 -m zipfile -c ../nuget/$name/1.0.0/$name.1.0.0.nupkg *)
    done
    echo '{"version": "3.0.0", "resources": [{"@id": "https://svc.test/nuget/", "@type": "PackageBaseAddress/3.0.0"}]}' \
      > nuget/index.json
    mkdir -p ~/.nuget/NuGet; echo '<configuration><packageSources><clear/>
      <add key="own" value="https://svc.test/nuget/index.json"/></packageSources></configuration>' > ~/.nuget/NuGet/NuGet.Config)sh");
}

void publish_composer_repository() {
  run_publisher(R"sh(mkdir php; for name in $names; do
      echo "<?php function $name() { return '$name'; }" > leaf.php; python3 -m zipfile -c php/$name.zip leaf.php
      echo '"demo/'$name'": {"1.0.0": {"name": "demo/'$name'", "version": "1.0.0", "autoload": {"files": ["leaf.php"]},' \
        '"dist": {"type": "zip", "url": "https://svc.test/php/'$name'.zip"}}}' >> records
    done
    echo '{"packages": {'"$(paste -sd, records)}}" > php/packages.json
    composer config --global repositories.own composer https://svc.test/php
    composer config --global repositories.packagist.org false)sh");
}

void publish_helm_repository() {
  run_publisher(R"sh(mkdir charts; for name in $names; do
      mkdir -p $name/templates; echo "{apiVersion: v2, name: $name, version: 1.0.0}" > $name/Chart.yaml
      echo 'kind: ConfigMap' > $name/templates/map.yaml; tar czf charts/$name-1.0.0.tgz $name
    done
    HOME=$PWD helm repo index charts)sh");
}

void publish_terraform_mirror() {
  run_publisher(R"sh(echo 'resource "terraform_data" "a" {}' > main.tf
    for name in $names; do
      served=terraform/registry.terraform.io/hashicorp/$name; program=terraform-provider-$name; mkdir -p $served
      tar czf terraform/$name.tgz main.tf; echo $name > $program; python3 -m zipfile -c $served/provider.zip $program
      echo '{"versions": {"1.0.0": {}}}' > $served/index.json
      echo '{"archives": {"linux_'$(dpkg --print-architecture)'": {"url": "provider.zip"}}}' > $served/1.0.0.json
    done
    mkdir -p ~/.terraform.d/plugin-cache; printf '%s\n' 'plugin_cache_dir = "$HOME/.terraform.d/plugin-cache"' \
      'provider_installation {' 'network_mirror { url = "https://svc.test/terraform/" }' '}' > ~/.terraformrc)sh");
}

}  // namespace cordon::test
