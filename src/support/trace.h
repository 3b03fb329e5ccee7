// What the runtime tells as it happens: as lines on stderr, or as trace events in a file. Test `isTracing` before
// building any text. Any thread may trace in any state, also while the world is stopped.
#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "support/integers.h"

// X(enumerator, name)
#define HEARTH_TRACE_TOPICS(X)     \
  X(TypeInit, "type-init")         \
  X(AllTypeInit, "type-init-all")  \
  X(Load, "load")                  \
  X(AllLoad, "load-all")           \
  X(Jit, "jit")                    \
  X(OptimizedJit, "jit-optimized") \
  X(Gc, "gc")                      \
  X(Cache, "cache")

namespace hearth {

// An event belongs to the narrowest topic that fits. A wider topic turns on the narrower, and prints under one name.
enum class TraceTopic : u8 {
#define HEARTH_TRACE_TOPIC(enumerator, name) enumerator,
  HEARTH_TRACE_TOPICS(HEARTH_TRACE_TOPIC)
#undef HEARTH_TRACE_TOPIC
};

using TraceClock = std::chrono::steady_clock;

extern constinit u32 tracedTopics;

inline bool isTracing(TraceTopic topic) { return (tracedTopics >> static_cast<u32>(topic) & 1) != 0; }

// Takes topic names with commas between. With a `path` the events go there, and no names stand for the usual topics.
// Raises an Error that names an unknown topic or a file that cannot be written.
void startTracing(std::string_view topics, const std::string& path);

// `subject` is what the event is about, such as a type or a method.
void trace(TraceTopic topic, std::string_view subject, std::string_view details);

// For something that began at `start` and has just ended.
void traceSince(TraceClock::time_point start, TraceTopic topic, std::string_view subject, std::string_view details);

// What the thread traces between these two is nested in them.
void traceBegin(TraceTopic topic, std::string_view subject, std::string_view details);
void traceEnd(TraceTopic topic, std::string_view subject, std::string_view details);

}  // namespace hearth
