// UnsafeAccessor on generic types and methods, overloads that differ in modifiers, types by name, and every misuse.
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using static System.Runtime.CompilerServices.UnsafeAccessorKind;

class Base { int inherited = 1; protected virtual string Who() => "base"; static string Shared() => "shared"; }
unsafe class Target : Base
{
    static class Hidden { static int count = 3; static string Echo(string text) => text; }
    class Secret { Secret(int id) { Id = id; } public int Id; public override string ToString() => $"secret {Id}"; }
    volatile int flag = 2;
    readonly string name = "name";
    const int Constant = 4;
    [ThreadStatic] static long perThread;
    static Guid guid = new("00000001-0000-0000-0000-000000000000");
    protected override string Who() => "target";
    string Take(in int value) => $"in {value}";
    string Call(delegate* unmanaged[Cdecl]<void> pointer) => "cdecl";
    string Call(delegate* unmanaged[Stdcall]<void> pointer) => "stdcall";
    string Pick<T>(T value) => "generic";
    string Pick<T>(int value) => "int";
    string Limited<T>() where T : struct => typeof(T).Name;
    string Use(Secret secret, List<Secret> more, out Secret same) { same = secret; return $"{secret} {more?.Count}"; }
    int this[int i] => i * 2;
    void Fail() => throw new FormatException();
}
class Box<T> { T value; static T shared; Box(T value) { this.value = value; } string Put(T item) => "T"; string Put(string item) => "string"; U Map<U>(Func<T, U> f) => f(value); }
struct Pair { int first; Pair(int first) { this.first = first; } int Next() => ++first; }
abstract class Abstract { }
interface IHidden { private static int Seven() => 7; private int Eight() => 8; }
class Implementer : IHidden;

static class BoxAccess<T>
{
    [UnsafeAccessor(Constructor)] public static extern Box<T> New(T value);
    [UnsafeAccessor(Field)] public static extern ref T value(Box<T> box);
    [UnsafeAccessor(StaticField)] public static extern ref T shared(Box<T> box);
    [UnsafeAccessor(Method)] public static extern string Put(Box<T> box, T item);
    [UnsafeAccessor(Method)] public static extern string Put(Box<T> box, string item);
    [UnsafeAccessor(Method, Name = "Put")] public static extern string PutText(Box<T> box, string item);
    [UnsafeAccessor(Method)] public static extern U Map<U>(Box<T> box, Func<T, U> f);
    [UnsafeAccessor(Field, Name = "value")] public static extern ref T ByName([UnsafeAccessorType("Box`1[[!0]]")] object box);
}

unsafe class Program
{
    [UnsafeAccessor(Field)] static extern ref int flag(Target t);
    [UnsafeAccessor(Field)] static extern ref readonly string name(Target t);
    [UnsafeAccessor(Field)] static extern ref int inherited(Target t);
    [UnsafeAccessor(Field, Name = "flag")] static extern ref long WrongType(Target t);
    [UnsafeAccessor(Field, Name = "flag")] static extern int NotByRef(Target t);
    [UnsafeAccessor(StaticField, Name = "flag")] static extern ref int NotStatic(Target t);
    [UnsafeAccessor(StaticField)] static extern ref int Constant(Target t);
    [UnsafeAccessor(StaticField)] static extern ref long perThread(Target t);
    [UnsafeAccessor(StaticField)] static extern ref Guid guid(Target t);
    [UnsafeAccessor(Method)] static extern string Who(Base b);
    [UnsafeAccessor(StaticMethod)] static extern string Shared(Target t);
    [UnsafeAccessor(Method)] static extern string Take(Target t, ref int value);
    [UnsafeAccessor(Method)] static extern string Call(Target t, delegate* unmanaged[Stdcall]<void> pointer);
    [UnsafeAccessor(Method)] static extern string Pick<T>(Target t, T value);
    [UnsafeAccessor(Method, Name = "Pick")] static extern string PickInt<T>(Target t, int value);
    [UnsafeAccessor(Method)] static extern string Limited<T>(Target t) where T : struct;
    [UnsafeAccessor(Method, Name = "Limited")] static extern string Unlimited<T>(Target t);
    [UnsafeAccessor(Method)] static extern int get_Item(Target t, int i);
    [UnsafeAccessor(Method)] static extern void Fail(Target t);
    [UnsafeAccessor(Method, Name = "Who")] static extern object WrongResult(Target t);
    [UnsafeAccessor(Method, Name = "Who")] extern string Instance(Target t);
    [UnsafeAccessor(Method)] static extern string NoTarget();
    [UnsafeAccessor(Constructor)] static extern Pair NewPair(int first);
    [UnsafeAccessor(Constructor)] static extern Pair EmptyPair();
    [UnsafeAccessor(Constructor)] static extern Abstract NewAbstract();
    [UnsafeAccessor(Method, Name = ".ctor")] static extern void Reconstruct(ref Pair pair, int first);
    [UnsafeAccessor(Method)] static extern int Next(ref Pair pair);
    [UnsafeAccessor(Method, Name = "Next")] static extern int NextByValue(Pair pair);
    [UnsafeAccessor(Field, Name = "value")] static extern ref int Closed(Box<int> box);
    [UnsafeAccessor(Field, Name = "value")] static extern ref T ByMethodParameter<T>(Box<T> box);
    [UnsafeAccessor(StaticMethod)] static extern int Seven(IHidden hidden);
    [UnsafeAccessor(Method)] static extern int Eight(IHidden hidden);
    [UnsafeAccessor(StaticField)] static extern ref int count([UnsafeAccessorType("Target+Hidden")] object type);
    [UnsafeAccessor(StaticMethod)] static extern string Echo([UnsafeAccessorType("Target+Missing")] object type, string text);
    [UnsafeAccessor(Constructor)] [return: UnsafeAccessorType("Target+Secret")] static extern object NewSecret(int id);
    [UnsafeAccessor(Method)] static extern string Use(Target t, [UnsafeAccessorType("Target+Secret")] object secret,
        [UnsafeAccessorType("System.Collections.Generic.List`1[[Target+Secret]]")] object more, [UnsafeAccessorType("Target+Secret&")] out object same);

    static void Try(Func<object> action, [CallerArgumentExpression(nameof(action))] string label = null)
    {
        try { Console.WriteLine($"{label[6..]}: {action()}"); }
        catch (Exception e) { Console.WriteLine($"{label[6..]}: {e.GetType().Name} {e.Message}"); }
    }

    static void Main()
    {
        var t = new Target();
        int five = 5;
        Pair pair = default;
        Try(() => flag(t)); Try(() => flag(null)); Try(() => name(t)); Try(() => inherited(t)); Try(() => WrongType(t));
        Try(() => NotByRef(t)); Try(() => NotStatic(t)); Try(() => Constant(t)); Try(() => ++perThread(null)); Try(() => guid(null));
        Try(() => Who(t)); Try(() => Who(null)); Try(() => Shared(t)); Try(() => Take(t, ref five)); Try(() => Call(t, null));
        Try(() => Pick(t, 1)); Try(() => PickInt<int>(t, 1)); Try(() => Limited<int>(t)); Try(() => Unlimited<int>(t));
        Try(() => get_Item(t, 4)); Try(() => WrongResult(t)); Try(() => new Program().Instance(t)); Try(() => NoTarget());
        Try(() => { pair = NewPair(3); return Next(ref pair); }); Try(() => { Reconstruct(ref pair, 9); return Next(ref pair); });
        Try(() => NextByValue(pair)); Try(() => EmptyPair()); Try(() => NewAbstract());
        Try(() => Seven(null)); Try(() => Eight(new Implementer()));
        Box<string> text = BoxAccess<string>.New("text");
        Try(() => BoxAccess<string>.value(text)); Try(() => BoxAccess<int>.shared(null)); Try(() => BoxAccess<string>.ByName(text));
        Try(() => PutAny(text, "x")); Try(() => BoxAccess<string>.PutText(text, "x")); Try(() => BoxAccess<string>.Map(text, s => s.Length));
        Try(() => Closed(BoxAccess<int>.New(1))); Try(() => ByMethodParameter(text));
        Try(() => count(null)); Try(() => Echo(null, "x")); Try(() => Use(t, NewSecret(6), null, out _)); Try(() => Use(t, "wrong", null, out _));
        try { Fail(t); }
        catch (FormatException e) { Console.WriteLine(e.TargetSite); }
    }

    static string PutAny<T>(Box<T> box, T item) => BoxAccess<T>.Put(box, item);
}
