// DOTNET_STARTUP_HOOKS names an assembly whose StartupHook.Initialize runs before Main.
using System;
using System.Diagnostics;

static class StartupHook
{
    public static void Initialize() => Console.WriteLine("hook");
}

static class Program
{
    static void Main(string[] args)
    {
        if (args.Length > 0)
        {
            Console.WriteLine("main");
            return;
        }
        string self = typeof(Program).Assembly.Location;
        var start = new ProcessStartInfo(Environment.ProcessPath, [self, "child"]) { RedirectStandardOutput = true };
        start.Environment["DOTNET_STARTUP_HOOKS"] = self;
        using Process child = Process.Start(start);
        Console.Write(child.StandardOutput.ReadToEnd());
        child.WaitForExit();
        Console.WriteLine($"status {child.ExitCode}");
    }
}
