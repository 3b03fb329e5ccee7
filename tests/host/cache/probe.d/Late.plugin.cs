public class Pentagon : Shape
{
    public override int Corners() => 5;
}
