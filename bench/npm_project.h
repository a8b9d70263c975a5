// The project that the `npm install` benchmarks share.
#pragma once

#include "base/format.h"
#include "support/code_host.h"

namespace cordon::bench {

// Publishes 100 packages of 40 files each, and writes a package.json that depends on them all.
inline void create_npm_project() {
  Strings dependencies;
  for (int i = 0; i < 100; ++i) {
    test::CodeHost::publish_npm_package(
        format_text("package-{}", i),
        "mkdir lib; for i in {1..40}; do echo \"exports.n = $i // $RANDOM\" > lib/$i.js; done");
    dependencies.push_back(format_text(R"("package-{}": "1")", i));
  }
  test::write_text("package.json", R"({"dependencies": {)" + join(dependencies, ", ") + "}}");
}

}  // namespace cordon::bench
