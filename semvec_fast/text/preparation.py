"""How a corpus was made from raw text, so that new text can be treated alike."""

from semvec_fast._core.storage import Persistent
from semvec_fast.text.tokenizer import Tokenizer


class Preparation(Persistent):
    """A tokenizer and the phrases that are merged after it. Call it on a string for its tokens."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer

    def __call__(self, text: str) -> list[str]:
        return self.tokenizer(text)
