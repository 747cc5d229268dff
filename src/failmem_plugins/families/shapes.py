r"""What kind of line a line is, whatever it says.

The entries are written as in `signs`. A line is stripped before it is matched, and the first kind
that fits is its kind.
"""

SHAPES = {
    # A test runner's count or verdict.
    "red": r"""
^(=+\s)?(\d+\s\w+,\s)*[1-9]\d* failed(,|\sin\s|$|\s=) | ^=* ?(\d+\s\w+,\s)*[1-9]\d* (errors?) in \d
^(tests?|test\ssuites|test\sfiles):?\s.*\b[1-9]\d* failed | ^failed \((failures|errors)=
^[1-9]\d* fail$ | ^[1-9]\d* failing$ | ^(#|ℹ) fail [1-9] | ^test result: failed | ^fail$
^fail\s+\S+\s+[\d.]+s$ | tests run: \d+, failures: (0,\serrors:\s)?[1-9] | \d examples?, [1-9]\d* failures
\d examples?, 1 failure | tests completed, \d+ failed | ^done \d+ tests.* [1-9]\d* (failures?)\b
""",
    "green": r"""
^(=+\s)?[1-9]\d* passed\b(?!.*(failed|error)) | ^(tests?|test\sfiles):?\s+\d+ passed | ^0 fail$
^test result: ok | ^ok( \(.*\))?$ | ^(#|ℹ) fail 0 | ^\d+ passing\b | build success | build successful
""",
    # The name of a test that failed.
    "test": r"""
^failed (?P<test>\S+::\S+) | ^error (?P<test>\S+::\S+) | ^--- fail: (?P<test>\S+)
^fail: (?P<test>\w+) \( | ^error: (?P<test>test\w*) \( | ^\(fail\) (?P<test>[^\[]+)
^fail\s+(?P<test>\S+\.\w+(\s>.*)?) | ^not ok \d+ (?P<test>.*) | ^test (?P<test>\S+) \.\.\. failed
^\[error\] (?P<test>\S+) .*<<< (failure|error)
""",
    # Words in these do not count.
    "aside": r"""
^passed\b | \spassed(\s+\[.*\])?$ | ^\(pass\) | ^--- pass: | ^--- skip: | ^=== run\b | ^ok\s | \.\.\. ok$
^skipped\b | ^xfail\b | ^# subtest: | ^hint: | ^help: | ^tip: | ^=?\s?note: | :\snote: | ^=\shelp:
^(\S+\s){0,3}\W?warning\b(?!:\sretrying) | ^(\S+\s){0,4}\W?warn\b | ^(\S+\s){0,3}\W?info\W*\s | ^npm notice
^(\S+\s){0,3}\W?debug\W*\s | ^at \S+.*(:\d+|\)$) | ^file "[^"]+", line \d+ | ^warnings\.warn\(
^\d*\s*problems? \(0 errors
""",
    # What a test expected and what it got are its own words, not the cause.
    "assertion": r"""
^(e\s+)?assert\b | assertionerror | assertionfailederror | ^assertion .*failed | ^e\s+failed:
^(error:\s)?expect\( | ^expected:\s | ^received:\s | ^expected values to | assertion failed
_test\.go:\d+:\s(?!\d) | ^error trace: | comparisonfailure | ^\w+: expected .* (but|got)\b
""",
    # It only passes on that something before it failed.
    "echo": r"""
^make(\[\d+\])?: \*\*\* .* error \d+ | ^error: script .* exited with code | elifecycle
command failed with exit code | ^error: could not compile | ^error: aborting due to | ^exit status \d+$
^exit code:? \d+$ | ^collect2: error | ^error: test failed | a complete log of this run
^npm (error|err!) (code|errno|syscall|path|command|workspace|location|lifecycle)\b
^found \d+ (errors?)\b | ^error: failed to push some refs | error task failed | ^\d+ error(\sgenerated\.)?$ | ^\d+ errors(\sgenerated\.)?$
^error:? .*run failed | ^error: command .* exited \(\d+\) | build failure$ | ^failure: build failed
\[error\] (->\s\[help|to\ssee|re-run|for\smore|\[help|compilation\serror) | ^fail\s+\S+ \[(build|setup)\sfailed
^\(no output\)$ | ^traceback \(most recent | ^error collecting | ^(tar|xargs): exiting with
""",
}
