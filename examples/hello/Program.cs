Console.WriteLine($"Hello from {Path.GetFileName(Environment.ProcessPath)}, on .NET {Environment.Version}.");

// This loop starts in baseline code, and moves to optimized code while it runs.
int count = 0;
for (int n = 2; n < Primes.Limit; n++)
{
    if (Primes.Contains(n))
        count++;
}
Console.WriteLine($"There are {count} primes below {Primes.Limit}.");

static class Primes
{
    public const int Limit = 2_000_000;

    static Primes() => Console.WriteLine("The type Primes is initialized at its first use.");

    public static bool Contains(int n)
    {
        for (int divisor = 2; divisor * divisor <= n; divisor++)
        {
            if (n % divisor == 0)
                return false;
        }
        return true;
    }
}
