"""The built-in plugins. Each registers through the `failmem` entry-point group."""
