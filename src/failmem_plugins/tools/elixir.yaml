# Elixir's Mix. Its tasks have dots, and would otherwise pass for hosts.
prepares: [mix deps.get|deps.compile|ecto.create|ecto.migrate]
destroys: [mix ecto.drop|ecto.reset|ecto.rollback|deps.clean|deps.unlock]
safe: [mix deps.get|deps.compile|ecto.create|ecto.migrate $]
remedies:
  dependency: [mix deps.get]
errors:
  - pattern: the dependency is not available|continue due to errors on dependencies
    family: dependency
    example: '** (Mix) Can''t continue due to errors on dependencies'
  - pattern: could not find a mix\.project
    family: path
    kind: wrong-folder
    example: '** (Mix) Could not find a Mix.Project, please ensure you are running Mix in a directory with a mix.exs file'
