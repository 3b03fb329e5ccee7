// A NaN that the compiler makes from constants has the bits that the processor would have given it.
using System;
using System.Runtime.CompilerServices;

static class Program
{
    static double Same(double value) => value;

    static double Mean(double sum, int count) => sum / count;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long[] Bits()
    {
        double zero = Same(0);
        double infinity = 1 / zero;
        float small = (float)zero;
        return
        [
            BitConverter.DoubleToInt64Bits(zero / zero),
            BitConverter.DoubleToInt64Bits(-(zero / zero)),
            BitConverter.DoubleToInt64Bits(infinity - infinity),
            BitConverter.DoubleToInt64Bits(infinity * zero),
            BitConverter.DoubleToInt64Bits(Mean(0, 0)),
            BitConverter.SingleToInt32Bits(small / small),
            (long)Math.CopySign(1, zero / zero),
        ];
    }

    static void Main()
    {
        foreach (long bits in Bits()) Console.WriteLine($"{bits:x}");
    }
}
