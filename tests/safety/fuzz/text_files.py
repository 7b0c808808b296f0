"""Files of lines and tables: a whole one gives its texts, a damaged one a corpus or an error."""

import csv
import io
import json
import re
from unittest.mock import patch

import semvec_fast as sv
from semvec_fast.text import batches
from tests.safety.fuzz.mutation import damage, random_text
from tests.safety.isolation import attempt


def check(random, folder):
    texts = [random_text(random) for _ in range(random.randint(1, 8))]
    texts = ["w " + re.sub("[\0\ud800-\udfff]", '"', text) for text in texts]
    ending, line_end = random.choice(["txt", "csv", "jsonl"]), random.choice(["\n", "\r\n"])
    if ending == "txt":
        texts = [re.sub("[\r\n]", " ", text) for text in texts]
    path, column = folder / f"texts.{ending}", None if ending == "txt" else "text"
    content = write(texts, ending, line_end).encode(random.choice(["utf-8", "utf-8-sig"]))

    def read(content):
        path.write_bytes(content)
        return list(sv.Corpus.from_file(path, column, n_jobs=random.choice([1, 1, 3])))

    with patch.object(batches, "BATCH_SIZE", random.choice([400, batches.BATCH_SIZE])):
        assert read(content) == list(map(sv.Tokenizer(), texts))
        for _ in range(3):
            attempt(lambda: read(damage(random, content, [b'"', b",", b";", b"{"])), ValueError)


def write(texts, ending, line_end):
    if ending == "csv":
        table = io.StringIO()
        writer = csv.writer(table, lineterminator=line_end, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerows([("id", "text"), *enumerate(texts)])
        return table.getvalue()
    lines = texts if ending == "txt" else [json.dumps({"text": text}) for text in texts]
    return "".join(line + line_end for line in lines)
