// How C++ names one overload of a CoreLib method: by its parameter types, without `this`, separated by commas.
//
// A type is written as its metadata name with no namespace, outer type or type arguments, then any of `*`, `&` and
// `[]`: "Int32,Char*,Object&,Byte[],ReadOnlySpan`1". A generic parameter is `T` and a function pointer `fn`. The empty
// pattern means no parameters, and the null pattern matches every overload.
#pragma once

#include <string>
#include <string_view>

namespace hearth {

class MethodDesc;
class MethodTable;

std::string parameterPatternOf(MethodDesc* method);

bool matchesPattern(MethodDesc* method, const char* pattern);

// The first such method that the type itself declares, or null.
MethodDesc* findByPattern(MethodTable* type, std::string_view name, const char* pattern);

// Throws the error for a CoreLib that is not as this runtime expects. It names the framework's version.
[[noreturn]] void raiseFrameworkMismatch(const std::string& problem);

}  // namespace hearth
