# Usage: .\install.ps1 [CHECKOUT | WHEEL | GIT URL]     By default, the checkout that holds this file.
# Installs Limpet in ~\.local\lib\limpet, puts it in ~\.local\bin, and opens the first-run wizard.
param([string]$Source = $PSScriptRoot)
$ErrorActionPreference = 'Stop'

function Fail($Message) { [Console]::Error.WriteLine("install.ps1: $Message"); exit 1 }
function Test-Recent($Python) {
    try { & $Python -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2> $null; $LASTEXITCODE -eq 0 } catch { $false }
}
function Invoke-Checked($Program) { & $Program @args; if ($LASTEXITCODE) { Fail 'That failed, for the reason above.' } }

# pip would look a bare name up on its index, where it is not this project. So it gets a URL or a whole path.
if ($Source -match '://') {
    if ($Source -notmatch '^git\+|\.whl$|\.tar\.gz$') { $Source = "git+$Source" }
} elseif ((Test-Path -LiteralPath $Source -PathType Leaf) -or (Test-Path -LiteralPath "$Source/src/limpet/__main__.py")) {
    $Source = Convert-Path -LiteralPath $Source
} else {
    Fail "$Source is no Limpet checkout, wheel or git URL."
}

$python = $env:PYTHON, 'py', 'python', 'python3' | Where-Object { $_ -and (Test-Recent $_) } | Select-Object -First 1
if (-not $python) { Fail 'Limpet needs Python 3.11 or newer. Install it, or name it in $env:PYTHON.' }

$onWindows = $env:OS -eq 'Windows_NT'
$environment = [IO.Path]::Combine($HOME, '.local', 'lib', 'limpet')
$bin = [IO.Path]::Combine($HOME, '.local', 'bin')
$programs, $suffix = if ($onWindows) { "$environment\Scripts", '.exe' } else { "$environment/bin", '' }
Write-Host "Installing Limpet in $environment. This takes a minute or two."
if (-not (Test-Path -LiteralPath "$programs/pip$suffix")) { Invoke-Checked $python -m venv --clear $environment }
$python = "$programs/python$suffix"
$install = '-I', '-m', 'pip', 'install', '--quiet', '--disable-pip-version-check'
# Limpet goes first, since it holds the list of the versions that it was tested with.
Invoke-Checked $python @install --force-reinstall --no-deps $Source
$pins = Resolve-Path -Path "$environment/[Ll]ib/site-packages/limpet", "$environment/lib/*/site-packages/limpet" -ErrorAction Ignore
Invoke-Checked $python @install --constraint "$(@($pins)[0])/constraints.txt" $Source

New-Item -ItemType Directory -Force -Path $bin | Out-Null
Copy-Item -LiteralPath "$programs/limpet$suffix" -Destination $bin -Force
if ($bin -notin ($env:PATH -split [IO.Path]::PathSeparator)) {
    $env:PATH = $bin + [IO.Path]::PathSeparator + $env:PATH
    $saved = [Environment]::GetEnvironmentVariable('Path', 'User')
    if ($bin -notin ($saved -split ';')) { [Environment]::SetEnvironmentVariable('Path', "$bin;$saved", 'User') }
    Write-Host $(if ($onWindows) { "$bin is now on your PATH." } else { "Add $bin to your PATH." })
}

if ([Console]::IsInputRedirected) { Write-Host 'Installed. Next, run: limpet setup' } else { & "$bin/limpet$suffix" setup }
