// Each way in which a program can refer to collectible code keeps it alive, and nothing else does.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Linq.Expressions;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.Loader;
using System.Threading;
using System.Threading.Tasks;

static class Program
{
    delegate ref int CounterGetter();
    delegate ReadOnlySpan<byte> DataGetter();

    static WeakReference weak;
    static object kept;

    static void OnThread(ThreadStart work)
    {
        var thread = new Thread(work);
        thread.Start();
        thread.Join();
    }

    static bool Survives(int collections)
    {
        bool alive = true;
        for (int i = 0; i < collections && alive; i++)
        {
            GC.Collect();
            GC.WaitForPendingFinalizers();
            OnThread(() => alive = weak.IsAlive);
        }
        return alive;
    }

    static Type LoadGuest()
    {
        var context = new AssemblyLoadContext("guest", isCollectible: true);
        Type type = context.LoadFromAssemblyPath(Path.Combine(AppContext.BaseDirectory, "plugins", "Guest.dll")).GetType("Guest");
        context.Unload();
        return type;
    }

    static T Watched<T>(T target)
    {
        weak = new WeakReference(target, trackResurrection: true);
        return target;
    }

    static Type Guest() => Watched(LoadGuest());

    static void Round<T>(string label, Func<T> make, Func<T, object> use)
    {
        Console.WriteLine(label);
        OnThread(() => kept = make());
        Console.WriteLine($"  alive while kept: {Survives(10)}");
        OnThread(() => Console.WriteLine($"  still usable: {use((T)Interlocked.Exchange(ref kept, null))}"));
        Console.WriteLine($"  alive once dropped: {Survives(100)}");
    }

    // `work` passes the barrier twice, and holds what it has on its stack alone.
    static void StackRound(string label, Action<Barrier> work)
    {
        Console.WriteLine(label);
        var barrier = new Barrier(2);
        var thread = new Thread(() => work(barrier));
        thread.Start();
        barrier.SignalAndWait();
        Console.WriteLine($"  alive while kept: {Survives(10)}");
        barrier.SignalAndWait();
        thread.Join();
        Console.WriteLine($"  alive once dropped: {Survives(100)}");
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static T Bind<T>(string name) where T : Delegate => Guest().GetMethod(name).CreateDelegate<T>();

    public static string NameOf<T>() => typeof(T).Name;

    static Exception Thrown(Action action)
    {
        try { action(); } catch (InvalidOperationException error) { return error; }
        return null;
    }

    static DynamicMethod Dynamic(string name, Type result, Action<ILGenerator> emit)
    {
        var method = new DynamicMethod(name, result, [], typeof(Program).Module, skipVisibility: true);
        ILGenerator il = method.GetILGenerator();
        emit(il);
        il.Emit(OpCodes.Ret);
        return method;
    }

    static Type Built(Type parent)
    {
        AssemblyBuilder assembly = AssemblyBuilder.DefineDynamicAssembly(new AssemblyName("Built"), AssemblyBuilderAccess.RunAndCollect);
        return assembly.DefineDynamicModule("Built").DefineType("Built", TypeAttributes.Public, parent).CreateType();
    }

    static void Main()
    {
        Round("a delegate made by reflection", () => Bind<Func<string>>("Greet"), greet => greet());
        Round("a delegate made by the guest", () => Bind<Func<Func<string>>>("StaticDelegate")(), greet => greet());
        Round("a generic method over its type",
            () => typeof(Program).GetMethod("NameOf").MakeGenericMethod(Guest()).CreateDelegate<Func<string>>(), name => name());
        Round("a stack trace", () => Thrown(Bind<Action>("Fail")), error => new StackTrace(error).GetFrame(0).GetMethod());
        Round("a field", () => Guest().GetField("counter", BindingFlags.Static | BindingFlags.NonPublic), field => field.GetValue(null));
        Round("a method handle", () => Guest().GetMethod("Greet").MethodHandle, MethodBase.GetMethodFromHandle);
        Round("its assembly", () => Guest().Assembly, assembly => assembly.GetType("Guest"));
        Round("a pointer type", () => Guest().MakeByRefType(), type => type);
        Round("an instantiation over two contexts", () =>
            Activator.CreateInstance(typeof(Dictionary<,>).MakeGenericType(Guest(), LoadGuest())), table => table);
        Round("a built type derived from its type", () => Activator.CreateInstance(Built(Guest())), built => built.GetType().BaseType);
        Round("a dynamic method that calls it", () =>
            Dynamic("Caller", typeof(string), il => il.Emit(OpCodes.Call, Guest().GetMethod("Greet"))).CreateDelegate<Func<string>>(),
            call => call());
        Round("an instance of a built type", () => Activator.CreateInstance(Watched(Built(typeof(object)))), built => built);
        Round("a delegate to a dynamic method", () =>
            Watched(Dynamic("Text", typeof(string), il => il.Emit(OpCodes.Ldstr, "a literal"))).CreateDelegate<Func<string>>(),
            text => text());
        Round("a stack trace through a dynamic method", () =>
            Thrown(Watched(Dynamic("Thrower", typeof(void), il => il.ThrowException(typeof(InvalidOperationException)))).CreateDelegate<Action>()),
            error => new StackTrace(error).GetFrame(0).GetMethod().Name);
        Round("a compiled expression", () => Expression.Lambda<Func<object>>(Expression.New(Guest())).Compile(), make => make());

        StackRound("a running frame", barrier => Bind<Action<Barrier>>("Wait")(barrier));
        StackRound("a reference to a static", barrier =>
        {
            ref int counter = ref Bind<CounterGetter>("Counter")();
            barrier.SignalAndWait();
            barrier.SignalAndWait();
            Console.WriteLine($"  still usable: {counter}");
        });
        StackRound("a span over its image", barrier =>
        {
            ReadOnlySpan<byte> data = Bind<DataGetter>("Data")();
            barrier.SignalAndWait();
            barrier.SignalAndWait();
            Console.WriteLine($"  still usable: {System.Text.Encoding.UTF8.GetString(data)}");
        });

        OnThread(() => Bind<Action>("KeepItself")());
        Console.WriteLine($"alive through its own statics: {Survives(100)}");

        OnThread(() => kept = AssemblyLoadContext.GetLoadContext(Guest().Assembly));
        Console.WriteLine($"alive through the unloaded AssemblyLoadContext: {Survives(100)}");

        // The worker stays in the pool, and waits where the guest's frames were.
        Task.Run(() => Thrown(Bind<Action>("Fail")).Message).Wait();
        for (int i = 0; i < 200 && Survives(3); i++) Thread.Sleep(10);
        Console.WriteLine($"alive after use on an idle worker: {Survives(1)}");

        Watch();
        Console.WriteLine($"alive after use on the collecting thread: {SurvivesHere()}");
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Watch()
    {
        Bind<Action>("KeepItself")();
    }

    static bool SurvivesHere()
    {
        for (int i = 0; i < 10 && weak.IsAlive; i++)
        {
            GC.Collect();
            GC.WaitForPendingFinalizers();
        }
        return weak.IsAlive;
    }
}
