// What is known about a process, apart from the bytes of its objects. A live process, a crash and a bare assembly all
// describe themselves in these terms, and the commands read nothing else. Members are stored under their own names, so
// a change here needs a new version in format.h.
#pragma once

#include <string>
#include <vector>

#include "support/integers.h"

namespace hearth::diagnostics {

// In the inspected process. Zero stands for none.
using Address = u64;

// What to capture beside threads, initializers and the sizes of the heaps.
struct Request {
  enum Part : u64 {
    kCensus = 1,    // the totals by type, and the held locks
    kObjects = 2,   // their bytes, and the fields of their types
    kLinks = 4,     // the roots
    kTypes = 8,     // all loaded types, and not just those that the other parts mention
    kMembers = 16,  // slots, interfaces, fields and statics
    kEverything = 31,
  };

  u64 parts = 0;
  // An object narrows kObjects to itself and what it refers to. A type narrows kMembers to the instantiations of its
  // definition, and kObjects to what their statics refer to.
  Address subject = 0;
};

enum class ValueKind : u8 { Unknown, Boolean, Char, Signed, Unsigned, Float, Pointer, Reference, Struct };

// How to read a field or an element.
struct ValueShape {
  ValueKind kind = ValueKind::Unknown;
  u32 size = 0;
  Address structType = 0;
};

enum class Storage : u8 { Instance, Static, ThreadStatic };

struct FieldInfo {
  std::string name;
  std::string type;
  Storage storage = Storage::Instance;
  u32 offset = 0;  // from the first field, or in the block of statics
  ValueShape shape;
};

struct StaticsBlock {
  u32 thread = 0;  // zero for the ordinary statics
  std::vector<u8> bytes;
};

struct TypeInfo {
  Address address = 0;  // of the MethodTable
  std::string name;
  std::string kind;  // class, struct, enum, interface, array or string
  std::string assembly;
  Address context = 0;
  Address definition = 0;
  Address eeClass = 0;
  Address parent = 0;
  bool isApplication = false;
  bool isGenericDefinition = false;
  u32 baseSize = 0;
  u32 componentSize = 0;
  u32 instanceSize = 0;
  u32 inlineArrayLength = 0;
  std::vector<u32> references;  // offsets from the first field, or in one element
  u64 objectCount = 0;
  u64 objectBytes = 0;

  ValueShape element;
  std::vector<FieldInfo> fields;  // its own

  std::vector<std::string> interfaces;
  std::vector<u32> slots;  // indexes of methods
  std::vector<StaticsBlock> statics;
  std::string loadError;  // why some members are missing

  bool isValueType() const { return kind == "struct" || kind == "enum"; }
};

struct MethodInfo {
  std::string name;
  Address owner = 0;
  std::string tier;
};

struct FrameInfo {
  u32 method = 0;
  u32 ilOffset = 0;
};

struct WaitInfo {
  std::string kind;  // none, sleep, join, monitor-enter, monitor-wait, wait-handle or type-initializer
  u32 thread = 0;    // the one that has to act
  Address object = 0;
  std::string type;  // of the object, or the one being initialized
  bool hasTimeout = false;
};

struct ThreadInfo {
  u32 id = 0;
  u64 systemId = 0;
  std::string name;
  std::string kind;  // main, managed, foreign or finalizer
  bool isBackground = false;
  WaitInfo wait;
  std::vector<FrameInfo> frames;
};

// A lock that is held or waited on.
struct LockInfo {
  Address object = 0;
  std::string type;
  u32 owner = 0;
  u64 entries = 0;
  bool isInflated = false;
};

// A reference from outside the objects. Each end is an object or a collectible load context; a root comes from nowhere.
struct Link {
  Address from = 0;
  Address to = 0;
  std::string kind;
  std::string name;
};

struct ExceptionInfo {
  std::string type;
  std::string message;
  std::vector<std::string> stack;
};

struct AccessInfo {
  std::string kind;
  std::string member;
  std::string method;
  std::string during;
  std::string text;
  u32 thread = 0;
  u64 count = 0;
};

struct InitializerInfo {
  std::string type;
  std::string state;  // not-started, running, succeeded or failed
  bool isApplication = false;
  bool isBeforeFieldInit = false;
  AccessInfo trigger;
  std::string threadName;
  u64 nanoseconds = 0;
  std::vector<ExceptionInfo> exceptions;  // what it threw, and then the inner ones
  std::vector<std::string> callers;       // of a failed one
  u64 rethrowCount = 0;
  std::vector<AccessInfo> partialViews;
};

struct HeapUse {
  u64 used = 0;
  u64 reserved = 0;
};

struct ContextInfo {
  Address address = 0;
  std::string name;
  bool isCollectible = false;
  std::vector<std::string> assemblies;
  HeapUse highFrequency;
  HeapUse lowFrequency;
  HeapUse statics;
  HeapUse code;
};

struct GcHeapInfo {
  Address start = 0;
  u64 committedBytes = 0;
  u64 usedBytes = 0;
  u64 youngBudget = 0;
  u64 collections = 0;
  u64 fullCollections = 0;
};

struct CrashInfo {
  std::string reason;  // empty unless the snapshot is of a crash
  u32 thread = 0;
  std::vector<ExceptionInfo> exceptions;
};

struct Description {
  u32 processId = 0;
  CrashInfo crash;
  GcHeapInfo gcHeap;
  std::vector<ContextInfo> contexts;
  std::vector<TypeInfo> types;
  std::vector<MethodInfo> methods;
  std::vector<ThreadInfo> threads;
  std::vector<LockInfo> locks;
  std::vector<Link> links;
  std::vector<InitializerInfo> initializers;
};

}  // namespace hearth::diagnostics
