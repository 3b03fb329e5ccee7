#include "diagnostics/protocol.h"

#include <fmt/core.h>

namespace hearth::diagnostics {

sockaddr_un meetingAddress(u64 number) {
  sockaddr_un address = {.sun_family = AF_UNIX, .sun_path = {}};
  fmt::format_to(address.sun_path + 1, "hearth-inspect-{:016x}", number);
  return address;
}

ucred peerOf(int socket) {
  ucred peer = {.pid = 0, .uid = ~uid_t{0}, .gid = ~gid_t{0}};
  socklen_t size = sizeof peer;
  getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size);
  return peer;
}

void setPatience(int socket, int seconds) {
  const timeval limit = {.tv_sec = seconds, .tv_usec = 0};
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO}) setsockopt(socket, SOL_SOCKET, option, &limit, sizeof limit);
}

}  // namespace hearth::diagnostics
