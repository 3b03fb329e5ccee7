// Names of types and members, as dotnet prints them.
#pragma once

#include <string>

#include "types/type_handle.h"

namespace hearth {

class FieldDesc;
class MethodDesc;

// The flags of System.TypeNameFormatFlags that reflection uses.
struct NameFormat {
  bool withNamespace = true;      // and with enclosing types and type arguments
  bool qualifyArguments = false;  // type arguments name their assemblies
  bool withAssembly = false;
};

// By default as Type.ToString: "System.Collections.Generic.List`1[System.Int32]", "Outer+Inner[]".
std::string typeName(TypeHandle type, NameFormat format = {});

// Without type arguments, as TypeLoadException.TypeName.
std::string definitionName(const Module* module, u32 typeDefOrRef);

// "Namespace.Type.Method[Arguments](Int32, System.String)". It loads nothing, and so never throws for a missing type.
std::string methodName(const MethodDesc* method);

// "Namespace.Type::Method", for logs and method patterns.
std::string shortMethodName(const MethodDesc* method);

// "Int32 Owner.Name(System.String)", from a method signature of `scope`. It loads nothing.
std::string describeMethod(std::string_view qualifiedName, const Module* scope, std::span<const u8> signature);

std::string fieldName(const FieldDesc* field);  // "Namespace.Type.field"

// As `typeName` of the field's type, without loading that.
std::string fieldTypeName(const FieldDesc* field);

}  // namespace hearth
