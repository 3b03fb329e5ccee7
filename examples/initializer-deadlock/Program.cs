// A static constructor joins a thread that needs its type. The program hangs, on dotnet too.
static class Program
{
    static void Main()
    {
        Console.WriteLine($"Process {Environment.ProcessId} is loading the catalog.");
        Console.WriteLine($"{Catalog.Count} products.");
    }
}

static class Catalog
{
    static readonly List<string> products = [];

    static Catalog()
    {
        var loader = new Thread(Load) { Name = "loader" };
        loader.Start();
        loader.Join();
    }

    public static int Count => products.Count;

    static void Load() => products.Add("kettle");
}
