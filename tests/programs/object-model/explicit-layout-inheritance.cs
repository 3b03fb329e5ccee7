// Where the fields of a class with explicit layout lie, when its parent has fields too.
using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

[StructLayout(LayoutKind.Explicit)]
class Root
{
    [FieldOffset(0)] public long First;
}

[StructLayout(LayoutKind.Explicit)]
class Middle : Root
{
    [FieldOffset(0)] public string Text;
    [FieldOffset(8)] public long Number;
}

[StructLayout(LayoutKind.Explicit)]
class Leaf : Middle
{
    [FieldOffset(1)] public byte Last;
}

static class Program
{
    static nint Offset<T>(Root root, ref T field) => Unsafe.ByteOffset(ref root.First, ref Unsafe.As<T, long>(ref field));

    static void Main()
    {
        var leaf = new Leaf { First = 1, Text = new string('x', 3), Number = 2, Last = 3 };
        GC.Collect();
        Console.WriteLine($"{Offset(leaf, ref leaf.Text)} {Offset(leaf, ref leaf.Number)} {Offset(leaf, ref leaf.Last)}");
        Console.WriteLine($"{leaf.First} {leaf.Text} {leaf.Number} {leaf.Last}");
    }
}
