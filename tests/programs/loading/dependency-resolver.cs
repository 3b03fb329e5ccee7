// AssemblyDependencyResolver reads a plugin's deps.json: assets for this platform, native libraries and satellites.
using System;
using System.IO;
using System.Reflection;
using System.Runtime.Loader;

string root = Directory.CreateTempSubdirectory().FullName;
string Shown(string path) => path is null ? "none" : Path.GetRelativePath(root, path);
foreach (string file in new[] { "Plugin.dll", "Portable.dll", "Stray.dll", "runtimes/unix/lib/net8.0/Portable.dll",
    "runtimes/linux-x64/native/libfast.so", "runtimes/osx/native/libfast.so", "de/Plugin.resources.dll" })
{
    Directory.CreateDirectory(Path.GetDirectoryName(Path.Join(root, file)));
    File.WriteAllText(Path.Join(root, file), "");
}

void Resolve(string plugin)
{
    try
    {
        var resolver = new AssemblyDependencyResolver(Path.Join(root, plugin));
        foreach (string name in new[] { "Plugin", "Portable", "Stray", "System.Linq", "Plugin.resources, Culture=de" })
            Console.WriteLine($"  {name}: {Shown(resolver.ResolveAssemblyToPath(new AssemblyName(name)))}");
        Console.WriteLine($"  native: {Shown(resolver.ResolveUnmanagedDllToPath("fast"))}");
    }
    catch (InvalidOperationException e)
    {
        Console.WriteLine($"  refused, naming the file: {e.Message.Contains(plugin)}");
    }
}

Console.WriteLine("without deps.json");
Resolve("Plugin.dll");
File.WriteAllText(Path.Join(root, "Plugin.deps.json"), """
    { "runtimeTarget": { "name": "net8.0" },
      "targets": { "net8.0": {
        "Plugin/1.0.0": { "runtime": { "Plugin.dll": {} }, "resources": { "de/Plugin.resources.dll": { "locale": "de" } } },
        "Portable/1.0.0": {
          "runtime": { "lib/netstandard2.0/Portable.dll": {} },
          "runtimeTargets": {
            "runtimes/unix/lib/net8.0/Portable.dll": { "rid": "unix", "assetType": "runtime" },
            "runtimes/osx/native/libfast.so": { "rid": "osx", "assetType": "native" },
            "runtimes/linux-x64/native/libfast.so": { "rid": "linux-x64", "assetType": "native" } } } } },
      "libraries": { "Plugin/1.0.0": { "type": "project", "serviceable": false, "sha512": "" },
                     "Portable/1.0.0": { "type": "package", "serviceable": true, "sha512": "" } } }
    """);
Console.WriteLine("with deps.json");
Resolve("Plugin.dll");
Console.WriteLine("with a broken one, and with no plugin");
File.WriteAllText(Path.Join(root, "Plugin.deps.json"), "{");
Resolve("Plugin.dll");
Resolve("Absent.dll");
Directory.Delete(root, recursive: true);
