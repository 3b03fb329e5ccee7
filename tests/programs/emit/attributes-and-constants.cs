// What reflection reads back from emitted metadata: pseudo-attributes, constants, accessors, modifiers, names, bodies.
using System;
using System.Linq;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Loader;
using static System.Reflection.Emit.OpCodes;

public class NoteAttribute(object value) : Attribute { public object Value => value; public Type Kind { get; set; } }

static class Program
{
    const BindingFlags All = BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.Instance | BindingFlags.Static | BindingFlags.DeclaredOnly;
    const MethodAttributes Static = MethodAttributes.Public | MethodAttributes.Static;

    static CustomAttributeBuilder Of<T>(object[] arguments, params (string Name, object Value)[] fields) =>
        new(typeof(T).GetConstructor([.. arguments.Select(a => a.GetType())]), arguments,
            [.. fields.Select(f => typeof(T).GetField(f.Name))], [.. fields.Select(f => f.Value)]);

    static void Show(string label, object flags, System.Collections.Generic.IEnumerable<CustomAttributeData> attributes) =>
        Console.WriteLine($"{label} [{flags}] {string.Join(" ", attributes).Replace("System.Runtime.InteropServices.", "")}");

    static void Describe(Type type)
    {
        Show($"{type.FullName} {type.MetadataToken:x}", type.Attributes, type.CustomAttributes);
        foreach (FieldInfo field in type.GetFields(All))
            Show($"  {field} {(field.IsLiteral ? field.GetRawConstantValue() ?? "null" : "")}", field.Attributes, field.CustomAttributes);
        foreach (PropertyInfo property in type.GetProperties(All))
            Show($"  {property} {string.Join("/", property.GetAccessors(true).Select(a => a.Name))}", property.Attributes, property.CustomAttributes);
        foreach (EventInfo e in type.GetEvents(All))
            Show($"  {e.Name} {e.AddMethod.Name} {e.RaiseMethod.Name} {e.GetOtherMethods().Length}", e.Attributes, e.CustomAttributes);
        foreach (MethodBase method in type.GetMethods(All).Concat<MethodBase>(type.GetConstructors(All)))
        {
            Show($"  {method} {method.MetadataToken:x}", $"{method.Attributes}; {(int)method.MethodImplementationFlags:x}", method.CustomAttributes);
            foreach (ParameterInfo parameter in method.GetParameters().Where(p => p.Name != null))
                Show($"    {parameter} = {parameter.RawDefaultValue}", parameter.Attributes, parameter.CustomAttributes);
        }
    }

    static void Main()
    {
        var assembly = AssemblyBuilder.DefineDynamicAssembly(new AssemblyName("Described, Version=1.2.3.4, Culture=de"), AssemblyBuilderAccess.Run);
        ModuleBuilder module = assembly.DefineDynamicModule("Described");
        // Attributes name types by string, and a name never binds to a dynamic assembly by itself.
        AppDomain.CurrentDomain.AssemblyResolve += (_, e) => e.Name == assembly.FullName ? assembly : null;

        TypeBuilder record = module.DefineType("Interop.Record", TypeAttributes.Public | TypeAttributes.Sealed, typeof(ValueType));
        record.SetCustomAttribute(Of<StructLayoutAttribute>([LayoutKind.Explicit], ("Pack", 2), ("Size", 40), ("CharSet", CharSet.Unicode)));
        record.SetCustomAttribute(Of<SerializableAttribute>([]));
        FieldBuilder text = record.DefineField("Text", typeof(string), FieldAttributes.Public);
        text.SetCustomAttribute(Of<FieldOffsetAttribute>([8]));
        text.SetCustomAttribute(Of<MarshalAsAttribute>([UnmanagedType.ByValTStr], ("SizeConst", 200)));
        FieldBuilder flag = record.DefineField("Flag", typeof(bool), [typeof(IsVolatile)], [typeof(IsConst), typeof(IsLong)], FieldAttributes.Public);
        flag.SetOffset(1);
        flag.SetCustomAttribute(Of<MarshalAsAttribute>([(short)UnmanagedType.U1]));
        flag.SetCustomAttribute(Of<NonSerializedAttribute>([]));
        flag.SetCustomAttribute(Of<SpecialNameAttribute>([]));
        Type created = record.CreateType();
        Describe(created);
        Console.WriteLine($"marshals to {Marshal.SizeOf(created)}, pack {created.StructLayoutAttribute.Pack}, modifiers " +
            string.Join(",", created.GetField("Flag").GetOptionalCustomModifiers().Concat(created.GetField("Flag").GetRequiredCustomModifiers()).Select(m => m.Name)));

        TypeBuilder native = module.DefineType("Interop.Native", TypeAttributes.Public);
        MethodBuilder length = native.DefineMethod("Length", Static | MethodAttributes.PinvokeImpl, typeof(nint), [typeof(string)]);
        length.SetCustomAttribute(Of<DllImportAttribute>(["libc"], ("EntryPoint", "strlen"), ("SetLastError", true), ("CallingConvention", CallingConvention.Cdecl), ("BestFitMapping", false)));
        length.DefineParameter(1, ParameterAttributes.None, "text").SetCustomAttribute(Of<MarshalAsAttribute>([UnmanagedType.LPUTF8Str]));
        MethodBuilder fill = native.DefinePInvokeMethod("Fill", "libc", "memset", Static, CallingConventions.Standard, null,
            [typeof(byte[]), typeof(int), typeof(nint)], CallingConvention.Winapi, CharSet.Auto);
        fill.SetCustomAttribute(Of<PreserveSigAttribute>([]));
        fill.DefineParameter(3, ParameterAttributes.In, "count").SetCustomAttribute(Of<OptionalAttribute>([]));
        ParameterBuilder bytes = fill.DefineParameter(1, ParameterAttributes.None, "bytes");
        bytes.SetCustomAttribute(Of<MarshalAsAttribute>([UnmanagedType.LPArray], ("SizeParamIndex", (short)2), ("ArraySubType", UnmanagedType.U1)));
        bytes.SetCustomAttribute(Of<OutAttribute>([]));
        fill.DefineParameter(2, ParameterAttributes.Optional, "value").SetConstant(7);
        created = native.CreateType();
        Describe(created);
        byte[] buffer = new byte[3];
        created.GetMethod("Fill").Invoke(null, [buffer, Type.Missing, (nint)2]);
        Console.WriteLine($"calls: {created.GetMethod("Length").Invoke(null, ["añb"])} {string.Join(",", buffer)}");

        EnumBuilder colours = module.DefineEnum("Colours", TypeAttributes.Public, typeof(ushort));
        colours.DefineLiteral("Red", (ushort)40000);
        colours.SetCustomAttribute(Of<FlagsAttribute>([]));
        Type colour = colours.CreateType();
        Describe(colour);

        TypeBuilder odd = module.DefineType("Odd.Name+With,Marks[]", TypeAttributes.Public);
        foreach (object value in new object[] { true, 'é', (sbyte)-1, 1L << 40, 1.5f, -2.25, "", "text", DayOfWeek.Friday, null, Enum.ToObject(colour, 40000) })
            odd.DefineField($"Constant{value?.GetType().Name}{value as string}", value?.GetType() ?? typeof(object), FieldAttributes.Public | FieldAttributes.Static | FieldAttributes.Literal).SetConstant(value);
        MethodBuilder body = odd.DefineMethod("Body", Static, typeof(int), []);
        body.SetCustomAttribute(Of<MethodImplAttribute>([MethodImplOptions.NoInlining | MethodImplOptions.Synchronized]));
        foreach (CustomAttributeBuilder invalid in new[] { Of<SerializableAttribute>([]), Of<DllImportAttribute>([""]), Of<MarshalAsAttribute>([UnmanagedType.I4]) })
        {
            try { body.SetCustomAttribute(invalid); }
            catch (Exception e) { Console.WriteLine($"invalid on a method: {e.GetType().Name}"); }
        }
        body.SetCustomAttribute(new(typeof(NoteAttribute).GetConstructors()[0], [Enum.ToObject(colour, 40000)], [typeof(NoteAttribute).GetProperty("Kind")], [colour.MakeArrayType()]));
        ILGenerator il = body.GetILGenerator();
        il.DeclareLocal(typeof(byte).MakeByRefType(), pinned: true);
        il.BeginExceptionBlock();
        il.Emit(Ldstr, "a literal");
        il.Emit(Pop);
        il.ThrowException(typeof(FormatException));
        il.BeginExceptFilterBlock();
        il.Emit(Pop);
        il.Emit(Ldc_I4_0);
        il.BeginCatchBlock(null);
        il.BeginCatchBlock(typeof(FormatException));
        il.EndExceptionBlock();
        il.Emit(Ldc_I4_5);
        il.Emit(Ret);
        PropertyBuilder five = odd.DefineProperty("Five", PropertyAttributes.None, typeof(int), []);
        MethodBuilder getter = odd.DefineMethod("get_Five", Static, typeof(int), []);
        getter.GetILGenerator().Emit(Jmp, body);
        five.SetConstant(5);
        five.SetGetMethod(getter);
        five.SetCustomAttribute(Of<SpecialNameAttribute>([]));
        EventBuilder changed = odd.DefineEvent("Changed", EventAttributes.None, typeof(Action<int>));
        changed.SetAddOnMethod(body);
        changed.SetRaiseMethod(body);
        changed.AddOtherMethod(body);
        created = odd.CreateType();
        Describe(created);
        MethodBody read = created.GetMethod("Body").GetMethodBody();
        Console.WriteLine($"body: {Convert.ToHexString(read.GetILAsByteArray())} {read.MaxStackSize} {read.InitLocals} {read.LocalVariables[0]} {read.LocalSignatureMetadataToken:x}");
        foreach (ExceptionHandlingClause clause in read.ExceptionHandlingClauses) Console.WriteLine($"  {clause}");
        Console.WriteLine($"{created.Module.ResolveString(BitConverter.ToInt32(read.GetILAsByteArray(), 1))}, {created.GetProperty("Five").GetValue(null)}, " +
            $"{created.GetProperty("Five").GetConstantValue()}, {created.GetMethod("Body").GetCustomAttribute<NoteAttribute>().Value}, {created.Assembly.GetType(created.FullName) == created}");

        ModuleBuilder second = AssemblyBuilder.DefineDynamicAssembly(new AssemblyName("Second"), AssemblyBuilderAccess.RunAndCollect).DefineDynamicModule("Second");
        Type derived = second.DefineType("Derived", TypeAttributes.Public, created).CreateType();
        Console.WriteLine($"{Activator.CreateInstance(derived).GetType().BaseType.Name}, collectible {derived.IsCollectible} {derived.Assembly.IsCollectible}, in {AssemblyLoadContext.GetLoadContext(derived.Assembly).Name}");
        try { module.DefineType("Lasting", TypeAttributes.Public, derived); }
        catch (NotSupportedException e) { Console.WriteLine(e.Message); }

        Console.WriteLine($"globals before: {created.Module.GetMethods().Length} {created.Module.GetField("Zeros") == null}");
        module.DefineUninitializedData("Zeros", 24, FieldAttributes.Public);
        module.DefineGlobalMethod("Global", Static, null, []).GetILGenerator().Emit(Ret);
        module.CreateGlobalFunctions();
        Console.WriteLine($"globals after: {created.Module.GetMethods().Single()} {created.Module.GetField("Zeros")} {created.Module.GetField("Zeros").Attributes}");

        assembly.SetCustomAttribute(Of<AssemblyTitleAttribute>(["A title"]));
        module.SetCustomAttribute(Of<CLSCompliantAttribute>([true]));
        Show(created.Assembly.FullName, $"{created.Assembly.IsDynamic} '{created.Assembly.Location}' {assembly.EntryPoint == null} {assembly.GetName().Flags}", assembly.CustomAttributes);
        Show($"{created.Module.Name} {created.Module.ScopeName}", created.Module.MDStreamVersion, module.CustomAttributes);
        foreach (Action resource in new Action[] { () => assembly.GetManifestResourceNames(), () => created.Assembly.GetManifestResourceNames(), () => created.Assembly.GetManifestResourceStream("x"), () => created.Assembly.GetExportedTypes() })
        {
            try { resource(); Console.WriteLine("allowed"); }
            catch (NotSupportedException) { Console.WriteLine("not supported"); }
        }
    }
}
