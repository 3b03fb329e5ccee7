// A memory barrier on every thread of the process at once. It lets the frequent side of a handshake do without one.
#pragma once

namespace hearth {

// Registers with the kernel, which is quick only while the process has a single thread.
void prepareProcessWideBarrier() noexcept;

void processWideBarrier() noexcept;

}  // namespace hearth
