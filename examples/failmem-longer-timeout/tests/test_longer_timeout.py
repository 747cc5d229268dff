OUTPUT = "error: gave up waiting for the build"


def learn(memory, clock, program):
    for name, seconds in (("monday", 90), ("tuesday", 120)):
        session = memory.session(name)
        session.after(f"{program} --timeout 10", exit_code=1, output=OUTPUT)
        clock.advance(60)
        session.after(f"{program} --timeout {seconds}", exit_code=0)
        clock.advance(60)
    return memory.session("wednesday")


def test_two_sessions_with_two_numbers_teach_one_remedy(failmem_memory, failmem_clock):
    session = learn(failmem_memory, failmem_clock, "acme test")
    assert "What worked: a longer `--timeout`, such as 300." in session.start().text
    assert session.before("acme test --timeout 20").hints[0].fix == "acme test --timeout 300"


def test_the_policy_holds_for_it_too(failmem_memory, failmem_clock):
    assert "What worked" not in learn(failmem_memory, failmem_clock, "acme deploy").start().text
