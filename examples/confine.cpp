// usage: confine LINE... | cat
// Runs each shell command line in turn in one sandbox and prints the denials. Allows hosts under .test.
#include <cordon/cordon.hpp>
#include <iostream>

int main(int argc, char** argv) {
  try {
    const cordon::Policy policy(".", {R"({"sandbox": {"filesystem": {"denyWrite": ["**/*.pem"]}}})"});
    const cordon::Session session(policy);

    cordon::Request request;
    request.streams = {-1, 1, 1};
    request.timeout = std::chrono::minutes(1);
    request.on_denial = [](const cordon::Denial& denial) {
      std::cout << "denied " << denial.access << ' ' << denial.target << ": " << denial.rule << '\n'
                << std::flush;
    };
    request.on_question = [](const cordon::Question& question) {
      const bool is_test = question.host.substr(question.host.rfind('.') + 1) == "test";
      return is_test ? cordon::Answer::for_session : cordon::Answer::no;
    };

    int status = 0;
    for (int index = 1; index < argc && status == 0; ++index) {
      request.arguments = {"bash", "-c", argv[index]};
      status = session.run(request);
    }
    return status;
  } catch (const std::exception& error) {
    std::cerr << "confine: " << error.what() << '\n';
    return 125;
  }
}
