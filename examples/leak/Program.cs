// Sessions subscribe to a static event and never unsubscribe, so none of them is ever collected.
static class Program
{
    static void Main()
    {
        for (int id = 1; id <= 1000; id++)
            new Session(id, "ada").Serve();
        GC.Collect();
        Console.WriteLine($"Process {Environment.ProcessId} has served 1000 sessions. Press Enter to end it.");
        Console.ReadLine();
    }
}

static class Clock
{
    public static event Action? Tick;

    public static void Advance() => Tick?.Invoke();
}

abstract class Connection(int id)
{
    public int Id => id;

    public abstract void Serve();
}

sealed class Session : Connection
{
    readonly string user;
    readonly byte[] buffer = new byte[8192];
    bool isIdle;

    public Session(int id, string user) : base(id)
    {
        this.user = user;
        Clock.Tick += OnTick;
    }

    public override void Serve() => buffer[0] = 1;

    public override string ToString() => $"{user}'s session {Id}{(isIdle ? ", idle" : "")}";

    void OnTick() => isIdle = true;
}
