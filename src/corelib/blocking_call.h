// For calls in which a thread can sleep through many collections. Their C++ frames lie where the thread has just been
// working, and the collector would take what is left in their unused words for references. An idle worker would then
// keep its last work item alive, and with it perhaps a whole load context.
#pragma once

#include <cstring>

namespace hearth::corelib {
namespace detail {

[[gnu::noinline]] inline void clearRoomForWait() noexcept {
  char room[2048];
  explicit_bzero(room, sizeof room);
}

template <auto kFunction, typename = decltype(kFunction)>
struct Blocking;

template <auto kFunction, typename Result, typename... Parameters>
struct Blocking<kFunction, Result (*)(Parameters...)> {
  static Result call(Parameters... arguments) {
    clearRoomForWait();
    [[clang::noinline]] return kFunction(arguments...);
  }
};

}  // namespace detail

template <auto kFunction>
constexpr auto blocking = &detail::Blocking<+kFunction>::call;

}  // namespace hearth::corelib
