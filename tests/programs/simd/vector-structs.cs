// Vector2 and Vector3 are computed in 16 bytes but own only 8 and 12, and a Vector64 is half of a Vector128.
using System;
using System.Numerics;
using System.Runtime.CompilerServices;
using System.Runtime.Intrinsics;

static class Program
{
    struct Guarded3 { public Vector3 Value; public int Guard; }
    struct Guarded2 { public Vector2 Value; public long Guard; }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static T Opaque<T>(T value) => value;

    static void Neighbours(Vector3 three, Vector2 two)
    {
        Guarded3 a = new() { Guard = 77 };
        Guarded2 b = new() { Guard = 88 };
        a.Value = three / three + three;
        b.Value = two / two + two;
        Console.WriteLine($"guards: {a.Value} {a.Guard}, {b.Value} {b.Guard}");

        Vector3[] row = [three, three, three];
        row[1] *= 2;
        Console.WriteLine($"elements: {row[0]} {row[1]} {row[2]}");

        Vector3 wider = three;
        Unsafe.As<Vector3, Vector2>(ref wider) = two + two;
        Vector4 widest = new(9);
        Unsafe.As<Vector4, Vector3>(ref widest) = three + three;
        Console.WriteLine($"prefixes: {wider} {widest}");
    }

    // Dividing leaves NaN in the spare lanes.
    static void SpareLanes(Vector3 three, Vector2 two)
    {
        Vector3 one3 = three / three;
        Vector2 one2 = two / two;
        Console.WriteLine($"widened: {one3.AsVector4()} {one3.AsVector128()} {one2.AsVector4()} {one2.AsVector3()} {one2.AsVector128()}");
        Console.WriteLine($"reduced: {one3.LengthSquared()} {Vector3.Sum(one3)} {one2.LengthSquared()} {one3 == Vector3.One} {one2.Equals(Vector2.One)}");
        Vector4 four = new(three, 5);
        Console.WriteLine($"renamed: {four.AsPlane()} {four.AsQuaternion()} {four.AsVector2()} {four.AsPlane().AsVector128().AsVector3()}");
    }

    static void Accumulate(Vector3[] points)
    {
        Vector3 sum = Vector3.Zero;
        Vector2 highest = new(float.MinValue);
        for (int round = 0; round < 100_000; round++)
        {
            Vector3 point = points[round % points.Length];
            sum += point;
            sum.Y -= 1;
            highest = Vector2.Max(highest, new Vector2(sum.X, point.Z));
        }
        Console.WriteLine($"loop: {sum} {highest}");
    }

    static void Halves(Vector128<short> whole, Vector64<short> half)
    {
        Console.WriteLine($"halves: {whole.GetLower()} {whole.GetUpper()} {whole.WithLower(half)} {whole.WithUpper(half)}");
        Console.WriteLine($"joined: {Vector128.Create(half)} {Vector128.Create(half, whole.GetUpper())} {half.ToVector128()} {half.ToVector128Unsafe().GetLower()}");
    }

    static void ShiftBytes(Vector256<byte> bytes) =>
        Console.WriteLine($"bytes: {bytes << 3} {bytes >>> 5} {bytes.AsSByte() >> 2} {bytes.AsSByte() >>> 7} {bytes.WithElement(17, (byte)0)}");

    static void Divide<T>() where T : struct, IBinaryInteger<T>, IMinMaxValue<T>
    {
        static string Try(Func<object> quotient)
        {
            try { return quotient().ToString(); }
            catch (ArithmeticException error) { return error.GetType().Name; }
        }

        T three = T.CreateTruncating(3);
        Vector256<T> dividends = Opaque(Vector256.CreateSequence(T.MaxValue - three, T.One));
        Vector256<T> divisors = Opaque(Vector256.CreateSequence(T.CreateTruncating(-7), T.One + T.One));
        Vector128<T> lowest = Opaque(Vector128.Create(T.MinValue));
        Console.WriteLine($"{typeof(T).Name}: {dividends / divisors} {dividends.GetLower() / three} {dividends.GetLower() / T.MaxValue}");
        Console.WriteLine($"  {Try(() => lowest / Opaque(Vector128<T>.AllBitsSet))} {Try(() => dividends / divisors.WithElement(3, T.Zero))}");
    }

    static void Main()
    {
        Neighbours(Opaque(new Vector3(1, 2, 3)), Opaque(new Vector2(4, 5)));
        SpareLanes(Opaque(new Vector3(1, 2, 3)), Opaque(new Vector2(4, 5)));
        Accumulate([new(1, 2, 3), new(-2, 0, 7), new(4, 4, -9)]);
        Halves(Opaque(Vector128<short>.Indices), Opaque(Vector64.Create((short)-1, -2, -3, -4)));
        ShiftBytes(Opaque(Vector256.CreateSequence<byte>(1, 37)));
        Divide<sbyte>();
        Divide<byte>();
        Divide<short>();
        Divide<ushort>();
        Divide<int>();
        Divide<uint>();
        Divide<long>();
        Divide<ulong>();
    }
}
