// Generated code holds no absolute address. It names what it needs by symbol, and installing the code turns each
// symbol into a 32-bit distance. That works because code, loader heaps and statics all lie in the near region, within
// reach of the executable.
#pragma once

#include <string>

#include "support/integers.h"

namespace hearth {

// A C++ or assembly function of the executable that generated code calls directly, under the C convention.
// `HEARTH_ROUTINE` in runtime/boundary.h makes one.
struct Routine {
  const void* address = nullptr;
  const char* name = nullptr;
  bool mayThrow = true;

  explicit operator bool() const { return address != nullptr; }
};

// For each kind: what `Symbol::entity` points to, and the address that the symbol stands for.
enum class SymbolKind : u8 {
  Type,           // the bits of a TypeHandle; themselves
  Method,         // a MethodDesc; itself
  Callee,         // a MethodDesc; a CallTarget that leads to it, which is only ever called
  MethodEntry,    // a MethodDesc; its stable entry point
  Field,          // a FieldDesc; itself
  StaticField,    // a FieldDesc; the storage of that static
  ImageData,      // a FieldDesc with an RVA; a slot that holds the address of its data
  TypeInitFlag,   // a MethodTable; a byte that is nonzero once its initializer has finished well
  TypeObject,     // the bits of a TypeHandle; a slot that holds its RuntimeType
  StringLiteral,  // the slot that holds an interned string; itself
  Profile,        // a MethodProfile; itself
  Routine,        // a function of the executable; itself
  Global,         // a variable of the executable; itself
};

struct Symbol {
  SymbolKind kind = SymbolKind::Global;
  const void* entity = nullptr;
  const char* name = nullptr;  // of a routine or a global, for dumps

  static Symbol of(const Routine& routine) { return {SymbolKind::Routine, routine.address, routine.name}; }
  bool operator==(const Symbol& other) const { return kind == other.kind && entity == other.entity; }
};

// Creates the storage, slot or entry point if need be. It may allocate, and never runs managed code.
const void* addressOf(const Symbol& symbol);

std::string describe(const Symbol& symbol);

}  // namespace hearth
