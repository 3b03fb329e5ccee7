// A native library's atexit handlers and destructors run after ProcessExit, while other threads are still busy.
using System;
using System.Runtime.InteropServices;
using System.Threading;

arm();
AppDomain.CurrentDomain.ProcessExit += (_, _) => Console.WriteLine("ProcessExit");
new Thread(() => { for (long i = 0; ; i++) i.ToString(); }) { IsBackground = true }.Start();
Thread.Sleep(100);
return 7;

[DllImport("tidy")] static extern void arm();
