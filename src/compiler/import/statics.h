// Static fields, and the checks that run type initializers.
//
// A beforefieldinit type is initialized when one of its static fields is touched. A precise type is also initialized on
// entry to its static methods, its constructors and, for a value type or an interface, its instance methods. That check
// sits in the callee, so delegates, function pointers and reflection need none of their own, and inlining keeps it.
#pragma once

#include "compiler/import/emitter.h"

namespace hearth {

// Emits the check that the method itself must start with, if any.
void emitEntryTrigger(Emitter& emitter, MethodDesc* method);

// Whether the code may take it for granted that the initializer of this module has run.
bool isModuleReady(const Emitter& emitter, Module* module);

// Code names a member of this module, whose initializer must therefore have run before that code starts.
void requireModule(Emitter& emitter, Module* module);

// Emits the checks for all that `requireModule` was told.
void emitModuleTriggers(Emitter& emitter);

// These include the check.
Place emitStaticPlace(Emitter& emitter, FieldDesc* field);
Operand emitLoadStatic(Emitter& emitter, FieldDesc* field, u16 flags);

// The bytes of a field with an RVA. No check.
Place emitImageData(Emitter& emitter, FieldDesc* field);

// Knows the field's type only in optimized code, and loads no assembly for it.
Shape shapeOfField(Emitter& emitter, FieldDesc* field);

}  // namespace hearth
