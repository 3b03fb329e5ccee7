// The physical frames of a thread.
//
// Generated code and the runtime's C++ both keep frame pointers, so one chain runs through them. Foreign code may break
// that chain. So each entry into managed code leaves a ManagedEntry on the stack, and the entries cut the stack into
// segments: a walk never follows a frame pointer past the entry of its segment, but resumes from what the entry
// recorded.
#pragma once

#include "runtime/code_map.h"

namespace hearth {

// What a frame pointer points to. As a value it describes a frame: its frame pointer, and where it will go on.
struct FrameRecord {
  const FrameRecord* framePointer;
  const u8* returnAddress;
};

// It lies above the stack pointers of all the managed frames of its segment.
struct ManagedEntry {
  ManagedEntry* previous;
  FrameRecord caller;     // where the walk resumes
  const void* glueFrame;  // of `hearthCallManaged`
  bool catches;           // if not, an exception that gets here is unhandled
};

extern constinit thread_local ManagedEntry* innermostEntry;

class FrameCursor {
 public:
  // Stands before the callers of the function that has this frame pointer.
  explicit FrameCursor(const void* framePointer)
      : next_(*static_cast<const FrameRecord*>(framePointer)),
        nextStackPointer_(static_cast<const FrameRecord*>(framePointer) + 1) {}
  // Stands before `first`. For another thread, which is stopped, `entry` is that thread's innermost.
  FrameCursor(FrameRecord first, const void* stackPointer, const ManagedEntry* entry = innermostEntry)
      : next_(first), nextStackPointer_(stackPointer), entry_(entry) {}

  // Moves to the next frame of generated code. False at the end of the segment.
  bool nextInSegment() {
    while (!isAtEntry_) {
      frame_ = next_;
      stackPointer_ = nextStackPointer_;
      const void* framePointer = frame_.framePointer;
      isAtEntry_ = framePointer < stackPointer_ || framePointer >= entry_;
      if (!isAtEntry_) {
        next_ = *frame_.framePointer;
        nextStackPointer_ = frame_.framePointer + 1;
      }
      const CodeInfo* code = frame_.returnAddress != nullptr ? findCode(pc()) : nullptr;
      if (code != nullptr && code->method() != nullptr) {
        isTakenOver_ = code_ != nullptr && code_->kind() == CodeKind::LoopEntry;
        code_ = code;
        return true;
      }
    }
    return false;
  }

  // The same through all segments.
  bool next() {
    while (!nextInSegment()) {
      if (entry_ == nullptr) return false;
      next_ = entry_->caller;
      nextStackPointer_ = entry_;
      entry_ = entry_->previous;
      isAtEntry_ = false;
    }
    return true;
  }

  const CodeInfo& code() const { return *code_; }
  const u8* returnAddress() const { return frame_.returnAddress; }
  // An address within the call.
  const u8* pc() const { return frame_.returnAddress - 1; }
  const u8* framePointer() const { return reinterpret_cast<const u8*>(frame_.framePointer); }
  // As it was at the call. Known only in the first segment.
  const void* stackPointer() const { return stackPointer_; }
  // Whether this is a baseline frame whose method goes on in the frame before, which traces show in its place.
  bool isTakenOver() const { return isTakenOver_; }

 private:
  FrameRecord frame_ = {};
  const void* stackPointer_ = nullptr;
  const CodeInfo* code_ = nullptr;
  FrameRecord next_;
  const void* nextStackPointer_;
  const ManagedEntry* entry_ = innermostEntry;
  bool isAtEntry_ = false;
  bool isTakenOver_ = false;
};

}  // namespace hearth
