// churn WHAT COUNT: makes and drops COUNT of something in ten stages, and prints the resident kilobytes after each.
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Linq.Expressions;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.InteropServices;
using System.Runtime.Loader;
using System.Threading;

static class Program
{
    const int Stages = 10;

    delegate int Callback(int value);

    [ThreadStatic] static byte[] perThread;
    static readonly List<Func<int, int>> kept = [];

    static void Expect(long actual, long expected)
    {
        if (actual != expected) throw new InvalidOperationException($"{actual} instead of {expected}");
    }

    // Its profile and its caches see types of the plugin, and outlive them.
    static int Describe(object value) => value.GetHashCode() * 0 + (value is IComparable ? 1 : 2);

    static void Plugin(int index, int iterations)
    {
        var context = new AssemblyLoadContext("worker", isCollectible: true);
        string path = Path.Combine(AppContext.BaseDirectory, "plugins", "Worker.dll");
        Assembly assembly = index % 2 == 0 ? context.LoadFromAssemblyPath(path) : context.LoadFromStream(new MemoryStream(File.ReadAllBytes(path)));
        object sum = assembly.GetType("Worker").GetMethod("Run").Invoke(null, [iterations, (Func<object, int>)Describe]);
        Expect((long)sum, 5L * iterations + 20_016);
        context.Unload();
    }

    static void EmitLengthPlus(ILGenerator il, int index)
    {
        il.Emit(OpCodes.Ldstr, $"{index:D9}");
        il.Emit(OpCodes.Call, typeof(string).GetProperty("Length").GetMethod);
        il.Emit(OpCodes.Ldarg_0);
        il.Emit(OpCodes.Add);
        il.Emit(OpCodes.Ret);
    }

    static Func<int, int> NewDynamicMethod(int index)
    {
        var method = new DynamicMethod($"Method{index}", typeof(int), [typeof(int)]);
        EmitLengthPlus(method.GetILGenerator(), index);
        if (index % 10 == 0) Expect((int)method.Invoke(null, [1]), 10);
        var call = method.CreateDelegate<Func<int, int>>();
        for (int i = index % 1000 == 0 ? 100_000 : 1; i > 0; i--) Expect(call(i), i + 9);
        return call;
    }

    static void CompiledExpression(int index)
    {
        ParameterExpression value = Expression.Parameter(typeof(int));
        Expression<Func<int, int>> inner = Expression.Lambda<Func<int, int>>(Expression.Add(value, Expression.Constant(index)), value);
        Expect(Expression.Lambda<Func<Func<int, int>>>(inner).Compile()()(1), index + 1);
    }

    static void BuiltAssembly(int index)
    {
        TypeBuilder type = AssemblyBuilder.DefineDynamicAssembly(new AssemblyName($"Built{index}"), AssemblyBuilderAccess.RunAndCollect)
            .DefineDynamicModule("Built").DefineType("Built", TypeAttributes.Public);
        EmitLengthPlus(type.DefineMethod("Run", MethodAttributes.Public | MethodAttributes.Static, typeof(int), [typeof(int)]).GetILGenerator(), index);
        Expect((int)type.CreateType().GetMethod("Run").Invoke(null, [1]), 10);
    }

    static void ShortThread(int index)
    {
        var thread = new Thread(() => perThread = new byte[100]) { Name = "short" };
        thread.Start();
        thread.Join();
    }

    static void SyncBlock(int index)
    {
        var gate = new object();
        gate.GetHashCode();
        lock (gate) Monitor.Pulse(gate);
    }

    static void Handles(int index)
    {
        GCHandle.Alloc(new byte[8], GCHandleType.Pinned).Free();
        GC.KeepAlive(new WeakReference(kept));
        new System.Runtime.DependentHandle(kept, index).Dispose();
        new AutoResetEvent(false).Dispose();
    }

    static unsafe void NativeCallback(int index)
    {
        Callback callback = value => value + index;
        Expect(((delegate* unmanaged<int, int>)Marshal.GetFunctionPointerForDelegate(callback))(1), index + 1);
        GC.KeepAlive(callback);
    }

    static void Main(string[] args)
    {
        Action<int> step = args[0] switch
        {
            "plugins" => index => Plugin(index, index % 100 == 0 ? 5_000_000 : 30_000),
            "cold-plugins" => index => Plugin(index, 10),
            "dynamic-methods" => index => NewDynamicMethod(index),
            "kept-dynamic-methods" => index => kept.Add(NewDynamicMethod(index)),
            "expressions" => CompiledExpression,
            "built-assemblies" => BuiltAssembly,
            "threads" => ShortThread,
            "sync-blocks" => SyncBlock,
            "handles" => Handles,
            "callbacks" => NativeCallback,
            _ => throw new ArgumentException(args[0]),
        };
        int count = int.Parse(args[1]);
        // It never asks for a collection, as a service would not.
        for (int index = 1; index <= count; index++)
        {
            step(index);
            if (index % (count / Stages) != 0) continue;
            Console.WriteLine(File.ReadLines("/proc/self/status").First(line => line.StartsWith("VmRSS:"))[6..^2].Trim());
        }
    }
}
