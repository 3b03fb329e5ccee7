// Holds ten million live objects, of four types in a shuffled order, until its input ends.
using System;

class Order { public object Next; }
class Line : Order { public long Amount; }
class Payment : Line { public long Date; }
class Refund : Payment { public long Reason; }

static class Program
{
    static readonly Order[] chains = new Order[1000];

    static void Main()
    {
        var random = new Random(1);
        for (int i = 0; i < 10_000_000; i++)
        {
            Order order = random.Next(4) switch { 0 => new Order(), 1 => new Line(), 2 => new Payment(), _ => new Refund() };
            ref Order chain = ref chains[i % chains.Length];
            (order.Next, chain) = (chain, order);
        }
        Console.WriteLine("ready");
        Console.In.ReadToEnd();
    }
}
