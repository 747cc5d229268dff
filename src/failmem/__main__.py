import sys

from failmem.cli import main

sys.exit(main())
