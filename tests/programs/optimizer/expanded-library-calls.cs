// Library calls that optimized code expands in place give the library's answers: comparisons with literals, Min and
// Max of floats, overlapping copies, and `new T()`.
using System;
using System.Reflection;
using System.Runtime.CompilerServices;

class Plain { public int Value = 7; }
class Picky { public Picky() { if (Program.Fail) throw new FormatException(); } }
class Careless { static readonly int[] None = []; public int Value = Program.Fail ? None[0] : 1; }

static class Program
{
    const MethodImplOptions Kept = MethodImplOptions.NoInlining;
    public static bool Fail;

    [MethodImpl(Kept)]
    static int Match(string s) =>
        (s == "a" ? 1 : 0) | (s == "ab" ? 2 : 0) | ("abc" == s ? 4 : 0) | (s != "abcd" ? 0 : 8) |
        (string.Equals(s, "abcde") ? 16 : 0) | ("abcdefghi\0".Equals(s) ? 32 : 0) | (s == "" ? 64 : 0);

    [MethodImpl(Kept)] static bool Instance(string s) => s.Equals("abc");
    [MethodImpl(Kept)] static (double, double) Both(double a, double b) => (Math.Min(a, b), Math.Max(a, b));
    [MethodImpl(Kept)] static (float, float) Both(float a, float b) => (MathF.Min(a, b), float.Max(a, b));
    [MethodImpl(Kept)] static T Make<T>() where T : new() => new T();

    [MethodImpl(Kept)]
    static string Shift()
    {
        Span<char> text = "0123456789abcdefghijklmnopqrstuvwxyz".ToCharArray();
        text[..24].CopyTo(text[3..]);
        text.Slice(5, 20).CopyTo(text[4..]);
        return text.ToString();
    }

    [MethodImpl(Kept)]
    static unsafe void CopyFromNull(int length) => new Span<byte>(null, length).CopyTo(stackalloc byte[8]);

    static string Outcome(Action action)
    {
        try { action(); return "fine"; }
        catch (TargetInvocationException e) { return $"wrapped {e.InnerException.GetType().Name}"; }
        catch (Exception e) { return e.GetType().Name; }
    }

    static void Main()
    {
        for (int i = 0; i < 300_000; i++)
        {
            Match("abcde"[..(i % 6)]);
            Instance("x");
            Both(i, 1.0);
            Both(i, 1f);
            CopyFromNull(0);
            _ = (Shift(), Make<Plain>(), Make<Picky>(), Make<Careless>());
        }
        foreach (string s in new[] { null, "", "a", "b", "a\0", "ab", "abc", "abd", "abcd", "abcde", "xbcde", "abcdx",
                                     "abcdefghi", "abcdefghi\0", "abcdefghix" })
            Console.Write($"{Match(s == null ? null : new string(s))} ");
        Console.WriteLine($"{Instance("abc")} {Outcome(() => Instance(null))}");

        double[] values = [double.NaN, double.NegativeInfinity, -1, -0.0, 0.0, 1];
        foreach (double a in values)
        {
            foreach (double b in values) Console.Write($"{Both(a, b)}{Both((float)a, (float)b)}");
            Console.WriteLine();
        }
        Console.WriteLine($"{Shift()} {Outcome(() => CopyFromNull(0))} {Outcome(() => CopyFromNull(3))}");
        Fail = true;
        Console.WriteLine($"{Make<Plain>().Value} {Outcome(() => Make<Picky>())} {Outcome(() => Make<Careless>())}");
    }
}
