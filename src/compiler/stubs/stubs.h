// IL for the methods that have none in metadata.
//
// Stub IL is ordinary but for two things. `ldtoken` of a method followed by `conv.i` yields the MethodDesc's address,
// so that no stub holds an absolute one. And a dynamic method with an unmanaged signature is entered from native code,
// like an [UnmanagedCallersOnly] one.
#pragma once

namespace hearth {

class MethodDesc;
struct MethodBody;

// The body of a P/Invoke, an [UnsafeAccessor] or a method of a delegate type; null for any other method, QCalls
// included. It is made once. A delegate's Invoke calls itself, for the importer to expand. Throws what a call of the
// method should throw if the declaration is invalid.
const MethodBody* stubBody(MethodDesc* method);

}  // namespace hearth
