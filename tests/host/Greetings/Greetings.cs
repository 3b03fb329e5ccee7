public static class Greetings
{
    public static string For(string name) => $"Hello, {name}!";
}
