// Threads add types to one module while others compile, run and reflect on what it has already.
using System;
using System.Linq;
using System.Reflection;
using System.Reflection.Emit;
using System.Threading.Tasks;
using static System.Reflection.Emit.OpCodes;

ModuleBuilder module = AssemblyBuilder.DefineDynamicAssembly(new AssemblyName("Shared"), AssemblyBuilderAccess.Run).DefineDynamicModule("Shared");

long Grow(int thread)
{
    long total = 0;
    MethodInfo previous = typeof(Math).GetMethod("Abs", [typeof(int)]);
    for (int i = 0; i < 150; i++)
    {
        TypeBuilder type = module.DefineType($"Thread{thread}.Type{i}", TypeAttributes.Public);
        type.DefineField($"Field{thread}_{i}", typeof(Tuple<,>).MakeGenericType(type, typeof(int)), FieldAttributes.Public);
        ILGenerator il = type.DefineMethod("Run", MethodAttributes.Public | MethodAttributes.Static, typeof(int), [typeof(int)]).GetILGenerator();
        il.Emit(Ldarg_0);
        il.Emit(Call, previous);
        il.Emit(Ldstr, new string('x', i) + thread);
        il.Emit(Call, typeof(string).GetMethod("get_Length"));
        il.Emit(Add);
        il.Emit(Ret);
        Type made = type.CreateType();
        previous = made.GetMethod("Run");
        var run = previous.CreateDelegate<Func<int, int>>();
        for (int call = 0; call < 200; call++) total += run(call);
        total += made.Assembly.GetType($"Thread{thread}.Type{i / 2}").GetFields().Single().FieldType.GenericTypeArguments[0].Name.Length;
    }
    return total;
}

var workers = Enumerable.Range(0, 4).Select(thread => Task.Factory.StartNew(() => Grow(thread), TaskCreationOptions.LongRunning)).ToArray();
Console.WriteLine($"{string.Join(" ", workers.Select(worker => worker.Result))}, {module.GetTypes().Length} types");

// More rows than an index of two bytes can name.
TypeBuilder wide = null;
for (int i = 0; i < 70_000; i++)
{
    if (i % 10_000 == 0) wide = module.DefineType($"Wide{i}", TypeAttributes.Public);
    wide.DefineField($"F{i}", typeof(int), FieldAttributes.Public | FieldAttributes.Static | FieldAttributes.Literal).SetConstant(i);
}
Console.WriteLine(wide.CreateType().GetField("F69999").GetRawConstantValue());
