// Calls every method of the x86 classes up to x86-64-v3 on edge cases and seeded values, and prints a digest of the
// results, the memory and the exceptions. A generated caller passes the immediate as a constant, another as a variable,
// and a third goes through the method's own entry point, as delegates and reflection do.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.InteropServices;
using System.Runtime.Intrinsics;
using System.Runtime.Intrinsics.X86;

static unsafe class Program
{
    // Arguments and results lie 32 bytes apart.
    delegate void Caller(byte* arguments, byte* results);

    const int Width = 32, MemorySize = 256, Rounds = 48;
    static readonly byte[] Immediates = [0, 1, 2, 7, 8, 15, 16, 17, 0x1B, 31, 32, 0x4E, 0x83, 0xB1, 0xD8, 0xFF];
    static readonly byte[] Scales = [1, 2, 4, 8];
    // dotnet's optimizer gets a variable mode wrong, and the upper lanes of a scalar comparison that always holds or never.
    static readonly byte[] Modes = [.. Enumerable.Range(0, 32).Where(mode => (mode & 11) != 11).Select(mode => (byte)mode)];
    static readonly double[] Specials =
    [
        0, -0.0, 1, -1, 0.5, -0.5, 1.5, 2.5, -2.5, 1e-40, 5e-324, 2147483647, 2147483648, -2147483649, 9.3e18, -9.3e18,
        3e38, 1e308, double.PositiveInfinity, double.NegativeInfinity,
    ];

    static readonly byte* arguments = (byte*)NativeMemory.AlignedAlloc(8 * Width, Width);
    static readonly byte* results = (byte*)NativeMemory.AlignedAlloc(32 * Width, Width);
    static readonly byte* memory = (byte*)NativeMemory.AlignedAlloc(MemorySize, Width);
    static ulong seed, digest;

    static ulong Next()
    {
        ulong bits = seed += 0x9E3779B97F4A7C15;
        bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
        return bits ^ bits >> 27;
    }

    static void Absorb(ulong word) => digest = ulong.RotateLeft((digest ^ word) * 0x100000001B3, 29);

    static void Absorb(byte* bytes, int count)
    {
        for (int at = 0; at < count; at += 8)
            Absorb(*(ulong*)(bytes + at));
    }

    static Type LaneOf(Type type) => type.IsPointer ? type.GetElementType() : type.IsGenericType ? type.GenericTypeArguments[0] : type;

    static int SizeOf(Type lane) => lane.IsEnum || lane == typeof(void) ? 1 : Marshal.SizeOf(lane);

    // Which of several NaNs an operation yields is left open, so only one operand has any, and it is the processor's own.
    static void FillFloats(byte* to, int count, int size, int round, bool mayHoldNaN)
    {
        for (int at = 0; at < count; at += size)
        {
            double value = round % 3 == 0 ? (long)Next() / 1e15 : Specials[Next() % (round % 3 == 1 ? 5u : 20u)];
            value = mayHoldNaN && Next() % 3 == 0 ? double.NaN : value;
            if (size == 4) *(float*)(to + at) = (float)value;
            else *(double*)(to + at) = value;
        }
    }

    static void FillIntegers(byte* to, int count, int size, int round)
    {
        ulong sign = 1UL << 8 * size - 1;
        for (int at = 0; at < count; at += size)
        {
            ulong value = (round % 4) switch
            {
                0 => Next(),
                1 => (Next() % 2 * sign) + Next() % 3 - 1,
                2 => Next() % 70,
                _ => at % 8 == 0 && size < 8 ? Next() % 20 : size == 8 ? Next() >> (int)(Next() % 64) : 0,
            };
            Buffer.MemoryCopy(&value, to + at, size, size);
        }
    }

    static void Fill(byte* to, int count, Type lane, int round, bool mayHoldNaN)
    {
        if (lane == typeof(float) || lane == typeof(double)) FillFloats(to, count, SizeOf(lane), round, mayHoldNaN);
        else FillIntegers(to, count, SizeOf(lane), round);
    }

    static bool IsImmediate(ParameterInfo parameter) =>
        parameter.CustomAttributes.Any(attribute => attribute.AttributeType.Name == "ConstantExpectedAttribute");

    static void Prepare(ParameterInfo[] parameters, bool isGather, int round)
    {
        NativeMemory.Clear(results, 32 * Width);
        NativeMemory.Clear(memory, MemorySize);
        foreach (ParameterInfo parameter in parameters)
        {
            byte* argument = arguments + Width * parameter.Position;
            Type lane = LaneOf(parameter.ParameterType);
            bool mayHoldNaN = round % 5 == parameter.Position;
            if (parameter.ParameterType.IsPointer)
            {
                Fill(memory, MemorySize, lane, round, mayHoldNaN);
                *(byte**)argument = memory + MemorySize / 2;
            }
            else if (isGather && parameter.Name == "index")
            {
                for (int at = 0, size = SizeOf(lane); at < Width; at += size)
                {
                    long index = (long)(Next() % 24) - 12;
                    Buffer.MemoryCopy(&index, argument + at, size, size);
                }
            }
            else
            {
                Fill(argument, Width, lane, round, mayHoldNaN);
            }
        }
    }

    // With constants, the method is called once for each. A protected caller catches in the frame of the call.
    static Caller Generate(MethodInfo method, byte[] constants = null, bool indirect = false, bool isProtected = false)
    {
        var caller = new DynamicMethod("Call" + method.Name, typeof(void), [typeof(byte*), typeof(byte*)], typeof(Program), true);
        ILGenerator il = caller.GetILGenerator();
        Type[] types = [.. method.GetParameters().Select(parameter => parameter.ParameterType)];
        void Address(OpCode buffer, int index)
        {
            il.Emit(buffer);
            il.Emit(OpCodes.Ldc_I4, Width * index);
            il.Emit(OpCodes.Add);
        }

        if (isProtected) il.BeginExceptionBlock();
        for (int call = 0; call < (constants?.Length ?? 1); call++)
        {
            if (method.ReturnType != typeof(void)) Address(OpCodes.Ldarg_1, call);
            for (int index = 0; index < types.Length - (constants != null ? 1 : 0); index++)
            {
                Address(OpCodes.Ldarg_0, index);
                il.Emit(OpCodes.Ldobj, types[index].IsPointer ? typeof(nint) : types[index]);
            }
            if (constants != null) il.Emit(OpCodes.Ldc_I4, (int)constants[call]);
            il.Emit(indirect ? OpCodes.Ldftn : OpCodes.Call, method);
            if (indirect) il.EmitCalli(OpCodes.Calli, CallingConventions.Standard, method.ReturnType, types, null);
            if (method.ReturnType != typeof(void)) il.Emit(OpCodes.Stobj, method.ReturnType);
        }
        if (isProtected)
        {
            il.BeginCatchBlock(typeof(NullReferenceException));
            il.Emit(OpCodes.Pop);
            il.Emit(OpCodes.Ldarg_1);
            il.Emit(OpCodes.Ldc_I4, 0xCA7C4);
            il.Emit(OpCodes.Stind_I4);
            il.EndExceptionBlock();
        }
        il.Emit(OpCodes.Ret);
        return caller.CreateDelegate<Caller>();
    }

    static void Run(Caller caller, int resultCount = 1)
    {
        try { caller(arguments, results); }
        catch (Exception error) { Absorb((ulong)error.GetType().Name.Sum(letter => letter)); }
        Absorb(results, resultCount * Width);
        Absorb(memory, MemorySize);
    }

    // A mask of zeros spares a null pointer, except for MaskMove, where processors differ.
    static void CheckNull(MethodInfo method, ParameterInfo[] parameters, ParameterInfo pointer, bool isGather)
    {
        Caller caller = Generate(method, isGather ? [4] : null, isProtected: true);
        foreach (byte mask in method.Name == "MaskMove" ? [0xFF] : (byte[])[0xFF, 0])
        {
            Prepare(parameters, false, 2);
            foreach (ParameterInfo parameter in parameters.Where(parameter => parameter.Name is "mask" or "index"))
                NativeMemory.Fill(arguments + Width * parameter.Position, Width, parameter.Name == "mask" ? mask : (byte)0);
            *(byte**)(arguments + Width * pointer.Position) = null;
            Run(caller);
        }
    }

    static void Check(MethodInfo method)
    {
        ParameterInfo[] parameters = method.GetParameters();
        bool isGather = method.Name.StartsWith("Gather"), hasImmediate = parameters.Any(IsImmediate);
        bool hasMode = parameters.Any(parameter => parameter.ParameterType == typeof(FloatComparisonMode));
        Caller direct = Generate(method, indirect: hasMode);
        byte[] constants = isGather ? Scales : hasMode ? Modes : Immediates;
        Caller other = hasImmediate ? Generate(method, constants) : Generate(method, indirect: true);
        for (int round = 0; round < (hasImmediate ? 256 : Rounds); round++)
        {
            Prepare(parameters, isGather, round);
            if (hasImmediate) arguments[Width * (parameters.Length - 1)] = (byte)(round % (isGather ? 10 : hasMode ? 36 : 256));
            Run(direct);
            if (round < Rounds) Run(other, hasImmediate ? constants.Length : 1);
        }
        if (parameters.FirstOrDefault(parameter => parameter.ParameterType.IsPointer) is { } pointer)
            CheckNull(method, parameters, pointer, isGather);
    }

    static IEnumerable<MethodInfo> MethodsOf(Type type) =>
        type.GetMethods(BindingFlags.Public | BindingFlags.Static | BindingFlags.DeclaredOnly)
            .Where(method => method.Name is not ("get_IsSupported" or "CpuId"))
            .OrderBy(method => method.ToString(), StringComparer.Ordinal);

    static bool Refuses(MethodInfo method)
    {
        try { method.Invoke(null, new object[method.GetParameters().Length]); }
        catch (TargetInvocationException error) { return error.InnerException is PlatformNotSupportedException; }
        return false;
    }

    // Which of the later sets a runtime supports is its own affair.
    static bool UnsupportedSetsRefuse() =>
        typeof(Sse).Assembly.GetExportedTypes()
            .Where(type => type.Namespace == typeof(Sse).Namespace && type.GetProperty("IsSupported")?.GetValue(null) is false)
            .SelectMany(type => MethodsOf(type).Take(3))
            .All(Refuses);

    static void Main()
    {
        Type[] classes =
        [
            typeof(X86Base), typeof(Sse), typeof(Sse2), typeof(Sse3), typeof(Ssse3), typeof(Sse41), typeof(Sse42), typeof(Popcnt),
            typeof(Avx), typeof(Avx2), typeof(Fma), typeof(Bmi1), typeof(Bmi2), typeof(Lzcnt), typeof(Aes), typeof(Pclmulqdq),
        ];
        foreach (Type type in classes.SelectMany(type => (Type[])[type, type.GetNestedType("X64")]))
        {
            string name = type.FullName[(type.Namespace.Length + 1)..];
            Console.WriteLine($"{name}.IsSupported: {type.GetProperty("IsSupported").GetValue(null)}");
            foreach (var overloads in MethodsOf(type).GroupBy(method => method.Name))
            {
                Console.Write($"{name}.{overloads.Key}:");
                foreach (MethodInfo method in overloads)
                {
                    seed = digest = 0;
                    Check(method);
                    Console.Write($" {(uint)(digest ^ digest >> 32):x8}");
                }
                Console.WriteLine();
            }
        }
        Console.WriteLine($"vendor: {X86Base.CpuId(0, 0).Ebx:x}, {X86Base.CpuId(0, 0).Edx:x}, {X86Base.CpuId(0, 0).Ecx:x}");
        Console.WriteLine($"unsupported sets refuse: {UnsupportedSetsRefuse()}");
        MethodInfo shuffle = typeof(Sse2).GetMethod("Shuffle", [typeof(Vector128<int>), typeof(byte)]);
        Console.WriteLine($"reflection: {shuffle.Invoke(null, [Vector128<int>.Indices, (byte)0x1B])}");
        try { Avx.Compare(Vector128<float>.One, Vector128<float>.Zero, (FloatComparisonMode)32); }
        catch (Exception error) { Console.WriteLine($"no such comparison: {error.GetType().Name}"); }
    }
}
