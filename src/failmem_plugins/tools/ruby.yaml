# Ruby, Bundler and Rails.
launchers: [bundle exec]
checks: [rspec|rubocop]
prepares: [bundle install, bundle $, rails|rake db:migrate|db:prepare|db:create|db:test:prepare]
destroys: [rails|rake db:schema:load|db:structure:load|db:setup|db:seed:replant]
installs: [gem install, bundle add]
remedies:
  missing-module: [bundle install]
  state: [rails|rake db:migrate|db:prepare|db:test:prepare]
exits:
  rspec|rubocop: {any: code}
  gem|pod: {any: dependency}
errors:
  - pattern: cannot load such file -- (?P<module>\S+)
    family: dependency
    kind: missing-module
    example: cannot load such file -- nokogiri (LoadError)
  - pattern: could not find gem|gemnotfound
    family: dependency
    kind: missing-module
    example: Could not find gem 'rails (~> 7.1)' in locally installed gems.
  - pattern: you have already activated
    family: dependency
    kind: wrong-version
    example: You have already activated rake 13.1.0, but your Gemfile requires rake 13.0.6.
  - pattern: your ruby version is
    family: dependency
    kind: wrong-version
    example: Your Ruby version is 2.6.10, but your Gemfile specified 3.3.0
  - pattern: 'key not found: "(?P<variable>[a-z]+_\w+)"'
    family: config
    kind: missing-variable
    example: 'KeyError: key not found: "DATABASE_URL"'
  - pattern: don't know how to build task
    family: usage
    kind: bad-subcommand
    example: Don't know how to build task 'tests' (See the list of available tasks with `rake --tasks`)
  - pattern: could not locate gemfile
    family: path
    kind: wrong-folder
    example: Could not locate Gemfile or .bundle/ directory
  - pattern: stack level too deep
    family: fatal
    example: 'cart.rb:2:in `total'': stack level too deep (SystemStackError)'
