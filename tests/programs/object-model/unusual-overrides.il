// Dispatch that C# cannot write: interfaces that become one in an instantiation, a class that overrides its own method,
// and a method pointer taken through an unrelated class.
.assembly extern mscorlib { }
.assembly 'unusual-overrides' { }

.class interface abstract IName`1<T> {
  .method public newslot abstract virtual instance string Name() { }
}

.class First`1<T> extends [mscorlib]System.Object implements class IName`1<!T> {
  .method public specialname rtspecialname instance void .ctor() { ret }
  .method public newslot virtual instance string Name() { ldstr "First"  ret }
}

// The inherited interface comes first among this class's, although its override comes last.
.class Second`2<T, U> extends class First`1<!T> implements class IName`1<!U> {
  .method public specialname rtspecialname instance void .ctor() { ret }
  .method private newslot virtual final instance string ForU() {
    .override method instance string class IName`1<!U>::Name()
    ldstr "Second, for U"  ret
  }
  .method private newslot virtual final instance string ForT() {
    .override method instance string class IName`1<!T>::Name()
    ldstr "Second, for T"  ret
  }
}

.class Replacer extends [mscorlib]System.Object {
  .method public specialname rtspecialname instance void .ctor() { ret }
  .method public newslot virtual instance string Original() { ldstr "Original"  ret }
  .method public newslot virtual instance string Replacement() {
    .override Replacer::Original
    ldstr "Replacement"  ret
  }
}

.method static void Main() {
  .entrypoint
  newobj instance void class Second`2<int32, int32>::.ctor()
  callvirt instance string class IName`1<int32>::Name()
  call void [mscorlib]System.Console::WriteLine(string)

  newobj instance void class Second`2<int64, int32>::.ctor()
  callvirt instance string class IName`1<int32>::Name()
  call void [mscorlib]System.Console::WriteLine(string)

  newobj instance void Replacer::.ctor()
  call instance string Replacer::Original()
  call void [mscorlib]System.Console::WriteLine(string)

  newobj instance void class First`1<int32>::.ctor()  dup
  ldvirtftn instance string Replacer::Original()
  calli instance string()
  call void [mscorlib]System.Console::WriteLine(string)
  ret
}
