public class Parcel
{
    Padding padding;
    public Weight Weight;
}

public struct Weight
{
    Padding padding;
    public long Grams;
}

public abstract class Shape
{
    public abstract int Corners();
}

public static class Constants
{
    public static int Answer() => 0x13572468;
}
