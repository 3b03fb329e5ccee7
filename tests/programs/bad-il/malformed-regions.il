// Control may not fall or jump into or out of a protected region or a handler, and clauses must nest. Invalid code
// that nothing reaches is left alone. Each static method of Probes is called with 1.
.assembly extern mscorlib { }
.assembly 'malformed-regions' { }

.class sequential sealed RefLike extends [mscorlib]System.ValueType {
  .custom instance void [mscorlib]System.Runtime.CompilerServices.IsByRefLikeAttribute::.ctor() = (01 00 00 00)
}
.class Cell`1<T> extends [mscorlib]System.Object { }

.class Probes extends [mscorlib]System.Object {
  .field int32 Own

  .method public static int32 FallsIntoFinally(int32 x) {
    a: nop  b: endfinally  c: ldc.i4.1  ret
    .try a to b finally handler b to c
  }
  .method public static int32 FallsOutOfTry(int32 x) {
    br a  b: endfinally  a: ldarg.0  brfalse a  c: ldc.i4.1  ret
    .try a to c finally handler b to a
  }
  .method public static int32 FallsOutOfCatch(int32 x) {
    a: ldnull  throw  b: pop  c: ldc.i4.1  ret
    .try a to b catch [mscorlib]System.Object handler b to c
  }
  .method public static int32 JumpsIntoTry(int32 x) {
    br m  a: nop  m: leave c  b: endfinally  c: ldc.i4.1  ret
    .try a to b finally handler b to c
  }
  .method public static int32 ResumesInOwnTry(int32 x) {
    a: ldnull  throw  m: leave c  b: pop  leave m  c: ldc.i4.1  ret
    .try a to b catch [mscorlib]System.Object handler b to c
  }
  .method public static int32 TriesOverlap(int32 x) {
    a: nop  b: nop  c: leave z  d: endfinally  e: endfinally  z: ldc.i4.1  ret
    .try a to c finally handler d to e
    .try b to d finally handler e to z
  }
  .method public static int32 OuterClauseFirst(int32 x) {
    a: nop  b: leave z  d: endfinally  e: endfinally  z: ldc.i4.1  ret
    .try a to e finally handler e to z
    .try b to d finally handler d to e
  }
  .method public static int32 SharedHandler(int32 x) {
    a: leave b  b: leave z  d: endfinally  z: ldc.i4.1  ret
    .try a to b finally handler d to z
    .try b to d finally handler d to z
  }
  // A clause within a handler may come after that handler's own.
  .method public static int32 OuterHandlerFirst(int32 x) {
    a: ldnull  throw
    b: pop  c: leave y  d: ldc.i4.7  starg 0  endfinally  y: leave z
    z: ldarg.0  ret
    .try a to b catch [mscorlib]System.Object handler b to z
    .try c to d finally handler d to y
  }
  .method public static int32 AllocatesInFilter(int32 x) {
    .try { leave z } filter { pop  ldc.i4.4  localloc  pop  ldc.i4.1  endfilter } { pop  leave z }
    z: ldc.i4.1  ret
  }
  .method public static int32 UnreachedBadLocal(int32 x) { br z  ldloc.3  pop  z: ldc.i4.1  ret }
  .method public static int32 StaticLoadOfInstanceField(int32 x) { ldsfld int32 Probes::Own  ret }
  .method public static int32 ArrayOfVoid(int32 x) { ldarg.0  newarr [mscorlib]System.Void  ldlen  conv.i4  ret }
  .method public static int32 OpenType(int32 x) { ldnull  isinst Cell`1  pop  ldc.i4.1  ret }
  .method public static int32 DroppedBoxOfRefLike(int32 x) {
    .locals init (valuetype RefLike item)
    ldloc.0  box RefLike  pop  ldc.i4.1  ret
  }
  .method public static int32 PointerToAbstract(int32 x) {
    ldftn instance void [mscorlib]System.IO.Stream::Flush()  pop  ldc.i4.1  ret
  }
}

.method static object Outcome(native int probe) {
  .locals init (object outcome)
  .try {
    ldc.i4.1  ldarg.0  calli int32(int32)  box [mscorlib]System.Int32  stloc.0  leave done
  } catch [mscorlib]System.Exception {
    callvirt instance class [mscorlib]System.Type [mscorlib]System.Object::GetType()  stloc.0  leave done
  }
  done: ldloc.0  ret
}

.method static void Check(string name, native int probe) {
  ldstr "{0}: {1}"  ldarg.0  ldarg.1  call object Outcome(native int)
  call void [mscorlib]System.Console::WriteLine(string, object, object)
  ret
}

.method static void Main() {
  .entrypoint
  ldstr "FallsIntoFinally"  ldftn int32 Probes::FallsIntoFinally(int32)
  call void Check(string, native int)
  ldstr "FallsOutOfTry"  ldftn int32 Probes::FallsOutOfTry(int32)
  call void Check(string, native int)
  ldstr "FallsOutOfCatch"  ldftn int32 Probes::FallsOutOfCatch(int32)
  call void Check(string, native int)
  ldstr "JumpsIntoTry"  ldftn int32 Probes::JumpsIntoTry(int32)
  call void Check(string, native int)
  ldstr "ResumesInOwnTry"  ldftn int32 Probes::ResumesInOwnTry(int32)
  call void Check(string, native int)
  ldstr "TriesOverlap"  ldftn int32 Probes::TriesOverlap(int32)
  call void Check(string, native int)
  ldstr "OuterClauseFirst"  ldftn int32 Probes::OuterClauseFirst(int32)
  call void Check(string, native int)
  ldstr "SharedHandler"  ldftn int32 Probes::SharedHandler(int32)
  call void Check(string, native int)
  ldstr "OuterHandlerFirst"  ldftn int32 Probes::OuterHandlerFirst(int32)
  call void Check(string, native int)
  ldstr "AllocatesInFilter"  ldftn int32 Probes::AllocatesInFilter(int32)
  call void Check(string, native int)
  ldstr "UnreachedBadLocal"  ldftn int32 Probes::UnreachedBadLocal(int32)
  call void Check(string, native int)
  ldstr "StaticLoadOfInstanceField"  ldftn int32 Probes::StaticLoadOfInstanceField(int32)
  call void Check(string, native int)
  ldstr "ArrayOfVoid"  ldftn int32 Probes::ArrayOfVoid(int32)
  call void Check(string, native int)
  ldstr "OpenType"  ldftn int32 Probes::OpenType(int32)
  call void Check(string, native int)
  ldstr "DroppedBoxOfRefLike"  ldftn int32 Probes::DroppedBoxOfRefLike(int32)
  call void Check(string, native int)
  ldstr "PointerToAbstract"  ldftn int32 Probes::PointerToAbstract(int32)
  call void Check(string, native int)
  ret
}
