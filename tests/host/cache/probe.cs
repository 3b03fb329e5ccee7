// Each argument names a scenario. Each calls its method often enough to have it optimized.
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;

static class Program
{
    const MethodImplOptions Own = MethodImplOptions.NoInlining;

    static void Main(string[] scenarios)
    {
        if (scenarios[0] == "loads")
            AppDomain.CurrentDomain.AssemblyLoad += (_, e) => Console.WriteLine("loaded " + e.LoadedAssembly.GetName().Name);
        foreach (string scenario in scenarios)
        {
            Console.WriteLine("> " + scenario);
            try
            {
                Run(scenario);
            }
            catch (Exception e)
            {
                Console.WriteLine(e.GetType().Name);
            }
        }
    }

    static void Run(string scenario)
    {
        switch (scenario)
        {
            case "layout": Repeat(Layout); break;
            case "constant": Repeat(Constant); break;
            case "settings": Repeat(ReadSettings); break;
            case "fragile": Repeat(ReadFragile); break;
            case "shapes": Shapes(); break;
            case "stack": Repeat(Stack); break;
            case "queue": Repeat(Queue); break;
            case "trace": Repeat(Shallow); Trace(); break;
        }
    }

    static void Repeat(Func<long> method)
    {
        long last = 0;
        for (int i = 0; i < 30_000; i++) last = method();
        Console.WriteLine(last);
    }

    // Nothing here names the assembly that decides the answer.
    [MethodImpl(Own)]
    static long Layout() => Unsafe.SizeOf<Weight>() * 1000 + new Parcel { Weight = { Grams = 7 } }.Weight.Grams;

    [MethodImpl(Own)]
    static long Constant() => Constants.Answer();

    [MethodImpl(Own)]
    static long ReadSettings() =>
        (Settings.IsLoud ? 1 : 0) + (Settings.HasSwitch ? 10 : 0) + Settings.Source.Count * 100 +
        (Settings.Source is List<int> ? 1000 : 0) + Settings.Secret.Length * 10_000 + Settings.Pin * 1_000_000L;

    [MethodImpl(Own)]
    static long ReadFragile() => Fragile.Value;

    [MethodImpl(Own)]
    static long Count(Shape shape) => shape.Corners();

    [MethodImpl(Own)]
    static void Shapes()
    {
        Shape shape = new Square();
        Repeat(() => Count(shape));
        if (Environment.GetEnvironmentVariable("PROBE_PLUGIN") == null) return;
        Assembly plugin = Assembly.LoadFrom(Path.Combine(AppContext.BaseDirectory, "plugins", "Late.dll"));
        shape = (Shape)Activator.CreateInstance(plugin.GetType("Pentagon"));
        Repeat(() => Count(shape));
    }

    [MethodImpl(Own)]
    static long Stack() => new Stack<int>([1, 2]).Peek();

    [MethodImpl(Own)]
    static long Queue() => new Stack<int>([3, 4]).Sum();

    static int divisor = 1;

    static long Deep() => 60 / divisor;

    [MethodImpl(Own)]
    static long Shallow() => Deep() + 1;

    static void Trace()
    {
        divisor = 0;
        try
        {
            Shallow();
        }
        catch (DivideByZeroException e) when (divisor == 0)
        {
            Console.WriteLine(string.Join(" < ", new System.Diagnostics.StackTrace(e).GetFrames().Select(f => f.GetMethod().Name)));
        }
    }
}

sealed class Square : Shape
{
    public override int Corners() => 4;
}

static class Settings
{
    public static readonly bool IsLoud = Environment.GetEnvironmentVariable("PROBE_LOUD") != null;
    public static readonly bool HasSwitch = AppContext.TryGetSwitch("Probe.Switch", out bool isOn) && isOn;
    public static readonly ICollection<int> Source =
        Environment.GetEnvironmentVariable("PROBE_SET") != null ? new HashSet<int> { 1, 2, 3 } : new List<int> { 1, 2 };
    public static readonly string Secret = Environment.GetEnvironmentVariable("PROBE_SECRET") ?? "";
    public static readonly int Pin = int.Parse(Environment.GetEnvironmentVariable("PROBE_PIN") ?? "0");
}

static class Fragile
{
    public static readonly int Value = Environment.GetEnvironmentVariable("PROBE_FAIL") == null ? 42 : throw new IOException();
}
