using System;
using System.Collections.Generic;
using System.Linq;

public interface IStep { int Next(int value); }
public sealed class Add : IStep { public int Next(int value) => value + 3; }
public struct Flip : IStep { public int Next(int value) => value ^ 5; }
public enum Colour { Red, Green }

public class Visitor : IComparable
{
    [ThreadStatic] static string note;
    static readonly IStep[] steps = [new Add(), new Flip()];

    ~Visitor() => note = "finalized";

    public int CompareTo(object other)
    {
        note ??= "visited";
        int value = note.Length;
        for (int i = 0; i < (int)other; i++) value = steps[i & 1].Next(value) & 0xFFFF;
        try { throw new KeyNotFoundException(Colour.Green.ToString()); }
        catch (Exception error) when (error.StackTrace != null) { value += error.Message.Length; }
        return value + Enumerable.Range(0, 3).Select(_ => new Flip()).Count(step => (object)"text" is not IStep);
    }
}
