// A program starts another by the name `dotnet`, which need not be on PATH, and by the path of its own process.
using System;
using System.Diagnostics;

if (args is [var word])
{
    Console.WriteLine($"child got {word}");
    return;
}
foreach (string host in new[] { "dotnet", Environment.ProcessPath })
{
    using var child = Process.Start(host, [typeof(Program).Assembly.Location, "--word"]);
    child.WaitForExit();
    Console.WriteLine($"exit {child.ExitCode}");
}
