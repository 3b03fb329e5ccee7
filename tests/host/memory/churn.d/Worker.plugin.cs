using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.InteropServices;

public interface IShape { int Area { get; } }
public sealed record Square(int Side) : IShape { public int Area => Side * Side; }
public readonly record struct Pair<T>(T First, long Second);
public sealed class PluginException(string message) : Exception(message);

static class Broken
{
    public static readonly int Value = int.Parse("no number");
}

public static class Worker
{
    delegate int Comparison(IntPtr left, IntPtr right);

    static readonly Dictionary<string, Pair<Square>> table = new() { ["a literal of the plugin"] = new(new Square(3), 4) };
    static readonly byte[] ballast = new byte[20_000];
    [ThreadStatic] static List<Square> perThread;

    [DllImport("libc")] static extern void qsort(int[] items, nint count, nint size, Comparison compare);

    static int Twice(int value) => 2 * value;

    public static long Run(int iterations, Func<object, int> host)
    {
        perThread = [new(1), new(2)];
        IShape[] shapes = [.. perThread];
        Func<int, int> twice = Twice;
        long sum = table.Values.Sum(pair => pair.Second) + ballast.Length;
        for (int i = 0; i < iterations; i++) sum += twice(shapes[i & 1].Area);
        sum += host(shapes[0]) + host(twice) + ((object)"text" is IShape ? 1 : 0);

        try { throw new PluginException("thrown"); }
        catch (PluginException error) when (error.Message.Length > 0) { sum += error.Message.Length; }
        try { sum += Broken.Value; }
        catch (TypeInitializationException) { sum++; }

        int[] items = [3, 1, 2];
        qsort(items, items.Length, sizeof(int), (left, right) => Marshal.ReadInt32(left) - Marshal.ReadInt32(right));
        return sum + items[0];
    }
}
