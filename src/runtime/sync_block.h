// What no longer fits in an object's header word: a contended or deeply nested lock, threads in Monitor.Wait, or a lock
// and a hash code at once.
#pragma once

#include <atomic>
#include <functional>

#include "gc/handles.h"
#include "runtime/monitor_lock.h"
#include "runtime/object_header.h"

namespace hearth {

// Once its object is dead, a block is used for another. So whoever uses a block must keep the object alive.
struct alignas(64) SyncBlock {
  MonitorLock lock;
  std::atomic<u32> hash = 0;
  gc::Handle object = nullptr;  // weak; null while the block is free

  // Moves what the object's header word holds into a block, unless that has happened already.
  static SyncBlock& inflate(Object* object);

  static SyncBlock& at(u32 index) { return chunks[index / kChunkSize][index % kChunkSize]; }

  // Visits the blocks whose objects have not been found dead.
  static void forEach(const std::function<void(u32 index, SyncBlock&)>& visit);

  // How many blocks there are, in use or free.
  static size_t capacity();

  // The table grows a chunk at a time, so that it is read without a lock.
  static constexpr u32 kChunkSize = 256;
  static constexpr u32 kMaxChunks = 1U << 18;
  static inline SyncBlock* chunks[kMaxChunks];
};

}  // namespace hearth
