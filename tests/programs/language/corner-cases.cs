// Small rules that are easy to miss: an empty stackalloc, a word read from a smaller local, the bytes that a stated
// size adds, and overloads that an instantiation makes alike.
#pragma warning disable 1956
using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

[StructLayout(LayoutKind.Sequential, Size = 16)]
struct Header
{
    public long Length;
    public byte FirstOfText;
}

interface IDescribe
{
    string Describe(int value);
}

class Either<TLeft, TRight>
{
    public virtual string Describe(TLeft value) => "left";
    public virtual string Describe(TRight value) => "right";
}

class Numbers : Either<int, int>, IDescribe;

static unsafe class Program
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    static bool AllocatesNull(int count)
    {
        byte* bytes = stackalloc byte[count];
        return bytes == null;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int ReadAsWord(bool wantsFirst, int first, int second) => (int)*(long*)(wantsFirst ? &first : &second);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Copy(Header[] headers) => headers[1] = headers[0];

    static void Main()
    {
        Console.WriteLine($"null for 0 bytes: {AllocatesNull(0)}, for 1: {AllocatesNull(1)}");
        Console.WriteLine($"low half of the word: {ReadAsWord(true, 5, 6)} {ReadAsWord(false, 5, 6)}");

        var headers = new Header[2];
        Unsafe.Add(ref headers[0].FirstOfText, 7) = 42;
        Copy(headers);
        Console.WriteLine($"last byte of the copy: {Unsafe.Add(ref headers[1].FirstOfText, 7)}");

        Console.WriteLine(((IDescribe)new Numbers()).Describe(1));
    }
}
