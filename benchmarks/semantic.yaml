# Lessons and tasks for semantic.py, written and labelled by a language model.
# `worded` tasks use words of their lesson. `reworded` tasks share no stem with it.
# Thresholds are chosen on the even rows of each list only (counting from 0).
lessons:
  - rule: Run the tests before pushing
    prevention: Run pytest, and push only if it passes
    component: pre-push hook
    worded: [about to git push my branch, push these fixes when you are done]
    reworded: [upload my commits to the remote, send this branch up to GitHub]
  - rule: Review every generated migration for drops
    prevention: Diff the schema and back up the database first
    component: alembic revision
    worded: [write a migration for the new orders table, change the database schema for teams]
    reworded: [rename a column in the Postgres users table, alter the SQL tables to add a foreign key]
  - rule: Change the proto source, never the stubs
    prevention: Edit the .proto file and regenerate
    component: protobuf stubs
    worded: [update the protobuf stubs, add a locale field to the user proto]
    reworded: [add a field to the gRPC message definition, patch user_pb2.py for the new RPC]
  - rule: Compute invoice totals in integer cents
    prevention: Convert prices to cents on the way in
    component: billing module
    worded: [add discounts to the invoice, show prices with VAT in billing]
    reworded: [sum up what the customer owes including tax, calculate the payment amount in dollars]
  - rule: Store timestamps in UTC
    prevention: Convert to the local zone only for display
    component: datetime handling
    worded: [add a created_at timestamp to comments, parse the datetime from the form]
    reworded: [save the date and hour of each login, meetings are off by an hour after daylight saving]
  - rule: Never write credentials to the log
    prevention: Mask tokens and passwords before logging a request
    component: logging middleware
    worded: [add logging to the login endpoint, log every outgoing request]
    reworded: [print the auth headers for debugging, dump the API key to the console to check it]
  - rule: Use pnpm, not npm, in this repository
    prevention: Install with pnpm add and keep pnpm-lock.yaml
    component: package manager
    worded: [npm install lodash, install the zod package]
    reworded: [pull in a JavaScript dependency with yarn, bring a new node module into the project]
  - rule: Update the changelog with every user-facing change
    prevention: Add an entry under Unreleased
    component: CHANGELOG.md
    worded: [is the changelog current, "ship this user-facing change: a new flag"]
    reworded: [write the release notes, document what is new in this version]
  - rule: Give every image alternative text
    prevention: Set the alt attribute and run the accessibility audit
    component: page templates
    worded: [add a hero image to the landing page, check the accessibility of the gallery]
    reworded: [put a photo on the homepage, make the pictures work for screen readers]
  - rule: Set a timeout on every outgoing HTTP request
    prevention: Pass timeout= to the client and retry with backoff
    component: api client
    worded: [make an HTTP request to the rates service, write an API client for Stripe]
    reworded: [the call to the remote server hangs forever, fetch JSON from a third-party REST endpoint]
  - rule: Build SQL with bound parameters
    prevention: Never format user input into a query string
    component: repository layer
    worded: [write a SQL query to search by name, filter the query by user input]
    reworded: [add a WHERE clause from the search box value, prevent injection in the database lookup]
  - rule: Invalidate the cache after updating a product
    prevention: Delete the Redis key in the same transaction
    component: product cache
    worded: [add an endpoint to update a product, cache the category list in Redis]
    reworded: [the catalog shows stale items after an edit, memoize item details with an expiry]
  - rule: Deploy to staging before production
    prevention: Wait for the staging smoke test, then promote
    component: deploy script
    worded: [deploy the site, get this into production today]
    reworded: [roll the release out to the live servers, ship the build to our customers]
  - rule: Do not rewrite the history of a shared branch
    prevention: Merge main in, and never rebase or force
    component: git workflow
    worded: [rebase this onto main, clean up the branch history]
    reworded: [squash the commits my teammates already pulled, amend the commit that is already on origin]
  - rule: Put interface strings in the translation catalogue
    prevention: Wrap each label in t() and extract the messages
    component: i18n
    worded: [add a label to the form and its translation, extract the i18n strings]
    reworded: [localize the checkout page into German, support French and Spanish in the UI]
  - rule: Open files with an explicit UTF-8 encoding
    prevention: Pass encoding= to every open call
    component: csv importer
    worded: [import customers from a CSV file, fix the encoding of the export]
    reworded: [accented characters come out garbled on Windows, read a text document that has Unicode names]
  - rule: Paginate list endpoints
    prevention: Take a limit and a cursor, and cap the limit at 100
    component: REST handlers
    worded: [add an endpoint that lists all orders, add pagination to search]
    reworded: [return results page by page from the API, the API response with all rows is too large]
  - rule: Pin the base image in the Dockerfile
    prevention: Use a digest and never the latest tag
    component: Dockerfile
    worded: [write a Dockerfile for the worker, switch the base image to alpine]
    reworded: [containerize the service, upgrade the Python version in the docker container]
  - rule: Read the Terraform plan before applying it
    prevention: Stop if the plan replaces or destroys a resource
    component: infrastructure
    worded: [terraform apply the network module, change the infrastructure for the new region]
    reworded: [provision a new AWS VPC as code, tear down the old cloud environment]
  - rule: Never sleep in a test
    prevention: Wait for the condition, or advance a fake clock
    component: test helpers
    worded: [add a sleep so the test passes, write a test that waits for the job]
    reworded: [the spec is flaky because of timing, pause two seconds before the assertion]
  - rule: Send no real email from development
    prevention: Point SMTP at the local mail catcher
    component: mailer
    worded: [send a welcome email on signup, try out the mailer]
    reworded: [deliver the newsletter to subscribers' inboxes, notify customers through SendGrid]
  - rule: Check permissions on every admin route
    prevention: Add the require_role decorator
    component: admin views
    worded: [add an admin page for refunds, new route to edit permissions]
    reworded: [only superusers may access this endpoint, restrict the dashboard to authorized staff]
  - rule: Keep old flags working when renaming an option
    prevention: Leave an alias that prints a deprecation warning
    component: command line
    worded: [rename the --out flag to --output, remove a deprecated option]
    reworded: [call the CLI argument something else, make a backwards-incompatible change to the CLI switches]
  - rule: Guard shared counters with a lock
    prevention: Take the mutex around each read and write
    component: worker pool
    worded: [add a counter to the worker pool, remove the mutex to speed it up]
    reworded: [several threads increment the same variable, fix the race condition between concurrent goroutines]
  - rule: Load related rows in one query
    prevention: Use select_related or prefetch_related in place of a loop
    component: Django ORM
    worded: [list each author's books with the Django ORM, loop over orders and query their rows]
    reworded: [the page makes hundreds of database calls, fix the N+1 on the foreign key models]
  - rule: Keep large binaries out of git
    prevention: Track datasets and model weights with LFS
    component: repository size
    worded: [commit the model weights, add the dataset to git]
    reworded: [check in this 2 GB video file, put the huge checkpoint under version control]
  - rule: Make webhook handlers idempotent
    prevention: Record each event id and skip one that was seen
    component: payment webhooks
    worded: [handle the refund webhook, add a handler for the payment event]
    reworded: [Stripe delivered the same callback twice, customers get charged twice on duplicate notifications]
  - rule: Quote variables in shell scripts
    prevention: Run shellcheck, and try a path with spaces
    component: scripts folder
    worded: [write a shell script to rotate backups, add a variable to the setup script]
    reworded: [write some bash that loops over filenames, expand $TARGET in the sh one-liner]
  - rule: Take colours from the design tokens
    prevention: Use the theme variables, so that dark mode works
    component: stylesheets
    worded: [fix the header in dark mode, add a warning colour to the theme]
    reworded: [make the button background blue in CSS, "change the link color to #3366ff"]
  - rule: Ask before deleting customer data
    prevention: Do a dry run and show the count first
    component: cleanup job
    worded: [delete the data of inactive customers, run the cleanup job]
    reworded: [purge old user records, wipe all expired client accounts]
everyday:
  - The weather is mild today, and there will be some rain in the hills by the evening.
  - bake a chocolate cake in the oven
  - Who won the football match last night?
  - My train to Lyon leaves at seven, so I will be offline for a while.
  - Recommend a novel about the sea
  - thanks, that looks good
  - How tall do sunflowers grow?
  - The cat has been asleep on the sofa since lunch.
  - Write a birthday poem for my sister
  - What is the capital of Peru?
  - yes please go ahead
  - I need to water the tomatoes and mow the lawn.
  - Tell me a joke
  - The orchestra opened with a slow piece for strings.
  - continue
  - How long should I boil an egg?
  - Good morning! Did you have a nice weekend?
  - Plan a three-day walk in the mountains
  - Why is the sky blue?
  - hold on a second
software:
  - Explain what this function does
  - Implement binary search over the sorted array
  - Fix the typo in the README
  - Why does this recursion overflow the stack?
  - Split this class into two smaller ones
  - Add type hints to the parser
  - Write a regex for postcodes
  - Summarise the architecture of this project
  - Sort the imports
  - Make the sidebar collapsible
  - Profile the ray tracer and speed up the inner loop
  - What is the difference between a list and a tuple?
  - Add a keyboard shortcut for undo
  - Convert these callbacks to async and await
  - Draw a diagram of the state machine
  - Remove the unused helper functions
  - Train a classifier on the iris flowers
  - Add a docstring to every public method
  - The compiler complains about a missing lifetime
  - Find where the retry count is configured
  - Implement drag and drop for the cards
  - Parse the Markdown front matter
  - Add a progress bar to the download
  - Use an enum for the order status
  - Simplify this if statement
  - Generate a maze with depth-first search
  - Which files changed since yesterday?
  - Plot the latency as a histogram
  - Move the constants into their own module
  - Open an issue about the broken tooltip
  - Format the code with black
  - Add sound effects to the game
  - Read the code and tell me where the entry point is
  - Resize the window when the font changes
  - Port this Perl routine to Go
  - Show me the last error message
  - Add autocomplete to the search box
  - Compress the response with gzip
  - Write a linked list in C
  - Why is this value undefined on the first render?
