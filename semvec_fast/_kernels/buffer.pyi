from typing import Any

class Buffer:
    def write(self, data: Any) -> None: ...
