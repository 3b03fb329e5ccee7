// Generic types that break the rules of variance or of distinct interfaces fail to load, and their valid twins load.
.assembly extern mscorlib { }
.assembly 'invalid-generics' { }

.class interface abstract ISink`1<-T> { }
.class interface abstract ISource`1<+T> { }
.class interface abstract IRun`1<T> {
  .method public newslot abstract virtual instance void Run() { }
}

.class interface abstract ExtendsAgainstVariance`1<+T> implements class ISink`1<!T> { }
.class interface abstract ExtendsWithVariance`1<+T> implements class ISink`1<class ISink`1<!T>> { }
.class interface abstract ConstrainsByCovariant`1<+T> {
  .method public newslot abstract virtual instance void Use<(class ISource`1<!T>) U>() { }
}
.class interface abstract ConstrainsByContravariant`1<-T> {
  .method public newslot abstract virtual instance void Use<(class ISource`1<!T>) U>() { }
}
.class interface abstract TakesMatrix`1<+T> {
  .method public newslot abstract virtual instance void Use(!T[,] matrix) { }
}

.class RunsBoth`2<T, U> extends [mscorlib]System.Object implements class IRun`1<!T>, class IRun`1<!U> {
  .method public newslot virtual instance void Run() { ret }
}
.class MarksBoth`2<T, U> extends [mscorlib]System.Object implements class ISink`1<!T>, class ISink`1<!U> { }

.class OverridesNothing extends [mscorlib]System.Object {
  .method public newslot virtual instance void Gone() {
    .override OverridesNothing::Other
    ret
  }
}

.method static void Load(string name) {
  ldarg.0  call void [mscorlib]System.Console::Write(string)
  .try {
    ldarg.0  ldc.i4.1  call class [mscorlib]System.Type [mscorlib]System.Type::GetType(string, bool)
    pop  ldstr " loads"  call void [mscorlib]System.Console::WriteLine(string)  leave done
  } catch [mscorlib]System.TypeLoadException {
    pop  ldstr " is refused"  call void [mscorlib]System.Console::WriteLine(string)  leave done
  }
  done: ret
}

.method static void Main() {
  .entrypoint
  ldstr "ExtendsAgainstVariance`1"  call void Load(string)
  ldstr "ExtendsWithVariance`1"  call void Load(string)
  ldstr "ConstrainsByCovariant`1"  call void Load(string)
  ldstr "ConstrainsByContravariant`1"  call void Load(string)
  ldstr "TakesMatrix`1"  call void Load(string)
  ldstr "RunsBoth`2[System.Int32,System.Int64]"  call void Load(string)
  ldstr "RunsBoth`2[System.Int32,System.Int32]"  call void Load(string)
  ldstr "MarksBoth`2[System.Int32,System.Int32]"  call void Load(string)
  ldstr "MarksBoth`2[System.String,System.String]"  call void Load(string)
  ldstr "OverridesNothing"  call void Load(string)
  ret
}
