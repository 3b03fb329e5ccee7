// Tail calls stay in constant stack when they go through delegates to static methods, with and without stack arguments.
.assembly extern mscorlib { }
.assembly 'il-tail-calls-through-delegates' { }

.class Program extends [mscorlib]System.Object {
  .field static class [mscorlib]System.Func`3<int32, int64, int64> few
  .field static class [mscorlib]System.Func`9<int32, int64, int32, int32, int32, int32, int32, int32, int64> many

  .method static int64 Few(int32 left, int64 sum) {
    .maxstack 9
    ldarg.0  brtrue more
    ldarg.1  ret
    more: ldsfld class [mscorlib]System.Func`9<int32, int64, int32, int32, int32, int32, int32, int32, int64> Program::many
    ldarg.0  ldarg.1  ldc.i4.1  ldc.i4.2  ldc.i4.3  ldc.i4.4  ldc.i4.5  ldarg.0
    tail. callvirt instance !8 class [mscorlib]System.Func`9<int32, int64, int32, int32, int32, int32, int32, int32, int64>::Invoke(!0, !1, !2, !3, !4, !5, !6, !7)
    ret
  }

  .method static int64 Many(int32 left, int64 sum, int32 a, int32 b, int32 c, int32 d, int32 e, int32 term) {
    ldsfld class [mscorlib]System.Func`3<int32, int64, int64> Program::few
    ldarg.0  ldarg a  sub
    ldarg.1  ldarg term  ldarg e  mul  conv.i8  add
    tail. callvirt instance !2 class [mscorlib]System.Func`3<int32, int64, int64>::Invoke(!0, !1)
    ret
  }

  .method static void Main() {
    .entrypoint
    ldnull  ldftn int64 Program::Few(int32, int64)
    newobj instance void class [mscorlib]System.Func`3<int32, int64, int64>::.ctor(object, native int)
    stsfld class [mscorlib]System.Func`3<int32, int64, int64> Program::few
    ldnull  ldftn int64 Program::Many(int32, int64, int32, int32, int32, int32, int32, int32)
    newobj instance void class [mscorlib]System.Func`9<int32, int64, int32, int32, int32, int32, int32, int32, int64>::.ctor(object, native int)
    stsfld class [mscorlib]System.Func`9<int32, int64, int32, int32, int32, int32, int32, int32, int64> Program::many
    ldc.i4 2000000  ldc.i8 0  call int64 Program::Few(int32, int64)
    call void [mscorlib]System.Console::WriteLine(int64)
    ret
  }
}
