#pragma once

// HAProxy's PROXY protocol, versions 1 and 2, by which a proxy tells a server who its client is. Link
// `sluice::proxy_protocol`.

#include <sluice/proxy_protocol/header.hpp>
#include <sluice/proxy_protocol/receiver.hpp>
#include <sluice/proxy_protocol/sender.hpp>
