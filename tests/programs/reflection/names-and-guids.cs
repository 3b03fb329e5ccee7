// Look-up that ignores case, beyond ASCII too, and the GUIDs of types.
using System;
using System.Collections.Generic;
using System.Reflection;
using System.Runtime.InteropServices;

[assembly: AssemblyVersion("3.1.4.1")]
[assembly: TypeMapAssociation<Größe>(typeof(List<int[]>), typeof(string))]
[assembly: TypeMapAssociation<Größe>(typeof(Größe.Ωmega), typeof(long))]

const BindingFlags Any = BindingFlags.IgnoreCase | BindingFlags.Public | BindingFlags.Static;
foreach (string name in new[] { "été", "ÉTÉ", "ETE", "СЛОВО", "plain", "plaın" })
    Console.WriteLine($"{name}: {typeof(Größe).GetMember(name, Any).Length}");
foreach (string name in new[] { "GRÖßE", "größe+ωMEGA", "GRÖSSE" })
    Console.WriteLine($"{name}: {Type.GetType(name, false, true)}");
Console.WriteLine(Delegate.CreateDelegate(typeof(Func<int>), typeof(Größe), "éTÉ", true).DynamicInvoke());

foreach (Type type in new[] { typeof(Größe), typeof(Größe.Ωmega), typeof(Some.Named), typeof(int[]), typeof(Version) })
    Console.WriteLine($"{type}: {type.GUID}");

var proxies = TypeMapping.GetOrCreateProxyTypeMapping<Größe>();
Console.WriteLine($"{proxies[typeof(List<int[]>)]} {proxies[typeof(Größe.Ωmega)]} {proxies.TryGetValue(typeof(int), out _)}");

class Größe
{
    public static int Été() => 1;
    public static int Слово, Plain;
    public struct Ωmega;
}

namespace Some
{
    [Guid("0f8e6a52-91c4-4d37-b8a0-63d5c27e14f9")] class Named;
}
