// Says which parts of the near region can be unloaded, and with what. A flat table has an entry for every
// `BlockPool::kSmallestBlock` bytes; it is mapped only once something can be unloaded.
#pragma once

#include "support/integers.h"

namespace hearth {

// The base of LoadContext.
class MemoryOwner {};

// Null for any address but in the loader heaps or the code of a collectible context. It takes no lock.
MemoryOwner* ownerAt(const void* address) noexcept;

// For a block from a BlockPool, or whole pages. Null takes the owner away.
void setOwner(const void* start, size_t size, MemoryOwner* owner);

// Zeroed and writable. `size` comes from `BlockPool::blockSizeFor`. Raises OutOfMemory.
u8* allocateOwned(size_t size, MemoryOwner* owner);
void releaseOwned(void* start, size_t size);

// The bytes that have been given an owner since the last call.
size_t takeNewlyOwnedBytes();

}  // namespace hearth
