// Builds a known state, prints "ready" and waits for a line. Its argument chooses another way to go on.
using System;
using System.Collections.Generic;
using System.IO;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Loader;
using System.Threading;

namespace Zoo;

interface IFed;

abstract class Animal
{
    public int Legs = 4;
    [MethodImpl(MethodImplOptions.NoInlining)] public virtual string Speak() => "...";
    [MethodImpl(MethodImplOptions.NoInlining)] public virtual int Sleep() => 8;
}

struct Collar
{
    public byte Size;
    public long Number;
    public object Tag;
}

class Dog : Animal, IFed
{
    public string Name = "Rex <b>\"é\\N\"\u001b[2J";
    public double Weight = 12.5;
    public Collar Collar = new() { Size = 200, Number = -7, Tag = new Tag() };
    public short Mood = -3;
    public char Initial = 'R';
    public bool IsGood = true;
    public float Speed = float.NaN;
    public Dog Friend;
    [MethodImpl(MethodImplOptions.NoInlining)] public override string Speak() => "woof";
    public virtual void Fetch() { }
}

struct Padded
{
    public byte First;
    public int Second;
    public byte Third;
}

[InlineArray(3)]
struct Triple
{
    int element;
}

class Tag;
class Ant { public long A, B; }
class AntHill { public Triple Rooms; public int? Queen = 9; public System.Numerics.Complex[] Unloaded; }
class Garbage;
class Handled;
class Dependent;
class PerThread;
class OnStack;
class Twin;
class Chain { public Chain Next; }
class ChainEnd : Chain;
class Gate;
class Fork;
class Knife;
class Bell;

class Cage<T>
{
    public static int Opened;
    public T Occupant;
}

static class Broken
{
    public static int Value;
    static Broken() => Value = Fail();
    [MethodImpl(MethodImplOptions.NoInlining)] static int Fail() => throw new InvalidOperationException("no food");
}

static class Hen
{
    public static int Value;
    static Hen() => Value = Egg.Value + 1;
}

static class Egg
{
    public static int Value;
    static Egg() => Value = Hen.Value + 1;
}

static class Lazy
{
    public static readonly int[] Squares = [0, 1, 4];
}

static class Unused
{
    static Unused() => File.WriteAllText("unused-ran", "");
}

static class Stuck
{
    static Stuck() => Program.Start("needs Stuck", Touch).Join();
    public static void Touch() { }
}

// Each waits until the other has started, so the cycle spans two threads.
static class East
{
    public static int Value;
    static East() { Program.Meeting.SignalAndWait(); Value = West.Value + 1; }
}

static class West
{
    public static int Value;
    static West() { Program.Meeting.SignalAndWait(); Value = East.Value + 1; }
}

static class Program
{
    public static readonly Barrier Meeting = new(2);
    static readonly ConditionalWeakTable<Dog, Dependent> notes = new();
    [ThreadStatic] static PerThread mine;
    static Dog dog;
    static Ant[] ants;
    static object[] others;
    static Chain chain;
    static object guest;
    static volatile bool isSpinning;

    [DllImport("libc")] static extern int poll(ref long descriptor, nuint count, int timeout);
    [DllImport("libc")] static extern int getppid();

    public static Thread Start(string name, ThreadStart body)
    {
        var thread = new Thread(body) { Name = name, IsBackground = true };
        thread.Start();
        return thread;
    }

    static void Park(string name, ThreadStart body)
    {
        Thread thread = Start(name, body);
        while ((thread.ThreadState & ThreadState.WaitSleepJoin) == 0) Thread.Sleep(1);
    }

    static void Populate()
    {
        dog = new Dog();
        ((Animal)dog).Speak();
        notes.Add(dog, new Dependent());
        ants = new Ant[1234];
        for (int i = 0; i < ants.Length; i++) ants[i] = new Ant { A = i };
        var hill = new AntHill();
        hill.Rooms[2] = 30;
        others = [hill, new Cage<string>(), new Cage<Dog>(), new Cage<int>(), new Twin(), new Padded[2]];
        (Cage<string>.Opened, Cage<Dog>.Opened, Cage<int>.Opened) = (1, 2, 3);
        chain = new ChainEnd();
        for (int i = 0; i < 99; i++) chain = new Chain { Next = chain };
        GCHandle.Alloc(new Handled());

        var context = new AssemblyLoadContext("visitors", isCollectible: true);
        var plugin = context.LoadFromAssemblyPath(Path.Combine(AppContext.BaseDirectory, "plugins/guest.dll"));
        guest = plugin.CreateInstance("Zoo.Guest");
        RuntimeHelpers.RunClassConstructor(guest.GetType().TypeHandle);
        plugin.GetType("Zoo.Twin");
        context.Unload();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Initialize()
    {
        for (int i = 0; i < 3; i++)
        {
            try
            {
                try { GC.KeepAlive(Broken.Value); }
                catch (TypeInitializationException wrapper) { throw wrapper.InnerException; }
            }
            catch (InvalidOperationException) { }
        }
        GC.KeepAlive(Hen.Value);
        GC.KeepAlive(Lazy.Squares);
        Thread east = Start("east", () => GC.KeepAlive(East.Value));
        GC.KeepAlive(West.Value);
        east.Join();
    }

    static void LockBoth(object first, object second)
    {
        lock (first)
        {
            Meeting.SignalAndWait();
            lock (second) { }
        }
    }

    static void Keep()
    {
        mine = new PerThread();
        var local = new OnStack();
        Thread.Sleep(Timeout.Infinite);
        GC.KeepAlive(local);
    }

    static void Block()
    {
        var (fork, knife, bell) = (new Fork(), new Knife(), new Bell());
        Thread left = Start("left", () => LockBoth(fork, knife));
        Start("right", () => LockBoth(knife, fork));
        Park("waiter", left.Join);
        Park("listener", () => { lock (bell) Monitor.Wait(bell); });
        Park("keeper \"<&>\"", Keep);
        Start("initializer", Stuck.Touch);
        Park("patient", () => Thread.CurrentThread.Join(int.MaxValue));
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Spin()
    {
        while (true) isSpinning = true;
    }

    // Allocates, collects, throws and starts threads until the input ends, and checks its own sums.
    static void Churn()
    {
        bool isDone = false;
        var workers = new List<Thread>();
        for (int worker = 0; worker < 2; worker++)
        {
            workers.Add(Start("worker", () =>
            {
                while (!Volatile.Read(ref isDone))
                {
                    var list = new List<Ant>();
                    for (int i = 0; i < 20000; i++) list.Add(new Ant { A = i });
                    long sum = 0;
                    Start("summer", () => { lock (notes) list.ForEach(ant => sum += ant.A); }).Join();
                    if (sum != 199990000) Environment.FailFast("wrong sum");
                    try { GC.KeepAlive(Broken.Value); }
                    catch (TypeInitializationException) { }
                }
            }));
        }
        Ready();
        Volatile.Write(ref isDone, true);
        workers.ForEach(worker => worker.Join());
    }

    static void Ready()
    {
        Console.WriteLine("ready");
        Console.In.Peek();
    }

    // Prints what a program could notice of an inspection. A signal would make `poll` fail.
    static void Observe()
    {
        long input = 1L << 32;
        var before = (0, 0, 0L);
        (int, int, long) Measure() =>
            (AppDomain.CurrentDomain.GetAssemblies().Length, GC.CollectionCount(0), System.Runtime.JitInfo.GetCompiledMethodCount());
        others = [new AntHill()];
        poll(ref input, 1, 0);
        Console.WriteLine("ready");
        Measure();
        before = Measure();
        int result = poll(ref input, 1, -1);
        var after = Measure();
        Console.WriteLine($"poll {result}, unchanged {before == after}");
    }

    static void Main(string[] arguments)
    {
        switch (arguments[0])
        {
            case "zoo":
                Start("populate", Populate).Join();
                Initialize();
                Block();
                GC.Collect();
                GC.TryStartNoGCRegion(8 << 20);
                Start("litter", () => others[^2] = new List<object> { new Garbage() }.Count).Join();
                var gate = new Gate();
                lock (gate) lock (gate) Ready();
                break;
            case "spin":
                ((Animal)(dog = new Dog())).Speak();
                Start("spinner", Spin);
                while (!isSpinning) Thread.Sleep(1);
                Ready();
                break;
            case "sleep": Console.WriteLine("ready"); Thread.Sleep(int.MaxValue); break;
            case "compute": Console.WriteLine("ready"); Spin(); break;
            case "churn": Churn(); break;
            case "observe": Observe(); break;
            case "initialize": Initialize(); GC.Collect(); break;
            case "native": getppid(); break;
            case "throw":
                dog = new Dog();
                Directory.SetCurrentDirectory("/");
                Start("thrower", () =>
                {
                    try { throw new ArithmeticException("too many legs"); }
                    finally { dog = null; }
                }).Join();
                break;
            case "fail": Environment.FailFast("the gate is open"); break;
        }
    }
}
