"""The compiled kernels. Importing this package picks the build that they are loaded from."""

import os
from pathlib import Path

from semvec_fast._kernels._cpu import supported_isas

_FOLDER = Path(__file__).parent
AVAILABLE_ISAS = [isa for isa in supported_isas() if any((_FOLDER / isa).glob("*.*"))]
ISA = os.environ.get("SEMVEC_ISA", "").lower() or AVAILABLE_ISAS[-1]
if ISA not in AVAILABLE_ISAS:
    raise ImportError(
        f"SEMVEC_ISA={ISA!r} cannot run here; unset it or use one of {', '.join(AVAILABLE_ISAS)}"
    )
__path__.append(str(_FOLDER / ISA))
