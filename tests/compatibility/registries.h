// Package registries that the CodeHost serves. Each has the packages leaf1 to leaf4, one for each step of a
// scenario, and is selected in the user's configuration files or environment variables.
#pragma once

namespace cordon::test {

// Each package exports its own name.
void publish_npm_registry();

// Each wheel has a module with `answer` and `main`, and a console script.
void publish_python_index();

// At https://svc.test/conda. Each package has a program that prints its own name.
void publish_conda_channel();

// Each gem has a library and a program, both of which print the gem's name.
void publish_gem_server();

// Each package has the source of a class with the constant Name.
void publish_nuget_feed();

// The packages are demo/NAME. Each has a function that returns its own name.
void publish_composer_repository();

// At https://svc.test/charts. Each chart has one ConfigMap.
void publish_helm_repository();

// Has a module archive for each package, and a provider whose executable is only a line of text.
void publish_terraform_mirror();

}  // namespace cordon::test
