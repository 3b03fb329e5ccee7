// Emitted IL names members of other modules: signatures with modifiers, nested generics, open types, dots in names.
using System;
using System.Collections.Generic;
using System.Reflection;
using System.Reflection.Emit;
using static System.Reflection.Emit.OpCodes;

public interface IMaker<T> { static abstract T Make(); }

public unsafe class Host
{
    public volatile int Flag = 6;
    public static int Read(in int value, List<int>.Enumerator[,] grid, delegate*<int, Host> pointer) => value;
    public virtual object Describe() => "host";
    public class Outer<T> { public class Inner<U> { public static string Join<W>(T t, U u, W w) => $"{t} {u} {w}"; } }
}

static class Program
{
    const MethodAttributes Static = MethodAttributes.Public | MethodAttributes.Static, Virtual = MethodAttributes.Public | MethodAttributes.Virtual;
    static readonly ModuleBuilder Module = AssemblyBuilder.DefineDynamicAssembly(new AssemblyName("Referring"), AssemblyBuilderAccess.Run).DefineDynamicModule("Referring");
    static int serial;

    static TypeBuilder NewType(Type parent = null) => Module.DefineType($"T{++serial}", TypeAttributes.Public, parent);

    static MethodBuilder Method(TypeBuilder type, MethodAttributes flags, Type result, Type[] parameters, Action<ILGenerator> emit)
    {
        MethodBuilder method = type.DefineMethod($"M{++serial}", flags, result, parameters);
        emit(method.GetILGenerator());
        method.GetILGenerator().Emit(Ret);
        return method;
    }

    static T Run<T>(Action<ILGenerator> emit)
    {
        TypeBuilder type = NewType();
        string name = Method(type, Static, typeof(T), [], emit).Name;
        return type.CreateType().GetMethod(name).CreateDelegate<Func<T>>()();
    }

    static void Main()
    {
        Console.WriteLine("modifiers: " + Run<int>(il =>
        {
            il.Emit(Newobj, typeof(Host).GetConstructor([]));
            il.Emit(Ldflda, typeof(Host).GetField("Flag"));
            il.Emit(Ldnull);
            il.Emit(Ldc_I4_0);
            il.Emit(Conv_I);
            il.Emit(Call, typeof(Host).GetMethod("Read"));
        }));
        Console.WriteLine("nested generics: " + Run<string>(il =>
        {
            il.Emit(Ldc_I4_1);
            il.Emit(Ldstr, "two");
            il.Emit(Ldc_R8, 3.5);
            il.Emit(Call, typeof(Host.Outer<int>.Inner<string>).GetMethod("Join").MakeGenericMethod(typeof(double)));
        }));
        Console.WriteLine("open method: " + MethodBase.GetMethodFromHandle(Run<RuntimeMethodHandle>(il => il.Emit(Ldtoken, typeof(Array).GetMethod("Empty")))));

        TypeBuilder enclosing = NewType(), dotted = enclosing.DefineNestedType("Space.Name", TypeAttributes.NestedPublic);
        enclosing.CreateType();
        foreach (Type type in new[] { typeof(Dictionary<,>), typeof(void*).MakeByRefType(), dotted.CreateType() })
            Console.WriteLine($"token: {Type.GetTypeFromHandle(Run<RuntimeTypeHandle>(il => il.Emit(Ldtoken, type)))}, by name {type.Assembly.GetType(type.FullName) == type}");

        TypeBuilder generic = NewType();
        Type parameter = generic.DefineGenericParameters("T")[0], equatable = typeof(IEquatable<>).MakeGenericType(parameter);
        generic.AddInterfaceImplementation(equatable);
        generic.DefineMethodOverride(Method(generic, Virtual, typeof(bool), [parameter], il => il.Emit(Ldc_I4_1)), TypeBuilder.GetMethod(equatable, typeof(IEquatable<>).GetMethod("Equals")));
        Console.WriteLine($"generic override: {((IEquatable<int>)Activator.CreateInstance(generic.CreateType().MakeGenericType(typeof(int)))).Equals(1)}");

        TypeBuilder derived = NewType(typeof(Host));
        derived.AddInterfaceImplementation(typeof(IMaker<int>));
        derived.DefineMethodOverride(Method(derived, Static, typeof(int), [], il => il.Emit(Ldc_I4_7)), typeof(IMaker<int>).GetMethod("Make"));
        derived.DefineMethodOverride(Method(derived, Virtual | MethodAttributes.NewSlot, typeof(string), [], il => il.Emit(Ldstr, "derived")), typeof(Host).GetMethod("Describe"));
        Type made = derived.CreateType();
        Console.WriteLine($"covariant result: {((Host)Activator.CreateInstance(made)).Describe()}");
        Console.WriteLine("static virtual: " + Run<int>(il =>
        {
            il.Emit(Constrained, made);
            il.Emit(Call, typeof(IMaker<int>).GetMethod("Make"));
        }));
    }
}
