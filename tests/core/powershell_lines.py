"""Lines of PowerShell, each with the words of its commands. `make e2e` asks PowerShell the same."""

LINES = {
    "pytest --cov=src -k 'a b' tests/a.py::t": [
        ["pytest", "--cov=src", "-k", "a b", "tests/a.py::t"]
    ],
    "git checkout -- .": [["git", "checkout", "--", "."]],
    "npm i @types/node foo@1.2.3": [["npm", "i", "@types/node", "foo@1.2.3"]],
    r".\gradlew.bat test; ./run.sh; 7z x a.zip": [
        [r".\gradlew.bat", "test"],
        ["./run.sh"],
        ["7z", "x", "a.zip"],
    ],
    r"cd C:\Users\Zoë\; ls": [["cd", "C:\\Users\\Zoë\\"], ["ls"]],
    r'& "C:\Program Files\x.exe" -v': [[r"C:\Program Files\x.exe", "-v"]],
    r". .\env.ps1": [[r".\env.ps1"]],
    "echo a\"b c\"d 'it''s' `$x": [["echo", "ab cd", "it's", "$x"]],
    'echo "say ""hi"" `"now`"; a|b"': [["echo", 'say "hi" "now"; a|b']],
    'pip install --report="a b" x': [["pip", "install", "--report=a b", "x"]],
    "git commit -m @'\nit's \"so\"\n'@\ngit push": [
        ["git", "commit", "-m", 'it\'s "so"'],
        ["git", "push"],
    ],
    '@"\r\nprint("a")\r\n"@ | python -': [["python", "-"]],
    "make `\n  all # it's done; rm x\n<# a; b #> ls a#b": [["make", "all"], ["ls", "a#b"]],
    "make 2>&1 >out.txt all": [["make", "all"]],
    "echo a>b": [["echo", "a>b"]],
    "CI=1 npm test": [["CI=1", "npm", "test"]],
    "$env:CI='1'; npm test -- --run": [["npm", "test", "--", "--run"]],
    "docker run -v ${PWD}:/app img": [["docker", "run", "-v", "${PWD}:/app", "img"]],
    r"type $env:TEMP\a.log": [["type", r"$env:TEMP\a.log"]],
    'echo "at $(git log -1 --format="%h")"': [
        ["echo", 'at $(git log -1 --format="%h")'],
        ["git", "log", "-1", "--format=%h"],
    ],
    "ls *.py | % { $_.Name } | foreach { rm $_ }": [
        ["ls", "*.py"],
        ["%", "{ $_.Name }"],
        ["foreach", "{ rm $_ }"],
        ["rm", "$_"],
    ],
    "ForEach-Object { a }": [["ForEach-Object", "{ a }"], ["a"]],
    "(Get-Content a) -replace 'x','y' | Set-Content a": [
        ["Get-Content", "a"],
        ["Set-Content", "a"],
    ],
    "if (-not (Test-Path x)) { mkdir x }\nelseif ($a -gt 1) { b } else { c }": [
        ["Test-Path", "x"],
        ["mkdir", "x"],
        ["b"],
        ["c"],
    ],
    "make; if ($?) { make test } ls": [["make"], ["make", "test"], ["ls"]],
    "foreach ($f in ls) { cat $f }": [["ls"], ["cat", "$f"]],
    "for ($i = 0; $i -lt 3; $i++) { a }": [["a"]],
    "try { npm ci } catch [System.Exception] { b } finally { c }": [["npm", "ci"], ["b"], ["c"]],
    "do { a } until (b)": [["a"], ["b"]],
    "function f($x) { a }; f": [["a"], ["f"]],
    "$h = @{ Name = 'a'; Size = (du) }; b @h": [["du"], ["b", "@h"]],
    "$v = if (a) { 1 } else { b }": [["a"], ["b"]],
    "": [],
}
UNSOUND = [
    "python - <<'EOF'\nprint(1)\nEOF",
    "psql < dump.sql",
    "echo 'open",
    'echo "open',
    "echo $(open",
    "echo a)",
    "a &&",
    "a >",
]
