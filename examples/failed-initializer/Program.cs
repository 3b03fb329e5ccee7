// A static constructor fails once, the failure is swallowed, and the program dies of it somewhere else.
static class Program
{
    static void Main()
    {
        for (int attempt = 0; attempt < 2; attempt++)
        {
            try
            {
                Connect();
            }
            catch (TypeInitializationException)
            {
                Console.WriteLine("Could not connect; trying again.");
            }
        }
        Report();
    }

    static void Connect() => Console.WriteLine($"Connecting to port {Settings.Port}.");

    static void Report() => Console.WriteLine($"Giving up on port {Settings.Port}.");
}

static class Settings
{
    public static readonly int Port;

    static Settings() => Port = ParsePort(Defaults.Values["port"]);

    static int ParsePort(string text) =>
        int.TryParse(text, out int port) ? port : throw new FormatException($"'{text}' is not a port.");
}

static class Defaults
{
    public static readonly Dictionary<string, string> Values = new() { ["port"] = "80o0" };
}
