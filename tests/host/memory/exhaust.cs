// Fills the heap up to its limit, again and again, with objects of several sizes.
using System;

static class Program
{
    static object[] list;

    static void Fill(int size, long limit)
    {
        long bytes = 0;
        try
        {
            for (;; bytes += size + 64) list = [list, new byte[size]];
        }
        catch (OutOfMemoryException error)
        {
            // With the heap still full.
            Console.WriteLine($"{error.Message} {error.StackTrace.Contains("Fill")} {bytes > limit * 0.8 && bytes <= limit}");
            list = null;
        }
    }

    static void Main(string[] args)
    {
        long limit = GC.GetGCMemoryInfo().TotalAvailableMemoryBytes;
        Console.WriteLine(limit);
        if (args.Length != 0 && limit > 1 << 28) throw new InvalidOperationException("without a limit, this would fill the machine");
        foreach (string size in args) Fill(int.Parse(size), limit);
    }
}
