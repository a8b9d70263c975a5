#include "doctor/host.h"

#include "doctor/probes.h"

namespace cordon {

std::vector<Finding> probe_host() {
  return probe_layers(std::nullopt);
}

std::string get_bash_install_hint() {
  return "add /bin to PATH";
}

}  // namespace cordon
