// Shows what the host handed over. The first argument chooses what.
switch (args.FirstOrDefault())
{
    case "arguments":
        Console.WriteLine(string.Join("|", args.Skip(1)));
        return 0;
    case "upper":
        Console.Write(Console.In.ReadToEnd().ToUpperInvariant());
        return 0;
    case "exit":
        return int.Parse(args[1]);
    case "setting":
        Console.WriteLine(AppContext.GetData(args[1]));
        return 0;
    case "mappings":
        Console.Write(File.ReadAllText("/proc/self/maps"));
        return 0;
    default:
        Console.WriteLine(Greetings.For("World"));
        return 0;
}
