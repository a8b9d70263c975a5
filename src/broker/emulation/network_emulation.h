// The broker's state for a sandbox that shares the host's network namespace.
#pragma once

#include "broker/emulation/brokered_sockets.h"
#include "broker/emulation/loopback_connector.h"
#include "broker/emulation/port_map.h"

namespace cordon::broker {

struct NetworkEmulation {
  BrokeredSockets sockets;
  PortMap ports;
  LoopbackConnector connector;
};

}  // namespace cordon::broker
