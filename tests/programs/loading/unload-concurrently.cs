// Threads load, run and drop plugins and dynamic methods, while collections free those of the others.
using System;
using System.IO;
using System.Linq;
using System.Linq.Expressions;
using System.Runtime.Loader;
using System.Threading;

static class Program
{
    const int Rounds = 60;
    static readonly byte[] image = File.ReadAllBytes(Path.Combine(AppContext.BaseDirectory, "plugins", "Visitor.dll"));
    static IComparable shared;

    static Type Load(bool unloads)
    {
        var context = new AssemblyLoadContext(null, isCollectible: true);
        Type type = context.LoadFromStream(new MemoryStream(image)).GetType("Visitor");
        if (unloads) context.Unload();
        return type;
    }

    static long Work()
    {
        long sum = 0;
        for (int round = 0; round < Rounds; round++)
        {
            Type type = Load(unloads: round % 3 != 0);
            IComparable own = Expression.Lambda<Func<IComparable>>(Expression.New(type)).Compile()();
            IComparable other = Interlocked.Exchange(ref shared, own) ?? own;
            Type pair = typeof(Tuple<,>).MakeGenericType(type, other.GetType());
            sum += Activator.CreateInstance(pair, own, other).ToString().Length;
            sum += own.CompareTo(50_000) + other.CompareTo(1000);
            sum += AppDomain.CurrentDomain.GetAssemblies().Count(assembly => assembly == type.Assembly);
            if (round % 4 == 0) GC.Collect();
        }
        return sum;
    }

    static void Main()
    {
        var sums = new long[4];
        Thread[] threads = [.. sums.Select((_, index) => new Thread(() => sums[index] = Work()))];
        foreach (Thread thread in threads) thread.Start();
        foreach (Thread thread in threads) thread.Join();
        Console.WriteLine(string.Join(" ", sums));

        shared = null;
        int left = -1;
        for (int i = 0; i < 100 && left != 0; i++)
        {
            GC.Collect();
            GC.WaitForPendingFinalizers();
            var counter = new Thread(() => left = AppDomain.CurrentDomain.GetAssemblies().Count(assembly => assembly.GetName().Name == "Visitor"));
            counter.Start();
            counter.Join();
        }
        Console.WriteLine($"copies left: {left}");
    }
}
