// Larger users of Reflection.Emit: compiled XSLT, data contracts, Text.Json, generic proxies, and saved assemblies.
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.Serialization;
using System.Runtime.Serialization.Json;
using System.Text;
using System.Text.Json;
using System.Xml;
using System.Xml.Xsl;

[DataContract]
public class Order
{
    [DataMember] int id = 7;
    [DataMember] public Dictionary<string, decimal?> Lines { get; set; } = new() { ["bolt"] = 1.5m, ["nut"] = null };
    [DataMember] public (DayOfWeek, long) Due { get; set; } = (DayOfWeek.Friday, 3);
}

interface IStore<TKey>
{
    TValue Get<TValue>(TKey key, ref int hits, out string note) where TValue : IComparable<TValue>, new();
    event Action Changed;
    int this[in long index] { get; }
}

class Recorder : DispatchProxy
{
    protected override object Invoke(MethodInfo method, object[] arguments)
    {
        Console.WriteLine($"  {method}");
        if (arguments.Length == 3) (arguments[1], arguments[2]) = ((int)arguments[1] + 1, "noted");
        return method.ReturnType == typeof(void) ? null : 42;
    }
}

static class Program
{
    const string Stylesheet = """
        <xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
          <xsl:output method="text"/>
          <xsl:key name="by-kind" match="part" use="@kind"/>
          <xsl:param name="rate" select="1"/>
          <xsl:template match="/">
            <xsl:for-each select="//part[generate-id() = generate-id(key('by-kind', @kind)[1])]">
              <xsl:sort select="@kind" order="descending"/>
              <xsl:value-of select="concat(@kind, '=', format-number(sum(key('by-kind', @kind)) * $rate, '#.00'), ' ')"/>
            </xsl:for-each>
            <xsl:call-template name="count"><xsl:with-param name="n" select="20000"/></xsl:call-template>
          </xsl:template>
          <xsl:template name="count">
            <xsl:param name="n"/>
            <xsl:if test="$n mod 5000 = 0"><xsl:number value="$n div 5000 + 1" format="I "/></xsl:if>
            <xsl:if test="$n > 0"><xsl:call-template name="count"><xsl:with-param name="n" select="$n - 1"/></xsl:call-template></xsl:if>
          </xsl:template>
        </xsl:stylesheet>
        """;

    static XmlReader Read(string text) => XmlReader.Create(new StringReader(text));

    static void Main()
    {
        foreach (bool debug in new[] { false, true })
        {
            var transform = new XslCompiledTransform(debug);
            transform.Load(Read(debug ? Stylesheet.Replace("20000", "50") : Stylesheet));
            var parameters = new XsltArgumentList();
            parameters.AddParam("rate", "", 2.5);
            transform.Transform(Read("<parts><part kind='a'>1</part><part kind='b'>2</part><part kind='a'>4</part></parts>"), parameters, Console.Out);
            Console.WriteLine();
        }

        foreach (XmlObjectSerializer serializer in new XmlObjectSerializer[] { new DataContractSerializer(typeof(Order)), new DataContractJsonSerializer(typeof(Order)) })
        {
            var stream = new MemoryStream();
            serializer.WriteObject(stream, new Order());
            Console.WriteLine(Encoding.UTF8.GetString(stream.ToArray()));
            stream.Position = 0;
            Console.WriteLine(JsonSerializer.Serialize((Order)serializer.ReadObject(stream), new JsonSerializerOptions { IncludeFields = true }));
        }

        IStore<Guid> store = DispatchProxy.Create<IStore<Guid>, Recorder>();
        int hits = 1;
        store.Changed += () => { };
        Console.WriteLine($"proxy: {store.Get<int>(Guid.Empty, ref hits, out string note)} {hits} {note} {store[5]}");

        var saved = new PersistedAssemblyBuilder(new AssemblyName("Saved"), typeof(object).Assembly);
        TypeBuilder type = saved.DefineDynamicModule("Saved").DefineType("Answer", TypeAttributes.Public);
        ILGenerator il = type.DefineMethod("ToString", MethodAttributes.Public | MethodAttributes.Virtual, typeof(string), []).GetILGenerator();
        il.Emit(OpCodes.Ldstr, "saved and loaded");
        il.Emit(OpCodes.Ret);
        type.CreateType();
        var image = new MemoryStream();
        saved.Save(image);
        Console.WriteLine(Assembly.Load(image.ToArray()).CreateInstance("Answer"));
    }
}
