# What scripts lean on: compiled C#, classes, threads, jobs, serializers, archives and native commands.
$ErrorActionPreference = 'Stop'
$ProgressPreference = 'SilentlyContinue'

Add-Type -TypeDefinition @'
public static class Native {
    [System.Runtime.InteropServices.DllImport("libc")] public static extern int abs(int value);
}
'@
[Native]::abs(-42)

enum Colour { Red; Green }
class Shape : System.IComparable {
    [ValidateRange(3, 9)] [int] $Sides
    [Colour] $Colour = 'Green'
    Shape([int] $sides) { $this.Sides = $sides }
    [int] CompareTo([object] $other) { return $this.Sides - $other.Sides }
}
$shapes = 5, 3, 4 | ForEach-Object { [Shape]::new($_) } | Sort-Object
$shapes | Format-Table | Out-String -Width 40
try { [Shape]::new(2) } catch { $_.Exception.GetType().Name }

1..4 | ForEach-Object -Parallel { $_ * $_ } | Measure-Object -Sum | ForEach-Object Sum
Start-ThreadJob { 'thread job' } | Receive-Job -Wait -AutoRemoveJob
Start-Job { 'process job' } | Receive-Job -Wait -AutoRemoveJob

$shapes | ConvertTo-Json -Compress
$shapes | ConvertTo-Csv | ConvertFrom-Csv | ConvertTo-CliXml | ConvertFrom-CliXml | ForEach-Object Sides
'{"a": 1}' | Test-Json -Schema '{"properties": {"a": {"type": "integer"}}}'
('# Title' | ConvertFrom-Markdown).Html
([xml] '<a><b c="d"/></a>' | Select-Xml '//b').Node.c

Set-Content note.txt 'some text'
Compress-Archive note.txt note.zip -Force
Expand-Archive note.zip unpacked -Force
(Get-FileHash unpacked/note.txt).Hash
'piped' | tr a-z A-Z
(Get-Command Get-ChildItem -Syntax).Length
(TabExpansion2 'Get-ChildI').CompletionMatches.CompletionText
'PSReadLine', 'Microsoft.PowerShell.PSResourceGet', 'Microsoft.PowerShell.Security' |
    ForEach-Object { (Import-Module $_ -PassThru).Name }
