public struct Padding
{
    public int First;
    // MORE FIELDS
}
