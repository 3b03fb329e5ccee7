// Hand-written emitters produce IL that no compiler would, and that dotnet runs all the same.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Reflection.Emit;
using static System.Reflection.Emit.OpCodes;

public struct Wrapper { public int Value; public int Twice() => Value * 2; public override string ToString() => $"wrapper {Value}"; }
public class Holder { public int Number = 3; public static int Shared = 4; public readonly string Text = "fixed"; public Wrapper Inner; public float Single; public byte Small; public static int Static() => 9; public static long Widen(long x) => x; public static double Real(double x) => x; public static nint Native(nint x) => x; public static int Narrow(int x) => x; }

static class Program
{
    // Steps are opcodes, each followed by its operand if it has one. "name:" marks a label, and "->name" refers to one.
    static void Run<T>(string label, Type[] locals, params object[] steps)
    {
        var method = new DynamicMethod("M", typeof(T), [typeof(object)]);
        ILGenerator il = method.GetILGenerator();
        foreach (Type local in locals) il.DeclareLocal(local);
        var labels = new Dictionary<string, Label>();
        Label Named(string name) => labels.TryGetValue(name, out Label known) ? known : labels[name] = il.DefineLabel();
        for (int i = 0; i < steps.Length; i++)
        {
            if (steps[i] is string mark) il.MarkLabel(Named(mark[..^1]));
            else if (steps[i] is Action<ILGenerator> action) action(il);
            else if (((OpCode)steps[i]).OperandType == OperandType.InlineNone) il.Emit((OpCode)steps[i]);
            else il.Emit((OpCode)steps[i], steps[++i] is string text && text.StartsWith("->") ? Named(text[2..]) : (dynamic)steps[i]);
        }
        try { Console.WriteLine($"{label}: {method.CreateDelegate<Func<object, T>>()(new Holder())}"); }
        catch (Exception e) { Console.WriteLine($"{label}: {e.GetType().Name}"); }
    }

    static FieldInfo Field(string name) => typeof(Holder).GetField(name) ?? typeof(Wrapper).GetField(name);
    static MethodInfo Method(string name) => typeof(Wrapper).GetMethod(name) ?? typeof(Holder).GetMethod(name);
    static Action<ILGenerator> Do(Action<ILGenerator> action) => action;

    static void Main()
    {
        Type wrapper = typeof(Wrapper), holder = typeof(Holder);
        Run<int>("field without a cast", [], Ldarg_0, Ldfld, Field("Number"), Ret);
        Run<int>("ldfld of a static", [], Ldarg_0, Ldfld, Field("Shared"), Ret);
        Run<int>("ldfld of a static on null", [], Ldnull, Ldfld, Field("Shared"), Ret);
        Run<string>("store to readonly", [], Ldarg_0, Ldstr, "changed", Stfld, Field("Text"), Ldarg_0, Ldfld, Field("Text"), Ret);
        Run<int>("callvirt of a static", [], Callvirt, Method("Static"), Ret);
        Run<int>("callvirt on a struct", [wrapper], Ldloca_S, (byte)0, Dup, Ldc_I4_4, Stfld, Field("Value"), Callvirt, Method("Twice"), Ret);
        Run<object>("box of a class", [], Ldstr, "text", Box, typeof(string), Unbox_Any, typeof(string), Ret);
        Run<object>("castclass to a struct", [], Ldc_I4_5, Box, typeof(int), Castclass, typeof(int), Ret);
        Run<object>("isinst of a Nullable", [], Ldc_I4_5, Box, typeof(int), Isinst, typeof(int?), Ret);
        Run<object>("box of void", [], Ldnull, Box, typeof(void), Ret);
        Run<object>("int boxed as long", [], Ldc_I4_M1, Box, typeof(long), Ret);
        Run<object>("double boxed as float", [], Ldc_R8, 1.5, Box, typeof(float), Ret);
        Run<object>("int boxed as byte", [], Ldc_I4, 300, Box, typeof(byte), Ret);
        Run<long>("int returned as long", [], Ldc_I4_M1, Ret);
        Run<int>("long returned as int", [], Ldc_I8, 0x100000002L, Ret);
        Run<float>("double returned as float", [], Ldc_R8, 0.1, Ret);
        Run<byte>("int returned as byte", [], Ldc_I4, 300, Ret);
        Run<long>("int passed as long", [], Ldc_I4_M1, Call, Method("Widen"), Ret);
        Run<int>("long passed as int", [], Ldc_I8, 0x100000002L, Call, Method("Narrow"), Ret);
        Run<double>("float passed as double", [], Ldc_R4, 0.5f, Call, Method("Real"), Ret);
        Run<long>("int stored in a long", [typeof(long)], Ldc_I4_M1, Stloc_0, Ldloc_0, Ret);
        Run<int>("long stored in an int", [typeof(int)], Ldc_I8, 0x100000002L, Stloc_0, Ldloc_0, Ret);
        Run<float>("double stored in a float field", [], Ldarg_0, Ldc_R8, 0.25, Stfld, Field("Single"), Ldarg_0, Ldfld, Field("Single"), Ret);
        Run<long>("int plus long", [], Ldc_I4_M1, Ldc_I8, 5L, Add, Ret);
        Run<bool>("int equals long", [], Ldc_I4_M1, Ldc_I8, -1L, Ceq, Ret);
        Run<long>("shift by a long", [], Ldc_I8, 1L, Ldc_I8, 40L, Shl, Ret);
        Run<double>("float plus double", [], Ldc_R4, 0.5f, Ldc_R8, 0.1, Add, Ret);
        Run<bool>("object equals zero", [], Ldarg_0, Ldc_I4_0, Conv_I, Ceq, Ret);
        Run<bool>("object equals int zero", [], Ldnull, Ldc_I4_0, Ceq, Ret);
        Run<object>("zero returned as an object", [], Ldc_I4_0, Conv_I, Ret);
        Run<int>("object as a pointer", [], Ldarg_0, Conv_I, Ldc_I4_0, Conv_I, Cgt_Un, Ret);
        Run<int>("object returned through a native local", [typeof(nint)], Ldarg_0, Stloc_0, Ldloc_0, Ldfld, Field("Number"), Ret);
        Run<int>("long index", [], Ldc_I8, 2L, Newarr, typeof(int), Ldc_I8, 1L, Ldelem_I4, Ret);
        Run<int>("length without conv", [], Ldc_I4_3, Newarr, typeof(int), Ldlen, Ret);
        Run<int>("switch on a long", [], Ldc_I8, 1L, Do(il => { Label one = il.DefineLabel(); il.Emit(Switch, [one, one]); il.Emit(Ldc_I4_0); il.Emit(Ret); il.MarkLabel(one); }), Ldc_I4_1, Ret);
        Run<int>("field of a struct value", [wrapper], Ldloc_0, Ldfld, Field("Value"), Ret);
        Run<int>("initobj of a class", [holder], Ldloca_S, (byte)0, Initobj, holder, Ldloc_0, Ldnull, Ceq, Ret);
        Run<object>("ldobj of a class", [], Ldarga_S, (byte)0, Ldobj, holder, Ret);
        Run<int>("sizeof a class", [], Sizeof, holder, Ret);
        Run<string>("constrained on a class", [], Ldarga_S, (byte)0, Constrained, holder, Callvirt, typeof(object).GetMethod("ToString"), Ret);
        Run<int>("int and long meet", [], Ldarg_0, Brtrue, "->a", Ldc_I8, 1L, Br, "->b", "a:", Ldc_I4_2, "b:", Conv_I4, Ret);
        Run<double>("float and double meet", [], Ldarg_0, Brtrue, "->a", Ldc_R8, 1.0, Br, "->b", "a:", Ldc_R4, 2f, "b:", Ret);
        Run<int>("byref and pointer meet", [typeof(int)], Ldarg_0, Brfalse, "->a", Ldloca_S, (byte)0, Br, "->b", "a:", Ldc_I4_0, Conv_U, "b:", Ldind_I4, Ret);
        Run<int>("null and byref meet", [typeof(int)], Ldarg_0, Brfalse, "->a", Ldloca_S, (byte)0, Br, "->b", "a:", Ldnull, "b:", Ldind_I4, Ret);
        Run<int>("backward branch with a stack", [], Br, "->b", "a:", Ldc_I4_1, Add, Ret, "b:", Ldc_I4_2, Br, "->a");
        Run<int>("dead code after ret", [], Ldc_I4_1, Ret, Pop, Pop, Ldc_I4_2, Ret);
        Run<int>("leave outside a try", [], Ldc_I4_7, Leave, "->a", "a:", Ldc_I4_1, Ret);
        Run<int>("extra value at ret", [], Ldc_I4_1, Ldc_I4_2, Ret);
        Run<int>("extra value at throw", [], Ldc_I4_1, Newobj, typeof(FormatException).GetConstructor([]), Throw);
        Run<int>("br out of a try", [], Do(il => il.BeginExceptionBlock()), Br, "->a", Do(il => il.BeginCatchBlock(typeof(Exception))), Do(il => il.EndExceptionBlock()), "a:", Ldc_I4_1, Ret);
        Run<int>("ret in a try", [], Do(il => il.BeginExceptionBlock()), Ldc_I4_2, Ret, Do(il => il.BeginCatchBlock(typeof(Exception))), Do(il => il.EndExceptionBlock()), Ldc_I4_1, Ret);
        Run<int>("try with a stack", [], Ldc_I4_1, Do(il => il.BeginExceptionBlock()), Do(il => il.BeginFaultBlock()), Do(il => il.EndExceptionBlock()), Ldc_I4_1, Ret);
        Run<object>("throw a string", [typeof(object)], Do(il => il.BeginExceptionBlock()), Ldstr, "thrown", Throw, Do(il => il.BeginCatchBlock(typeof(object))), Stloc_0, Do(il => il.EndExceptionBlock()), Ldloc_0, Ret);
        Run<int>("tail call without ret", [], Tailcall, Call, Method("Static"), Ldc_I4_1, Add, Ret);
        Run<int>("volatile and unaligned", [], Ldarg_0, Ldflda, Field("Number"), Unaligned, (byte)1, Volatile, Ldind_I4, Ret);
        Run<int>("local by a wide operand", [typeof(int)], Ldc_I4_6, Stloc, 0, Ldloc, 0, Ldarg, 0, Pop, Ret);
        Run<int>("short constant by a wide operand", [], Ldc_I4_S, 5, Ret);
        Run<int>("constructor called again", [], Ldarg_0, Ldc_I4_0, Stfld, Field("Number"), Ldarg_0, Call, holder.GetConstructor([]), Ldarg_0, Ldfld, Field("Number"), Ret);
        Run<int>("break", [], Break, Ldc_I4_1, Ret);
        Run<int>("struct read as its field", [wrapper], Ldloc_0, Ret);
        Run<DayOfWeek>("int returned as an enum", [], Ldc_I4_5, Ret);
        Run<TimeSpan>("struct returned as its twin", [typeof(DateTime)], Ldloc_0, Ret);
        Run<object>("handle as a number", [], Ldtoken, holder, Call, typeof(RuntimeTypeHandle).GetMethod("ToIntPtr"), Call, typeof(RuntimeTypeHandle).GetMethod("FromIntPtr"), Call, typeof(Type).GetMethod("GetTypeFromHandle"), Ret);
    }
}
