pytest_plugins = ["failmem.testing"]
