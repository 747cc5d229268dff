# tar, zip and the compressors.
options: [tar -f|-C]
shows: [zcat|bzcat|xzcat, tar -t, unzip -l]
changes: [tar|zip|unzip|gzip|gunzip]
secrets: [zip|unzip -P, 7z -p*]
errors:
  - pattern: not look like a tar archive|unexpected eof in archive|unrecognized archive format
    family: state
    example: 'tar: This does not look like a tar archive'
  - pattern: not a zip file|end-of-central-directory signature
    family: state
    example: End-of-central-directory signature not found.  Either this file is not
  - pattern: '(gzip|xz|zcat|bzip2): .* unexpected end of'
    family: state
    example: 'gzip: stdin: unexpected end of file'
  - pattern: 'cannot connect to [a-z]: resolve failed'
    family: instrument
    example: 'tar: Cannot connect to C: resolve failed'
