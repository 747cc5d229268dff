"""What kind of line a line is, whatever it says.

The entries are written as in `signs`. A line is stripped before it is matched, and the first kind
that fits is its kind.
"""

SHAPES = {
    # A test runner's count or verdict.
    "red": r"""
^(=+\s)?(\d+\s\w+,\s)*[1-9]\d* failed(,|\sin\s|$|\s=) | ^(=+\s)?(\d+\s\w+,\s)*[1-9]\d* errors in \d
^(=+\s)?(\d+\s\w+,\s)*1 error in \d | ^(tests?|test\ssuites|test\sfiles):?\s(.*\s)?[1-9]\d* failed
^failed \((failures|errors)= | ^[1-9]\d* fail$ | ^[1-9]\d* failing$ | ^(#|ℹ) fail [1-9]
^test result: failed | ^fail\s+\S+\s+[\d.]+\w$ | tests run: \d+, failures: (0,\serrors:\s)?[1-9]
\d examples, [1-9]\d* (failures?) | tests completed, \d+ failed | ^failed! +- failed: +[1-9]
^done \d+ tests.* [1-9]\d* (failures?) | ^result: fail$ | tests failed out of \d
^tests: \d+, assertions: \d+, (errors|failures):
\d assertions, (0\sfailures,\s)?[1-9]\d* (failures|errors)
\d tests, (with\s)?[1-9]\d* (failures?) | ^there were failing tests | there are test failures
\d passed\b.*\s[1-9]\d* failed\b | \b[1-9]\d* failed\b.*\d passed\b
""",
    "green": r"""
^(=+\s)?[1-9]\d* passed\b(?!.*(failed|error)) | ^(tests?|test\sfiles):?\s+\d+ passed | ^0 fail$
^test result: ok | ^ok(\s\(.*\))?$ | ^(#|ℹ) fail 0 | ^\d+ passing\b | build success
build successful | ^pass$ | ^ok\s+\S+\s+([\d.]+s|\(cached\))
""",
    # The name of a test that failed.
    "test": r"""
^failed (?P<test>\S+::\S+) | ^error (?P<test>\S+::\S+) | ^--- fail: (?P<test>\S+)
^fail: (?P<test>\w+) \( | ^error: (?P<test>test\w*) \( | ^\(fail\) (?P<test>[^\[]+)
^fail\s+(?P<test>\S+\.\w+\s>.*) | ^fail\s+(?P<file>\S+\.\w+)$ | ^not ok \d+ (?P<test>.*)
^---- (?P<test>\S+) stdout ----$ | ^test (?P<test>\S+) \.\.\. failed
^(?P<test>.+?) \.\.\. failed \(\d+m?s\) | ^\[error\] (?P<test>\S+) .*<<< (failure|error)
""",
    # A compiler's or linter's count of what it found.
    "tally": r"""
^found [1-9]\d* (errors?)\b(?!.*\s0\sremaining) | ^[1-9]\d* error(\sgenerated\.)?$
^[1-9]\d* errors(\sgenerated\.)?$ | ^[1-9]\d* issues:$ | \d problems \([1-9] | 1 problem \(1 error
were emitted while | ^found [1-9]\d* problems | would be reformatted | code style issues found
\.\.\.failed$
""",
    # Words in these do not count. That goes for what a shell's start-up files print, too.
    "aside": r"""
^passed\b | \spassed(\s+\[.*\])?$ | ^\(pass\) | ^--- pass: | ^--- skip: | ^=== run\b | ^ok\s
\.\.\. ok$ | ^skipped\b | ^xfail\b | ^# subtest: | ^hint: | ^help: | ^tip: | ^(=\s)?note: | :\snote:
^=\shelp: | ^(\S+\s){0,3}\W?warning\b(?!:\sretrying) | ^(\S+\s){0,4}\W?warn\b
^(\S+\s){0,3}\W?info\W*\s | ^(\S+\s){0,3}\W?debug\W*\s | ^npm notice | ^deprecated:
^at \S+.*(:\d+|\)$) | ^file "[^"]+", line \d+ | ^warnings\.warn\( | ^shell cwd was reset
^\S*/\.zshrc: | ^\S*/\.zshenv: | ^\S*/\.zprofile: | ^\S*/\.bashrc: | ^\S*/\.bash_profile:
^\S*/\.profile: | ^\S*/shell-snapshots/ | alias:(\d+:)? --: not found
^\w+\.go:\d+:\s | ^symbol:\s | ^location:\s | ^exit code:? 0$ | ^\(no output\)$ | ^found 0 errors
\.\.\.(\(.*\))?passed$ | \.\.\.(\(.*\))?skipped$ | ^found \d+ .* 0 remaining
""",
    # What a test expected and what it got are its own words, not the cause.
    "assertion": r"""
^(e\s+)?assert\b | assertionerror | assertionfailederror | ^assertion .*failed | ^e\s+failed:
^(error:\s)?expect\( | ^expected:\s | ^received:\s | ^expected values to | assertion failed
^error trace: | comparisonfailure | ^\w+: expected .* (but|got)\b | ^failure/error:
""",
    # It only passes on that something before it failed.
    "echo": r"""
^make(\[\d+\])?: \*\*\* .* error \d+ | ^error: script .* exited with code | elifecycle
command failed with exit code | ^error: could not compile | ^error: aborting due to
^exit status [1-9]\d*$ | ^exit(\scode)?:? [1-9]\d*$ | ^collect2: error | ^error: test failed
a complete log of this run | ^error: failed to push some refs | error task failed | ^fail$
^npm (error|err!) (code|errno|syscall|path|command|workspace|location|lifecycle)\b
^error:? .*run failed | ^error: command .* exited \(\d+\) | build failure$ | ^failure: build failed
\[error\] (->\s\[help|to\ssee|re-run|for\smore|\[help|compilation\serror)
^fail\s+\S+ \[(build|setup)\sfailed | ^traceback \(most recent | ^error collecting | ^begin failed
^-- configuring incomplete | ^rake aborted | ^\(see  | ^(tar|xargs): exiting with
^husky - .* failed | err_pnpm_recursive_run_first_fail | ^failed: +\S+#\S+$
exited with code [1-9]\d*$ | ^build failed in \d | ^execution failed for task \S+$
^\* what went wrong:$
^please make sure you have the correct access | ^and the repository exists
^\+ categoryinfo | ^\+ fullyqualifiederrorid
rails aborted | ^error: recipe \S+ failed | did not complete successfully | ^\* try:$
""",
    # It points to the tool's help, as tools do after a wrong command line.
    "help": r"""
^usage: | for usage | (try|see|run|use)\s.*\s--?help\b | ^for more information, try | ^for help, run
^did you mean(?!:$)
""",
}
