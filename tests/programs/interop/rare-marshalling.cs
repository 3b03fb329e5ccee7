// Packed structs that need converting, inline arrays, Currency, byte strings with a length, and HRESULTs.
using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

[StructLayout(LayoutKind.Sequential, Pack = 1)] record struct Small(byte Tag, bool Flag);
[StructLayout(LayoutKind.Sequential, Pack = 1)] record struct Larger(byte Tag, bool Flag, double Real);
[InlineArray(3)] struct Flags { bool first; }
[InlineArray(2)] struct Names { string first; }

[StructLayout(LayoutKind.Sequential)] class Base { public int First; }
[StructLayout(LayoutKind.Explicit)] class Derived : Base { [FieldOffset(0)] public int Second; }
[StructLayout(LayoutKind.Explicit)] class Converted : Base { [FieldOffset(0)] public bool Second; }

struct Offer
{
    [MarshalAs(UnmanagedType.Currency)] public decimal Price;
    public Names Names;
}

static class Program
{
    [DllImport("rare")] static extern long mix(int a, Small s, Larger l, int b, int c, int d, int e, int f, int g);
    [DllImport("rare")] static extern Small flip(Small s);
    [DllImport("rare")] static extern Flags rotate(Flags flags);
    [DllImport("rare")] static extern long discount([MarshalAs(UnmanagedType.Currency)] decimal price, ref Offer offer);
    [DllImport("rare")] static extern int prefix([MarshalAs(UnmanagedType.AnsiBStr)] string text);
    [DllImport("libc")] static extern nint memset([In, Out] ArrayWithOffset bytes, int value, nint count);
    [DllImport("libc")] static extern int abs(Int128 value);
    [DllImport("absent")] static extern void absent();

    static void Main()
    {
        Console.WriteLine($"packed: {mix(1, new(2, true), new(3, false, 4), 1, 1, 1, 1, 1, 2)} {flip(new(7, true))}");
        Flags flags = default;
        flags[2] = true;
        flags = rotate(flags);
        Console.WriteLine($"inline: {Marshal.SizeOf<Flags>()} {Marshal.SizeOf<Offer>()} {flags[0]} {flags[1]} {flags[2]}");
        var offer = new Offer { Price = 10.5m };
        (offer.Names[0], offer.Names[1]) = ("one", "three");
        Console.WriteLine($"currency: {discount(1.25m, ref offer)} {offer.Price} {offer.Names[1]}");
        Console.WriteLine($"byte string: {prefix("héllo")}");
        var bytes = new byte[4];
        memset(new ArrayWithOffset(bytes, 1), 9, 2);
        Console.WriteLine($"with an offset: {string.Join(",", bytes)}");
        Console.WriteLine($"after a base: {Marshal.OffsetOf<Derived>("Second")} {Marshal.OffsetOf<Converted>("Second")}");
        try { abs(1); }
        catch (MarshalDirectiveException) { Console.WriteLine("Int128 is refused"); }
        foreach (uint code in new uint[] { 0x80070005, 0x80070003, 0x8013153B, 0x80131620, 0x800700C1, 0x8ABC0001 })
        {
            Exception exception = Marshal.GetExceptionForHR((int)code);
            Console.WriteLine($"{exception.HResult:X}: {exception.GetType()}");
        }
        try { absent(); }
        catch (DllNotFoundException e) { Console.WriteLine(e.Message.Split('\n')[0]); }
    }
}
