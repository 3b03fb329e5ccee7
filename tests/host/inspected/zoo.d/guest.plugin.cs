namespace Zoo;

public class Guest
{
    static readonly Ticket ticket = new();
}

class Ticket;

// The application has a type of this name too.
public class Twin
{
    public static readonly object Kept = new Twin();
}
