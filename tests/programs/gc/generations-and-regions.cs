// What the GC class reports about generations, and how a region without collections starts and ends.
using System;
using System.Runtime;

static class Program
{
    static object sink;

    static void Try(string label, Action action)
    {
        try { action(); Console.WriteLine($"{label}: returned"); }
        catch (InvalidOperationException error) { Console.WriteLine($"{label}: {error.Message}"); }
    }

    static void Main()
    {
        Console.WriteLine($"literal: {GC.GetGeneration("a literal")}, type: {GC.GetGeneration(typeof(Program))}");
        Console.WriteLine($"pinned: {GC.GetGeneration(GC.AllocateArray<byte>(10, pinned: true))} " +
            $"{GC.GetGeneration(GC.AllocateUninitializedArray<int>(10, pinned: true))}");
        Console.WriteLine($"just below large: {GC.GetGeneration(new byte[84_975]) < 2}, large: {GC.GetGeneration(new byte[84_976])}");

        sink = new object[] { new byte[3_000_000], new byte[50_000] };
        GC.Collect();
        GCMemoryInfo first = GC.GetGCMemoryInfo();
        GC.Collect();
        GCMemoryInfo second = GC.GetGCMemoryInfo();
        Console.WriteLine($"large objects: {first.GenerationInfo[3].SizeAfterBytes / 1_000_000} MB");
        Console.WriteLine($"in generation 1, then not: {first.GenerationInfo[1].SizeAfterBytes >= 50_000} " +
            $"{second.GenerationInfo[1].SizeAfterBytes < 50_000}");

        Console.WriteLine($"started: {GC.TryStartNoGCRegion(10_000_000)} {GCSettings.LatencyMode}");
        Try("latency mode", () => GCSettings.LatencyMode = GCLatencyMode.Batch);
        Try("end", GC.EndNoGCRegion);
        GC.TryStartNoGCRegion(1_000_000);
        GC.Collect();
        Try("end after a collection", GC.EndNoGCRegion);
        Console.WriteLine($"too much: {GC.TryStartNoGCRegion(1L << 50)} {GCSettings.LatencyMode}");
    }
}
