# .NET.
prepares: [dotnet restore|format, dotnet tool restore]
installs: [dotnet add package]
remedies:
  dependency: [dotnet restore, dotnet tool restore]
errors:
  - pattern: sdk was not found
    family: dependency
    kind: wrong-version
    example: A compatible .NET SDK was not found.
  - pattern: specify a project or solution|cannot find the (project|solution)
    family: path
    kind: wrong-folder
    example: 'MSBUILD : error MSB1003: Specify a project or solution file.'
