// Parses a Seatbelt profile and evaluates requests as the kernel would, so that profiles can be tested
// without a Mac. Follows the SBPL semantics that other projects report: the last matching rule wins, a rule
// for one operation overrides rules for its family, and a few operations are allowed unless denied by name.
#pragma once

#include <regex.h>

#include <map>
#include <memory>
#include <string>
#include <vector>

namespace cordon::seatbelt {

struct Request {
  std::string operation;
  std::string subject;  // A path, a service name, or "remote tcp localhost:80".
  std::string type = "REGULAR-FILE";
};

class Model {
 public:
  // Throws if `profile` contains an unsupported expression.
  explicit Model(std::string_view profile);

  bool allows(const Request& request) const;

 private:
  struct Expression {
    std::string atom;  // A symbol, or the value of a string.
    bool is_string = false;
    std::vector<Expression> items;
    std::shared_ptr<regex_t> compiled;
  };
  struct Rule {
    bool allows;
    std::vector<Expression> filters;
  };
  static Expression parse_expression(std::string_view& text);
  void validate_filter(Expression& filter);
  bool matches(const Expression& filter, const Request& request) const;

  std::map<std::string, Expression> definitions_;
  std::map<std::string, std::vector<Rule>> rules_;
};

}  // namespace cordon::seatbelt
