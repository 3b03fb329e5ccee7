using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Threading;

public class Guest
{
    static readonly List<Guest> all = [];
    [ThreadStatic] static Guest perThread;
    static int counter = 41;

    ~Guest() => Interlocked.Increment(ref counter);

    public static void KeepItself() { all.Add(perThread = new Guest()); }
    public static string Greet() => "hello from the guest";
    public static Func<string> StaticDelegate() => Greet;
    public static void Fail() => throw new InvalidOperationException("failed");
    public static ref int Counter() => ref counter;
    public static ReadOnlySpan<byte> Data() => "bytes in the image"u8;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Wait(Barrier barrier)
    {
        barrier.SignalAndWait();
        barrier.SignalAndWait();
        Console.WriteLine($"  still usable: {Greet()} {counter}");
    }
}
