// DynamicMethod: private access from each kind of owner, raw exception clauses, signatures, and its stack frames.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using static System.Reflection.Emit.OpCodes;

public class Owner
{
    static int Private() => 1;
    protected static int Protected() => 2;
    internal static int Internal() => 3;
    public class Nested;
}

public class Heir : Owner;
public struct Counter { public int Count; public int Next() => ++Count; }

public static class Program
{
    const BindingFlags Hidden = BindingFlags.NonPublic | BindingFlags.Static;

    static string Outcome(Func<object> action)
    {
        try { return $"{action()}"; }
        catch (Exception e) { return e.GetBaseException().GetType().Name; }
    }

    static DynamicMethod With(DynamicMethod method, Action<ILGenerator> emit)
    {
        emit(method.GetILGenerator());
        method.GetILGenerator().Emit(Ret);
        return method;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static string Callers()
    {
        MethodBase caller = new StackFrame(1).GetMethod();
        return $"{caller.Name} {caller.GetType().Name} {caller.DeclaringType == null}";
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static string CallingAssembly() => Assembly.GetCallingAssembly().GetName().Name;

    static void Main()
    {
        MethodInfo[] targets = [.. new[] { "Private", "Protected", "Internal" }.Select(name => typeof(Owner).GetMethod(name, Hidden))];
        foreach (var (label, make) in new (string, Func<DynamicMethod>)[]
        {
            ("anonymous", () => new("M", typeof(int), [])),
            ("anonymous, skipping", () => new("M", typeof(int), [], true)),
            ("module", () => new("M", typeof(int), [], typeof(Owner).Module)),
            ("other module", () => new("M", typeof(int), [], typeof(object).Module)),
            ("other module, skipping", () => new("M", typeof(int), [], typeof(object).Module, true)),
            ("owner", () => new("M", typeof(int), [], typeof(Owner))),
            ("nested", () => new("M", typeof(int), [], typeof(Owner.Nested))),
            ("heir", () => new("M", typeof(int), [], typeof(Heir))),
            ("stranger", () => new("M", typeof(int), [], typeof(Uri))),
            ("generic stranger", () => new("M", typeof(int), [], typeof(List<Owner>))),
        })
        {
            Console.WriteLine($"{label}: " + string.Join(" ", targets.Select(target => Outcome(() => With(make(), il => il.Emit(Call, target)).CreateDelegate<Func<int>>()()))));
        }

        var raw = new DynamicMethod("Raw", typeof(int), [typeof(int)]);
        DynamicILInfo info = raw.GetDynamicILInfo();
        SignatureHelper locals = SignatureHelper.GetLocalVarSigHelper();
        locals.AddArgument(typeof(int));
        locals.AddArgument(typeof(List<Counter>));
        info.SetLocalSignature(locals.GetSignature());
        // try { local = 60 / argument; } catch (DivideByZeroException) { local = -1; } return local;
        info.SetCode([0x1F, 60, 0x02, 0x5B, 0x0A, 0xDE, 5, 0x26, 0x15, 0x0A, 0xDE, 0, 0x06, 0x2A], 2);
        info.SetExceptions([0x01, 16, 0, 0, 0, 0, 0, 0, 7, 7, 0, 5, .. BitConverter.GetBytes(info.GetTokenFor(typeof(DivideByZeroException).TypeHandle))]);
        Console.WriteLine($"raw clauses: {raw.Invoke(null, [5])} {raw.Invoke(null, [0])}");

        Console.WriteLine($"bad token: {Outcome(() => With(new("M", null, []), il => il.Emit(Call, 0x06000123)).Invoke(null, null))}");
        Console.WriteLine($"invalid when bound: {Outcome(() => With(new("M", null, []), il => il.Emit(Pop)).CreateDelegate<Action>() != null)}");
        Console.WriteLine($"invalid when bound, skipping: {Outcome(() => With(new("M", null, [], true), il => il.Emit(Pop)).CreateDelegate<Action>() != null)}");
        Console.WriteLine($"open type: {Outcome(() => With(new("M", typeof(Type), []), il => { il.Emit(Ldtoken, typeof(List<>)); il.Emit(Call, typeof(Type).GetMethod("GetTypeFromHandle")); }).Invoke(null, null))}");

        nint abs = NativeLibrary.GetExport(NativeLibrary.Load("libc.so.6"), "abs");
        Console.WriteLine("native calli: " + With(new("M", typeof(int), [typeof(nint)]), il =>
        {
            il.Emit(Ldc_I4, -9);
            il.Emit(Ldarg_0);
            il.EmitCalli(Calli, CallingConvention.Cdecl, typeof(int), [typeof(int)]);
        }).Invoke(null, [abs]));
        object[] counter = [new Counter { Count = 4 }];
        object next = With(new("M", typeof(int), [typeof(Counter).MakeByRefType()]), il => { il.Emit(Ldarg_0); il.Emit(Call, typeof(Counter).GetMethod("Next")); }).Invoke(null, counter);
        Console.WriteLine($"byref: {next} {((Counter)counter[0]).Count}");
        DynamicMethod inner = With(new("Inner", typeof(string), []), il => il.Emit(Ldstr, "shared"));
        Console.WriteLine($"literal is interned: {ReferenceEquals(With(new("Outer", typeof(string), []), il => il.Emit(Call, inner)).Invoke(null, null), "shared")}");
        Console.WriteLine("jmp: " + Outcome(() =>
        {
            var jump = new DynamicMethod("M", typeof(int), [typeof(int)]);
            jump.GetILGenerator().Emit(Jmp, typeof(Math).GetMethod("Abs", [typeof(int)]));
            return jump.Invoke(null, [-3]);
        }));

        foreach (MethodInfo probe in new[] { typeof(Program).GetMethod("Callers"), typeof(Program).GetMethod("CallingAssembly") })
        {
            Console.WriteLine("seen as: " + With(new("Seen", typeof(string), []), il =>
            {
                il.Emit(Call, probe);
                il.Emit(Callvirt, typeof(string).GetMethod("Trim", []));
            }).CreateDelegate<Func<string>>()());
        }
        DynamicMethod failing = With(new("Failing", null, [typeof(int), typeof(List<string>)], typeof(Owner)), il => il.ThrowException(typeof(FormatException)));
        failing.DefineParameter(1, ParameterAttributes.None, "number");
        var fail = failing.CreateDelegate<Action<int, List<string>>>();
        try { fail(1, null); }
        catch (FormatException e) { Console.WriteLine($"{e.StackTrace.Split('\n')[0]}, site {e.TargetSite}, same {(object)e.TargetSite == failing} {(object)fail.Method == failing}, source {e.Source}"); }
        Console.WriteLine($"current: {With(new("Me", typeof(MethodBase), []), il => { il.Emit(Call, typeof(MethodBase).GetMethod("GetCurrentMethod")); il.Emit(Castclass, typeof(MethodInfo)); }).CreateDelegate<Func<MethodBase>>()()}");
    }
}
