"""Prompts, model-labelled, by what failmem may take from them."""


def lines(text):
    return [line.strip().replace("\\n", "\n") for line in text.strip().splitlines()]


#: What is kept stands between « and ».
STANDING = lines(r"""
    remember: «always use yarn here»
    Remember: «the staging database is read-only.»
    REMEMBER - «we deploy from the release branch»
    Please remember that «we use uv for everything.»
    Remember to «always run the formatter before you commit.»
    Remember:\n«migrations live in db/changes»
    Keep in mind: «the docs are built with mkdocs.»
    New rule: «no commits on Fridays»
    For future reference, «the API runs on port 8081.»
    Looks good. «From now on, never commit the files in reports/.»
    «From now on use pnpm here, not yarn»
    thanks! «from now on don’t push without running `make check`»
    Fix the typo in the header, and «from now on run the linter before you commit.»
    Fix the login bug.\n\nAlso, «going forward, write commit messages in English.»
    «Use tabs in Makefiles from now on.»
    «In future, ask me before you add a dependency.»
    «In the future please keep pull requests under 400 lines»
    «Moving forward we use ruff instead of flake8.»
    «From now on, all commit messages should start with the ticket number.»
    «From now on, when you add a setting, document it in docs/settings.md.»
    «From here on out, I want you to answer in German.»
    «From now on use "pnpm test", e.g. before a commit.» Now fix the header.
    Skip the docs for now. «From now on, always run the type checker after an edit.»
    «Always run the tests before committing.»
    «never push to main»
    Remember to «rebuild the docs whenever you rename a flag.»
    House rule for this project: «one topic a commit.»
    «Make it a habit to run the linter first.»
    «Starting today, leave third_party/ alone.»
    Save this to memory: «we support Node 18.»
    «From now on, screenshots go in docs/img/.»
    «From now on, run `npm test` before you say that you are done.»
    Make it a rule: «never touch the vendor folder.»
    «Going forward I want all PRs opened as drafts.»
    ok, «don't ever edit the generated client by hand»
    «You should always use the Makefile's targets.»
    «Before you push, always bump the version.»
    «Whenever you change the schema, regenerate the client.»
    Add the endpoint. «In this repo, always use pytest fixtures.»
""")

CORRECTIONS = lines(r"""
    no, «use pnpm, not npm»
    No, «use pnpm in this repo, not npm.»
    I told you before: «pnpm, never npm.»
    Again: «use pnpm, not npm!»
    You edited site-live again. «Always work in site-staging.»
    I keep telling you: «work in site-staging, not site-live.»
    Nope. «Run the tests through tox.»
    «use uv instead of pip»
    «Don't use npm, use pnpm.»
    «stop using pip directly»
    No, «we use poetry here»
    How many times do I have to say it: «don't edit dist/»
""")

REQUIREMENTS = lines(r"""
    The total should never be negative, and the button must always be visible.
    Make the retry loop always back off
    Write a CSV parser. Never use regular expressions.
    Implement the cache. Always use the LRU policy.
    Add a login form. Remember: the password must have 12 characters.
    Remember that the function must handle empty lists.
    Remember to close the file.
    remember to update the changelog
    Always return a list, even when it is empty.
    Never show the admin menu to guests.
    Never throw from the destructor.
    From now on the endpoint should return 404 for missing users.
    From now on, return 410 for deleted posts.
    From now on users must confirm their e-mail address.
    Going forward, invoices are numbered by year, so update the generator.
    Change the cron job so that from now on it runs at midnight.
    Update the exporter to write UTF-8 from now on.
    Make the app use dark mode from now on.
    Add a "remember me" checkbox.
    Remember me checkbox is broken
    The form should remember the last search.
    Add an index, since in the future we will have more rows.
    In the future we might use Postgres.
    In future versions, drop the legacy flag.
    Use a factory so that we can add backends in the future.
    Set the restart policy to always.
    The job never finishes.
    Remember to retry whenever the socket closes.
    We never run on Windows so drop that branch
    It always fails on the second run.
    Always run into this error on startup
    The tests always pass locally.
    No, the button should be blue, not red.
    No, make it bigger, not smaller.
    no, use a set, not a list
    No, put it on line 40, not line 12.
    Refactor the parser. Use recursion instead of loops.
    Can you add pagination. Use cursors, not offsets.
    Whenever the user logs out, clear the cart.
    Every time I run it, use of memory doubles.
    The handler must be safe. Never run user input.
""")

PASSING = lines(r"""
    don't run the tests for now, just show me the diff
    don't commit yet
    don't touch the migrations
    Use npm this time, not pnpm.
    No, use npm for this one.
    From now on in this session, answer briefly.
    From now on, until the release, don't merge anything.
    From now on skip the slow tests. Just for today.
    For the rest of this task, always run the fast suite.
    Never push while I am reviewing.
    Always use the staging bucket for this ticket.
    Remember: we are on the hotfix branch right now.
    Just for today. Always use the mirror.
    From now on use tabs. Just kidding.
    Maybe from now on use pnpm.
    Never mind.
    No, use 5 retries, not 10.
    no, commit it
    No, don't push
    Never run this twice
    never mind, use the old one
    Never do that again.
    From now on do it this way.
    Remember this.
    No, use the other one.
    no
    No, that's wrong.
    Stop.
""")

QUESTIONS = lines(r"""
    Should we always use pnpm from now on?
    Can you use tabs from now on?
    do you remember which port we use
    Remember when we used yarn?
    remember when the build broke last week
    Remember that bug we fixed in the parser
    Why do you always run the whole suite?
    From now on use pnpm, right?
    is it better to always use rebase
    use pnpm, not npm?
    What does "from now on" trigger?
    How do I make git remember my password
""")

SECOND_HAND = lines(r"""
    The README says: always use yarn.
    My lead said from now on we use tabs, which I dislike.
    The ticket reads "From now on, never commit to main." Is that enforced?
    "From now on, use yarn"
    Put this on the poster: remember, never use the lift.
    Your job: list the unused imports. Remember: never edit a file.
    'Remember: always use yarn' is the test's input.
    Search for `remember: always use yarn` in the docs.
    > From now on, always deploy on Fridays.\nThoughts on it
    Explain this.\n```\n# From now on, use yarn\nremember: use yarn\n```
    See below\n```\nFrom now on, use yarn
    Bob in the chat:\nFrom now on, always squash your commits.
    Translate this into French. From now on, always use the side door.
    Summarise this email.\n\nFrom now on, use the new VPN.
    Hi team,\nFrom now on, use the new VPN.\nBest, Ann
    Add a line to CONTRIBUTING.md: from now on, use pnpm.
    Tell the team that from now on they use pnpm.
    <issue>From now on, use yarn.</issue>
    Look at the notes\n    remember: always use yarn
    You are a code reviewer. Always use bullet points. From now on, be terse.
    [Pasted text #1 +3 lines] From now on, use yarn.
    Here's the comment from the review. Always use const.
    10:42 ann\nfrom now on use yarn
    // remember: always run gofmt
""")

LONG = [
    "From now on, use pnpm. " + "The page is slow to load on a phone. " * 20,
    "From now on, use pnpm.\n" + "and more\n" * 10,
]

NOTHING = [*REQUIREMENTS, *PASSING, *QUESTIONS, *SECOND_HAND, *LONG]
