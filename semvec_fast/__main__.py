import sys

from semvec_fast.cli import main

sys.exit(main())
