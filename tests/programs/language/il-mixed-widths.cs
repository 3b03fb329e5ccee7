// An int32 that meets a native int is widened: with zeros by some unsigned instructions, unless it is a constant.
using System;
using System.Linq;
using System.Reflection.Emit;
using static System.Reflection.Emit.OpCodes;

static class Program
{
    static string Evaluate(OpCode operation, nint wide, int narrow, bool isConstant)
    {
        var method = new DynamicMethod("Mixed", typeof(long), [typeof(nint), typeof(int)]);
        ILGenerator il = method.GetILGenerator();
        il.Emit(Ldarg_0);
        if (isConstant) il.Emit(Ldc_I4, narrow);
        else il.Emit(Ldarg_1);
        if (operation.FlowControl == FlowControl.Cond_Branch)
        {
            Label taken = il.DefineLabel();
            il.Emit(operation, taken);
            il.Emit(Ldc_I8, 0L);
            il.Emit(Ret);
            il.MarkLabel(taken);
            il.Emit(Ldc_I4_1);
        }
        else il.Emit(operation);
        il.Emit(Conv_I8);
        il.Emit(Ret);
        try { return method.CreateDelegate<Func<nint, int, long>>()(wide, narrow).ToString("x"); }
        catch (OverflowException) { return "overflow"; }
    }

    static void Main()
    {
        long[] wides = [-1, uint.MaxValue, 1L << 32];
        OpCode[] operations = [Add, Div_Un, Rem_Un, And, Add_Ovf_Un, Sub_Ovf_Un, Mul_Ovf_Un, Ceq, Cgt_Un, Clt_Un, Beq, Bne_Un, Bge_Un, Blt_Un];
        foreach (OpCode operation in operations)
        {
            foreach (bool isConstant in new[] { false, true })
            {
                var results = wides.Select(wide => Evaluate(operation, (nint)wide, -1, isConstant));
                Console.WriteLine($"{operation}, {(isConstant ? "constant" : "variable")}: {string.Join(" ", results)}");
            }
        }
    }
}
