// A named mutex excludes other processes, of this runtime and of dotnet, and is abandoned when its owner is killed.
using System;
using System.Diagnostics;
using System.IO;
using System.Runtime.InteropServices;
using System.Threading;

if (args is [var inherited, var scope])
{
    using var shared = Mutex.OpenExisting(inherited, new NamedWaitHandleOptions { CurrentUserOnly = bool.Parse(scope) });
    Console.WriteLine($"child takes it at once: {shared.WaitOne(20)}");
    Console.WriteLine($"child has it: {shared.WaitOne()}");
    Thread.Sleep(Timeout.Infinite);
}

string dotnet = Path.GetFullPath(RuntimeEnvironment.GetRuntimeDirectory() + "../../../dotnet");
foreach (var (host, userOnly) in new[] { (Environment.ProcessPath, false), (dotnet, false), (dotnet, true) })
{
    string name = $"case-{Guid.NewGuid()}";
    var options = new NamedWaitHandleOptions { CurrentUserOnly = userOnly };
    using (var mutex = new Mutex(true, name, options, out bool isNew))
    {
        using var child = Process.Start(new ProcessStartInfo(host, ["exec", typeof(Program).Assembly.Location, name, $"{userOnly}"])
            { RedirectStandardOutput = true });
        Console.WriteLine($"new {isNew}; {child.StandardOutput.ReadLine()}");
        mutex.ReleaseMutex();
        Console.WriteLine($"{child.StandardOutput.ReadLine()}; parent takes it: {mutex.WaitOne(0)}");
        child.Kill();
        child.WaitForExit();
        try { mutex.WaitOne(); }
        catch (AbandonedMutexException) { Console.WriteLine("abandoned"); }
        mutex.ReleaseMutex();
    }
    Console.WriteLine($"still exists: {Mutex.TryOpenExisting(name, options, out _)}");
}
