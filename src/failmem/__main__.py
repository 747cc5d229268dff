import sys

from failmem._cli import main

sys.exit(main())
