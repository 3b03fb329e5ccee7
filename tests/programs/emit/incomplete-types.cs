// A TypeBuilder's type exists only once it is created: what may refer to it earlier, TypeResolve, and invalid types.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Reflection.Emit;
using static System.Reflection.Emit.OpCodes;

public interface IShape { int Sides(); }
public interface IAny { void Any<T>(); }
public abstract class Base { public abstract int Value(); public virtual void Open() { } public void Plain() { } internal virtual void Inner() { } public virtual void Any<T>() { } }

static class Program
{
    const TypeAttributes Public = TypeAttributes.Public, Struct = Public | TypeAttributes.Sealed;
    const MethodAttributes Static = MethodAttributes.Public | MethodAttributes.Static;
    const MethodAttributes Virtual = MethodAttributes.Public | MethodAttributes.Virtual;

    static ModuleBuilder NewModule(string name) =>
        AssemblyBuilder.DefineDynamicAssembly(new AssemblyName(name), AssemblyBuilderAccess.Run).DefineDynamicModule(name);

    static void Try(string label, Func<object> action)
    {
        try { Console.WriteLine($"{label}: {action() ?? "null"}"); }
        catch (Exception e) { Console.WriteLine($"{label}: {e.GetBaseException().GetType().Name} {(label is "circular constraints" or "wider result" ? "" : (e.GetBaseException() as TypeLoadException)?.TypeName)}"); }
    }

    static MethodBuilder Method(TypeBuilder type, string name, MethodAttributes flags, Type result, Type[] parameters, Action<ILGenerator> emit)
    {
        MethodBuilder method = type.DefineMethod(name, flags, result, parameters);
        emit(method.GetILGenerator());
        method.GetILGenerator().Emit(Ret);
        return method;
    }

    static void Main()
    {
        ModuleBuilder module = NewModule("Growing");
        TypeBuilder later = module.DefineType("N.Later", Public), user = module.DefineType("N.User", Public);
        ConstructorBuilder construct = later.DefineDefaultConstructor(MethodAttributes.Public);
        user.DefineField("Reference", later, FieldAttributes.Public);
        user.DefineField("Many", typeof(List<>).MakeGenericType(later), FieldAttributes.Public);
        Method(user, "Make", Static, typeof(object), [], il => il.Emit(Newobj, construct));
        Method(user, "Take", Virtual, null, [later], il => { });
        Type made = user.CreateType();
        Try("instance", () => Activator.CreateInstance(made));
        Try("field type", () => made.GetField("Reference").FieldType);
        Try("call", () => made.GetMethod("Make").Invoke(null, null));
        Try("by name", () => made.Assembly.GetType("N.Later"));
        try { made.Assembly.GetTypes(); }
        catch (ReflectionTypeLoadException e) { Console.WriteLine($"all types: {string.Join(",", e.Types.Select(t => t?.Name ?? "null"))}"); }
        later.CreateType();
        Try("field type afterwards", () => made.GetField("Reference").FieldType);
        Try("call afterwards", () => made.GetMethod("Make").Invoke(null, null));
        Try("all types afterwards", () => string.Join(",", made.Assembly.GetTypes().Select(t => t.Name)));

        Try("parent", () => module.DefineType("Child", Public, module.DefineType("Parent", Public | TypeAttributes.Abstract)).CreateType());
        Try("struct field", () =>
        {
            TypeBuilder holder = module.DefineType("Holder", Public);
            holder.DefineField("Value", module.DefineType("Value", Struct, typeof(ValueType)), FieldAttributes.Public);
            return holder.CreateType();
        });
        Try("nested before enclosing", () => module.DefineType("Outer", Public).DefineNestedType("Inner", TypeAttributes.NestedPrivate).CreateType().IsNestedPrivate);
        Try("own argument", () =>
        {
            TypeBuilder self = module.DefineType("Self", Public | TypeAttributes.Abstract);
            self.SetParent(typeof(List<>).MakeGenericType(self));
            return self.CreateType().BaseType;
        });

        var pending = new Dictionary<string, TypeBuilder>();
        ResolveEventHandler resolve = (_, e) =>
        {
            Console.WriteLine($"  resolve {e.Name} for {e.RequestingAssembly?.GetName().Name}");
            return pending.Remove(e.Name, out TypeBuilder type) ? type.CreateType().Assembly : null;
        };
        AppDomain.CurrentDomain.TypeResolve += resolve;
        TypeBuilder around = module.DefineType("N.Around", Public);
        TypeBuilder within = pending["Within"] = around.DefineNestedType("Within", TypeAttributes.NestedPublic | TypeAttributes.Sealed, typeof(ValueType));
        within.DefineField("Number", typeof(long), FieldAttributes.Public);
        around.DefineField("Value", within, FieldAttributes.Public);
        Try("nested struct on demand", () => around.CreateType().GetField("Value").FieldType);
        AppDomain.CurrentDomain.TypeResolve -= resolve;

        ModuleBuilder other = NewModule("Other");
        TypeBuilder remote = other.DefineType("Remote", Public), caller = module.DefineType("Caller", Public);
        FieldBuilder count = remote.DefineField("Count", typeof(int), FieldAttributes.Public | FieldAttributes.Static);
        MethodBuilder self = Method(remote, "Self", Static, remote, [], il => il.Emit(Ldnull));
        Method(caller, "Run", Static, typeof(int), [], il => { il.Emit(Call, self); il.Emit(Pop); il.Emit(Ldsfld, count); });
        Type calling = caller.CreateType();
        remote.CreateType().GetField("Count").SetValue(null, 12);
        Try("another assembly", () => calling.GetMethod("Run").Invoke(null, null));
        Try("references", () => string.Join(",", calling.Assembly.GetReferencedAssemblies().Select(name => name.Name).Order()));

        int serial = 0;
        void Invalid(string label, Type parent, Action<TypeBuilder> define, TypeAttributes flags = Public) => Try(label, () =>
        {
            TypeBuilder type = module.DefineType($"T{++serial}", flags, parent);
            define(type);
            type.CreateType();
            return "created";
        });
        Invalid("missing interface method", null, t => t.AddInterfaceImplementation(typeof(IShape)));
        Invalid("missing override", typeof(Base), t => { });
        Invalid("sealed parent", typeof(Version), t => { });
        Invalid("implementation is not virtual", null, t => { t.AddInterfaceImplementation(typeof(IShape)); Method(t, "Sides", MethodAttributes.Public, typeof(int), [], il => il.Emit(Ldc_I4_0)); });
        Invalid("implementation is private", null, t => { t.AddInterfaceImplementation(typeof(IShape)); Method(t, "Sides", MethodAttributes.Private | MethodAttributes.Virtual, typeof(int), [], il => il.Emit(Ldc_I4_0)); });
        Invalid("override has another result", null, t => { t.AddInterfaceImplementation(typeof(IShape)); t.DefineMethodOverride(Method(t, "Other", Virtual, typeof(long), [], il => il.Emit(Ldc_I8, 0L)), typeof(IShape).GetMethod("Sides")); });
        Invalid("override has another parameter", null, t => t.DefineMethodOverride(Method(t, "Other", Virtual, typeof(bool), [typeof(int)], il => il.Emit(Ldc_I4_0)), typeof(object).GetMethod("Equals", [typeof(object)])));
        Invalid("covariant override", null, t => { t.AddInterfaceImplementation(typeof(ICloneable)); t.DefineMethodOverride(Method(t, "Other", Virtual, typeof(string), [], il => il.Emit(Ldnull)), typeof(ICloneable).GetMethod("Clone")); });
        Invalid("wider result", null, t => t.DefineMethodOverride(Method(t, "Other", Virtual, typeof(object), [], il => il.Emit(Ldnull)), typeof(object).GetMethod("ToString")));
        Invalid("overridden twice", null, t => { foreach (string name in new[] { "A", "B" }) t.DefineMethodOverride(Method(t, name, Virtual, typeof(int), [], il => il.Emit(Ldc_I4_0)), typeof(object).GetMethod("GetHashCode")); });
        Invalid("override of a plain method", typeof(Base), t => t.DefineMethodOverride(Method(t, "X", Virtual, null, [], il => { }), typeof(Base).GetMethod("Plain")), Public | TypeAttributes.Abstract);
        Invalid("override of an internal method", typeof(Base), t => Method(t, "Inner", Virtual, null, [], il => { }), Public | TypeAttributes.Abstract);
        void Constrained(TypeBuilder type)
        {
            MethodBuilder any = type.DefineMethod("Any", Virtual);
            any.DefineGenericParameters("T")[0].SetGenericParameterAttributes(GenericParameterAttributes.ReferenceTypeConstraint);
            any.GetILGenerator().Emit(Ret);
        }
        Invalid("override adds a constraint", typeof(Base), Constrained, Public | TypeAttributes.Abstract);
        Invalid("implementation adds a constraint", null, t => { t.AddInterfaceImplementation(typeof(IAny)); Constrained(t); });
        Invalid("one slot overridden twice", typeof(Exception), t =>
        {
            foreach (Type owner in new[] { typeof(object), typeof(Exception) })
                t.DefineMethodOverride(Method(t, owner.Name, Virtual, typeof(string), [], il => il.Emit(Ldnull)), owner.GetMethod("ToString"));
        });
        Invalid("override of an override", null, t =>
        {
            MethodBuilder first = Method(t, "First", Virtual, typeof(string), [], il => il.Emit(Ldnull));
            t.DefineMethodOverride(first, typeof(object).GetMethod("ToString"));
            t.DefineMethodOverride(Method(t, "Second", Virtual, typeof(string), [], il => il.Emit(Ldnull)), first);
        });
        Invalid("unlisted interface", null, t => t.DefineMethodOverride(Method(t, "X", Virtual, typeof(int), [], il => il.Emit(Ldc_I4_0)), typeof(IShape).GetMethod("Sides")));
        Invalid("contains itself", typeof(ValueType), t => t.DefineField("Self", t, FieldAttributes.Public), Struct);
        Invalid("struct is not sealed", typeof(ValueType), t => { });
        Invalid("span in a class", null, t => t.DefineField("Span", typeof(Span<int>), FieldAttributes.Public));
        Invalid("static span", null, t => t.DefineField("Span", typeof(Span<int>), FieldAttributes.Static));
        Invalid("byref in a class", null, t => t.DefineField("Ref", typeof(int).MakeByRefType(), FieldAttributes.Public));
        Invalid("no offset", null, t => t.DefineField("X", typeof(int), FieldAttributes.Public), Public | TypeAttributes.ExplicitLayout);
        Invalid("enum without a value", typeof(Enum), t => { }, Struct);
        Invalid("enum with a method", typeof(Enum), t => { t.DefineField("value__", typeof(int), FieldAttributes.Public); Method(t, "M", Static, null, [], il => { }); }, Struct);
        Invalid("enum with two values", typeof(Enum), t => { t.DefineField("value__", typeof(int), FieldAttributes.Public); t.DefineField("other", typeof(int), FieldAttributes.Public); }, Struct);
        Invalid("field in an interface", null, t => t.DefineField("X", typeof(int), FieldAttributes.Public), Public | TypeAttributes.Interface | TypeAttributes.Abstract);
        Invalid("delegate is not sealed", typeof(MulticastDelegate), t => t.DefineConstructor(MethodAttributes.Public, CallingConventions.Standard, [typeof(object), typeof(nint)]).SetImplementationFlags(MethodImplAttributes.Runtime));
        Invalid("runtime method in a class", null, t => t.DefineMethod("M", Static).SetImplementationFlags(MethodImplAttributes.Runtime));
        Invalid("synchronized method in a struct", typeof(ValueType), t => Method(t, "M", MethodAttributes.Public, null, [], il => { }).SetImplementationFlags(MethodImplAttributes.Synchronized), Struct);
        Invalid("same method twice", null, t => { for (int i = 0; i < 2; i++) Method(t, "M", Static, null, [], il => { }); });
        Invalid("variance misused", null, t =>
        {
            GenericTypeParameterBuilder parameter = t.DefineGenericParameters("T")[0];
            parameter.SetGenericParameterAttributes(GenericParameterAttributes.Covariant);
            t.DefineMethod("Put", Virtual | MethodAttributes.Abstract, null, [parameter]);
        }, Public | TypeAttributes.Interface | TypeAttributes.Abstract);
        Invalid("circular constraints", null, t => { var p = t.DefineGenericParameters("A", "B"); p[0].SetBaseTypeConstraint(p[1]); p[1].SetBaseTypeConstraint(p[0]); });
        Invalid("generic explicit layout", typeof(ValueType), t => t.DefineGenericParameters("A"), Struct | TypeAttributes.ExplicitLayout);
    }
}
