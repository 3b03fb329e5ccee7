// A caller needs no type of a parameter that is a reference or a pointer, so a call that is not made may name types of
// an assembly that is missing. The callee needs its reference types.
.assembly extern mscorlib { }
.assembly extern Absent { }
.assembly 'absent-parameter-types' { }

.class Library extends [mscorlib]System.Object {
  .method public specialname rtspecialname instance void .ctor() {
    ldarg.0  call instance void [mscorlib]System.Object::.ctor()  ret
  }
  .method public static void Plain(class [Absent]Thing thing) { ret }
  .method public static void Nested(class [mscorlib]System.Action`1<class [Absent]Thing> action, class [Absent]Thing[] all) { ret }
  .method public static void Pointers(valuetype [Absent]Point& near, valuetype [Absent]Point* far) { ret }
  .method public newslot virtual instance void Virtual(class [Absent]Thing thing, float64 scale) { ret }
}

.method static void Use(bool isPresent) noinlining {
  ldarg.0  brfalse done
  ldnull  call void Library::Plain(class [Absent]Thing)
  ldnull  ldnull  call void Library::Nested(class [mscorlib]System.Action`1<class [Absent]Thing>, class [Absent]Thing[])
  ldc.i4.0  conv.u  dup  call void Library::Pointers(valuetype [Absent]Point&, valuetype [Absent]Point*)
  newobj instance void Library::.ctor()  ldnull  ldc.r8 1.5
  callvirt instance void Library::Virtual(class [Absent]Thing, float64)
  done: ldstr "returned"  call void [mscorlib]System.Console::WriteLine(string)
  ret
}

.method static void Main() {
  .entrypoint
  ldc.i4.0  call void Use(bool)
  .try {
    ldc.i4.1  call void Use(bool)  leave done
  } catch [mscorlib]System.IO.FileNotFoundException {
    pop  ldstr "the call fails"  call void [mscorlib]System.Console::WriteLine(string)  leave done
  }
  done: ret
}
