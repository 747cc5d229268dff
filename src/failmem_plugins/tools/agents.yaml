# The tools that agents' runtimes offer, such as reading and editing a file.
errors:
  - pattern: file content \(.*\) exceeds maximum allowed (tokens|size)
    family: usage
    kind: too-large
    advice: Read it in parts, or search it.
    example: File content (31244 tokens) exceeds maximum allowed tokens (25000). Please use offset and limit parameters to read specific portions of the file
  - pattern: string to replace not found|could not find the string to replace|failed to find expected lines
    family: state
    kind: stale-edit
    advice: Read the file again before the next edit.
    example: String to replace not found in file.
  - pattern: file has not been read yet|file has been (unexpectedly )?modified since
    family: state
    kind: stale-edit
    advice: Read the file again before the next edit.
    example: File has not been read yet. Read it first before writing to it.
  - pattern: found \d+ matches of the string to replace
    family: state
    kind: stale-edit
    advice: Quote more lines, so that the text is unique.
    example: Found 2 matches of the string to replace, but replace_all is false.
